local support = require "spec.support"

describe("the example", function()
  local last_words = {
    axpy = "array expression",
    demo = "@@@@@@@@",
    histogram = "u\t2000",
    kmeans = "axis by axis",
    mistakes = "The array and the device still work.",
    openmp = "tuned to",
    polygons = "the longest is",
    reduction = "data race",
    resonance = "The widest swing",
    schedules = "dynamic",
    transpose = "built in",
  }
  local SMALL_SIZE = 1000

  support.each_device(function(device)
    for path in support.run "ls examples/*.lua":gmatch "[^\n]+" do
      it(path .. " runs and checks itself", function()
        local output,
        status = support.run_lua(("arg = { %d } dofile %q"):format(SMALL_SIZE, path), {
          LUA_GPU_DEVICE = device.backend,
        })
        assert(status == 0, output)
        assert.matches(last_words[path:match "(%w+)%.lua"], output, 1, true)
      end)
    end
  end)
end)

describe("each block of Lua", function()
  support.each_backend(function(device)
    for _, page in ipairs { "README.md", "docs/tutorial.md", "docs/sweeps.md" } do
      it("in " .. page .. " prints what it says", function()
        local file <close> = assert(io.open(page))
        local folder <close> = support.temporary_folder()
        local blocks, expected = {}, {}
        for block in file:read "a":gmatch "```lua\n(.-)```" do
          blocks[#blocks + 1] = ("assert(load(%q))()"):format(block)
          for line in block:gmatch "%-%-> ([^\n]*)" do expected[#expected + 1] = line end
        end
        local output, status = support.run_lua(table.concat(blocks, "\n"),
          { LUA_GPU_DEVICE = device.backend }, ("cd %s &&"):format(support.quote(folder.path)))
        assert(status == 0 and #expected > 0, output)
        local position = 1
        for _, line in ipairs(expected) do
          position = select(2, ("\n" .. output):find("\n" .. line .. "\n", position, true))
          assert(position, ("expected %q in:\n%s"):format(line, output))
        end
      end)
    end
  end)
end)
