-- A running median: each thread sorts its window in a private array.
local gpu = require "gpu"

local WINDOW = 9

local function median(x, out)
  local i = gpu.index()
  local sorted = gpu.private("f32", WINDOW)
  for k = 1, WINDOW do
    local value, j = x[math.min(i + k - 1, #x)], k
    while j > 1 and sorted[j - 1] > value do
      sorted[j] = sorted[j - 1]
      j = j - 1
    end
    sorted[j] = value
  end
  out[i] = sorted[WINDOW // 2 + 1]
end

return median, function(_, x, out) return {}, x, out end
