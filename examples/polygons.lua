-- The distance from every vertex of every polygon to every other. Usage: polygons.lua [distances]
local gpu = require "gpu"

local VERTICES = 8
local count = math.floor(math.sqrt(tonumber(arg[1]) or 4e6) / VERTICES)

-- Four nested loops become four indices. The last varies fastest, as memory does.
local measure = gpu.kernel(function(distances, polygons)
  local p, q, i, j = gpu.index()
  local from, to = polygons[p][i], polygons[q][j]
  distances[p][q][i][j] = math.sqrt((from[1] - to[1]) ^ 2 + (from[2] - to[2]) ^ 2)
end)

local polygons = gpu.rand({ count, VERTICES, 2 }, { seed = 1 })
local distances = gpu.zeros { count, count, VERTICES, VERTICES }
print(gpu.bench(function() measure(distances, polygons) end, { runs = 5 }))

local vertices = polygons:totable()
for q, block in ipairs(distances[count]:totable()) do
  for i, from in ipairs(vertices[count]) do
    for j, to in ipairs(vertices[q]) do
      assert(math.abs(block[i][j] ^ 2 - (from[1] - to[1]) ^ 2 - (from[2] - to[2]) ^ 2) < 1e-12)
    end
  end
end
print(("%d distances, of which the longest is %.3f"):format(distances.size, distances:max()))
