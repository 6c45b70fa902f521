local support = require "spec.support"

describe("the CPU's compiled loops", function()
  for turn, isa in ipairs { "avx512", "avx2", "portable" } do
    it("give a kernel's bits with " .. isa, function()
      local output, status = support.run_lua(([[
        local compare = dofile "spec/loop_programs.lua"
        assert(compare(%d, %d) > 350)]]):format(turn * 1000, turn * 1000 + 400),
        { LUA_GPU_DEVICE = "cpu", LUA_GPU_NATIVE = "never", LUA_GPU_ISA = isa })
      if output:find "runs only" then
        pending("this processor lacks " .. isa)
      end
      assert.same({ "", 0 }, { output, status })
    end)
  end
end)
