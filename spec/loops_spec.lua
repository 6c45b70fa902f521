local support = require "spec.support"

describe("the CPU's compiled loops", function()
  for turn, isa in ipairs { "avx512", "avx2", "portable" } do
    it("give a kernel's bits with " .. isa, function()
      local output, status = support.run_lua(([[
        local compare = dofile "spec/loop_programs.lua"
        assert(compare(%d, %d) > 350)]]):format(turn * 1000, turn * 1000 + 400),
        { LUA_GPU_DEVICE = "cpu", LUA_GPU_NATIVE = "never", LUA_GPU_ISA = isa })
      if support.lacks_isa(output) then
        pending("this processor lacks " .. isa)
      end
      assert.same({ "", 0 }, { output, status })
    end)
  end

  it("need little of the stack", function()
    if support.sanitizer then
      pending "a sanitizer makes frames larger"
    end
    assert.same({ "", 0 }, { support.run_lua('dofile "spec/loop_programs.lua" (1, 150)',
      { LUA_GPU_DEVICE = "cpu", LUA_GPU_NATIVE = "never" }, "ulimit -s 160;") })
  end)
end)
