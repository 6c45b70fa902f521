-- c = a * b for square matrices. Blocks are TILE x TILE.
local gpu = require "gpu"

local TILE = 16

local function matmul_tiled(a, b, c)
  local a_tile, b_tile = gpu.shared("f32", TILE, TILE), gpu.shared("f32", TILE, TILE)
  local tx, ty = gpu.thread_idx()
  local col, row = gpu.global_idx()
  local n, sum = #c, 0
  for base = 0, n - 1, TILE do
    a_tile[ty][tx] = row <= n and base + tx <= n and a[row][base + tx] or 0
    b_tile[ty][tx] = col <= n and base + ty <= n and b[base + ty][col] or 0
    gpu.barrier()
    for k = 1, TILE do
      sum = sum + a_tile[ty][k] * b_tile[k][tx]
    end
    gpu.barrier()
  end
  if row <= n and col <= n then
    c[row][col] = sum
  end
end

return matmul_tiled, function(n, a, b, c)
  return nil, a:reshape { n, n }, b:reshape { n, n }, c:reshape { n, n }
end
