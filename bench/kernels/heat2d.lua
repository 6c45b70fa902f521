-- One explicit step of heat diffusion on a plate with insulated edges.
local gpu = require "gpu"

local function heat2d(alpha, src, dst)
  local y, x = gpu.index()
  local height, width = src.shape[1], src.shape[2]
  local here = src[y][x]
  local west = x > 1 and src[y][x - 1] or here
  local east = x < width and src[y][x + 1] or here
  local north = y > 1 and src[y - 1][x] or here
  local south = y < height and src[y + 1][x] or here
  dst[y][x] = here + alpha * (west + east + north + south - 4 * here)
end

return heat2d, function(width, height, alpha, src, dst)
  return {}, alpha, src:reshape { height, width }, dst:reshape { height, width }
end
