-- y = a * x + y with a grid-stride loop, so any grid covers any length.
local gpu = require "gpu"

local function axpy_stride(a, x, y)
  for i = gpu.global_idx(), #y, gpu.grid_dim() * gpu.block_dim() do
    y[i] = a * x[i] + y[i]
  end
end

return axpy_stride, function(_, a, x, y) return nil, a, x, y end
