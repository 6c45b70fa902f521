-- dist[p][q][a][b] is the distance from vertex a of polygon p to vertex b of polygon q.
local gpu = require "gpu"

local function polygon_dist(xy, dist)
  local p, q, a, b = gpu.index()
  local from, to = xy[p][a], xy[q][b]
  local dx, dy = from[1] - to[1], from[2] - to[2]
  dist[p][q][a][b] = math.sqrt(dx * dx + dy * dy)
end

return polygon_dist, function(polys, verts, xy, dist)
  return {}, xy:reshape { polys, verts, 2 }, dist:reshape { polys, polys, verts, verts }
end
