-- Transposes a matrix through a padded tile. Blocks are TILE x STEP.
local gpu = require "gpu"

local TILE <const>, STEP <const> = 32, 8

local function transpose(src, dst)
  local tile = gpu.shared("f32", TILE, TILE + 1)
  local tx, ty = gpu.thread_idx()
  local bx, by = gpu.block_idx()
  local rows, cols = #src, #dst
  local col0, row0 = (bx - 1) * TILE, (by - 1) * TILE

  for k = ty, TILE, STEP do
    if row0 + k <= rows and col0 + tx <= cols then
      tile[k][tx] = src[row0 + k][col0 + tx]
    end
  end
  gpu.barrier()

  for k = ty, TILE, STEP do
    if col0 + k <= cols and row0 + tx <= rows then
      dst[col0 + k][row0 + tx] = tile[tx][k]
    end
  end
end

return transpose, function(rows, cols, src, dst)
  return nil, src:reshape { rows, cols }, dst:reshape { cols, rows }
end
