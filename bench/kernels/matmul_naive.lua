-- c = a * b, one thread per element of c.
local gpu = require "gpu"

local function matmul_naive(a, b, c)
  local row, col = gpu.index()
  local sum = 0
  for k = 1, #b do
    sum = sum + a[row][k] * b[k][col]
  end
  c[row][col] = sum
end

return matmul_naive, function(n, a, b, c)
  return {}, a:reshape { n, n }, b:reshape { n, n }, c:reshape { n, n }
end
