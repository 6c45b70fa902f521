-- Escape count of each pixel; the first pixel is the point (left, top).
local gpu = require "gpu"

local function mandelbrot(left, top, pitch, limit, count)
  local row, col = gpu.index()
  local cr, ci = left + (col - 1) * pitch, top + (row - 1) * pitch
  local zr, zi, steps = 0, 0, 0
  while steps < limit and zr * zr + zi * zi <= 4 do
    zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
    steps = steps + 1
  end
  count[row][col] = steps
end

return mandelbrot, function(width, height, left, top, pitch, limit, count)
  return {}, left, top, pitch, limit, count:reshape { height, width }
end
