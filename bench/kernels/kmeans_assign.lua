-- Labels each point with its nearest centre, counting from 0.
local gpu = require "gpu"

local function kmeans_assign(points, centres, label)
  local i = gpu.index()
  local point, nearest, least = points[i], 1, math.huge
  for c = 1, #centres do
    local sum = 0
    for d = 1, #point do
      local diff = point[d] - centres[c][d]
      sum = sum + diff * diff
    end
    if sum < least then
      least, nearest = sum, c
    end
  end
  label[i] = nearest - 1
end

return kmeans_assign, function(n, k, dim, points, centres, label)
  return {}, points:reshape { n, dim }, centres:reshape { k, dim }, label
end
