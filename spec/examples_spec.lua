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
        local source = ("arg = { %d } dofile %q"):format(SMALL_SIZE, path)
        local output, status = support.run_lua(source, { LUA_GPU_DEVICE = device.backend })
        assert(status == 0, output)
        assert.matches(last_words[path:match "(%w+)%.lua"], output, 1, true)
      end)
    end
  end)
end)
