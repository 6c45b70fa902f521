-- y = A * x for a sparse matrix in CSR form (0-based), one thread per row.
local gpu = require "gpu"

local function spmv(row_start, column, value, x, y)
  local row = gpu.index()
  local sum = 0
  for k = row_start[row] + 1, row_start[row + 1] do
    sum = sum + value[k] * x[column[k] + 1]
  end
  y[row] = sum
end

return spmv, function(rows, ...) return { shape = rows }, ... end
