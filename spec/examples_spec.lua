local support = require "spec.support"

describe("the example", function()
  local last_words = {
    demo = "@@@@@@@@",
    histogram = "u\t2000",
    mistakes = "The array and the device still work.",
  }

  support.each_device(function(device)
    for path in support.run "ls examples/*.lua":gmatch "[^\n]+" do
      it(path .. " runs and checks itself", function()
        local output, status = support.run_lua(("dofile %q"):format(path), {
          LUA_GPU_DEVICE = device.backend,
        })
        assert(status == 0, output)
        assert.matches(last_words[path:match "(%w+)%.lua"], output, 1, true)
      end)
    end
  end)

  it("in the README prints what it says", function()
    local readme <close> = assert(io.open "README.md")
    local source = readme:read "a":match "```lua\n(.-)```"
    local output, status = support.run_lua(source, { LUA_GPU_DEVICE = "cpu" })
    local promised = {}
    for line in source:gmatch "%-%-> ([^\n]*\n)" do table.insert(promised, line) end
    assert.same({ table.concat(promised), 0 }, { output, status })
  end)
end)
