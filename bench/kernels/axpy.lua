-- y = a * x + y, one thread per element.
local gpu = require "gpu"

local function axpy(a, x, y)
  local i = gpu.index()
  y[i] = a * x[i] + y[i]
end

return axpy, function(_, a, x, y) return {}, a, x, y end
