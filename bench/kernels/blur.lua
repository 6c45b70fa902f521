-- A 3 x 3 binomial blur of an 8-bit grey image, with the edge pixels repeated.
local gpu = require "gpu"

local function blur(src, dst)
  local y, x = gpu.index()
  local sum = 0
  for dy = -1, 1 do
    for dx = -1, 1 do
      local col = math.min(math.max(x + dx, 1), src.shape[2])
      local row = math.min(math.max(y + dy, 1), #src)
      sum = sum + src[row][col] * (2 - dx * dx) * (2 - dy * dy)
    end
  end
  dst[y][x] = (sum + 8) // 16
end

return blur, function(width, height, src, dst)
  return {}, src:reshape { height, width }, dst:reshape { height, width }
end
