-- A low-pass filter whose weights are a captured table. x has #weights - 1 more elements than y.
local gpu = require "gpu"

local weights = {
  -0.004, -0.007, 0.0, 0.029, 0.083, 0.149, 0.205, 0.227,
  0.205, 0.149, 0.083, 0.029, 0.0, -0.007, -0.004,
}

local function fir(x, y)
  local i = gpu.index()
  local sum = 0
  for k = 1, #weights do
    sum = sum + weights[k] * x[i + k - 1]
  end
  y[i] = sum
end

return fir, function(_, x, y) return {}, x, y end
