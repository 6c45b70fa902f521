local gpu = require "gpu"
local support = require "spec.support"
local workloads = require "bench.workloads"

describe("the workloads", function()
  local references = {}

  -- What OpenCL's own compiler makes of the source as written.
  local function reference_for(workload)
    if not references[workload.name] then
      local options = { device = "opencl", extension = "cl", check = false }
      local outputs = workloads.run(workload, options)
      for position, bytes in pairs(outputs) do
        assert(bytes ~= workloads.initial_bytes(workload.args[position]), "nothing was written")
      end
      references[workload.name] = outputs
    end
    return references[workload.name]
  end

  support.each_device(function()
    local opencl, reason = gpu.device "opencl"
    if not opencl then
      pending("need OpenCL for their reference results: " .. reason)
      return
    end
    for _, group in ipairs(workloads.small_size()) do
      for _, workload in ipairs(group) do
        for _, extension in ipairs { "cu", "cl", "lua" } do
          it(("%s.%s is right"):format(workload.name, extension), function()
            local outputs = workloads.run(workload, { extension = extension })
            assert(workloads.compare(workload, outputs, reference_for(workload)))
          end)
        end
      end
    end
  end)

  it("are compared within their tolerance, and no further", function()
    local function agree(tolerance, got, want)
      local workload = {
        name = "sample",
        args = { { dtype = "f64", count = 2, output = true } },
        tolerance = tolerance,
      }
      return (workloads.compare(workload, { ("dd"):pack(1, got) }, { ("dd"):pack(1, want) }))
    end
    assert.is_true(agree({ abs = 0.5, rel = 0.1 }, 11.4, 10))
    assert.is_false(agree({ abs = 0.5, rel = 0.1 }, 11.6, 10))
    assert.is_false(agree({ abs = 1 }, 0 / 0, 10))
    assert.is_false(agree({ rel = 1 }, 10, math.huge))
    assert.is_true(agree({}, 0 / 0, -(0 / 0)))
    assert.is_true(agree({ outliers = 0.5 }, 3, 4))
    assert.is_false(agree({ outliers = 0.4 }, 3, 4))
  end)
end)
