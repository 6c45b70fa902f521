-- What common mistakes look like. Each is a Lua error, and the next call works.
local gpu = require "gpu"

local function show_error(title, mistake)
  local succeeded, message = pcall(mistake)
  assert(not succeeded, title .. " went unnoticed")
  print(("%s:\n%s\n"):format(title, message))
end

local fill = gpu.kernel [[
  __global__ void fill(int *out, int value) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = value;
  }]]
local numbers = gpu.zeros(100, "i32")

show_error("A misspelt name", function()
  gpu.kernel "__global__ void clear(int *out) { out[threadIdx.x] = zero; }"
end)
show_error("An array of the wrong type", function() fill(gpu.zeros(100, "f32"), 1) end)
show_error("A fraction for an int", function() fill(numbers, 1.5) end)
show_error("More threads than elements", function()
  fill:launch({ grid = 1, block = 128 }, numbers, 1)
  gpu.synchronize() -- a GPU runs ahead, so its faults come from the next call that waits
end)

fill(numbers, 7)
assert(numbers[100] == 7)
print "The array and the device still work."
