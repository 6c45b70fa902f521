-- k-means, with the points stored point by point and axis by axis. Usage: kmeans.lua [numbers]
local gpu = require "gpu"

local K, AXES = 4, 4
local n = (tonumber(arg[1]) or 2e6) // (K * AXES) * K

local assign = gpu.kernel(function(labels, points, centres)
  local i, least = gpu.index(), math.huge
  for k = 1, #centres do
    local square = 0
    for axis = 1, AXES do square = square + (points[i][axis] - centres[k][axis]) ^ 2 end
    if square < least then least, labels[i] = square, k end
  end
end, { float = "f32" })

local function update(centres, points, labels)
  for k = 1, K do
    local is_member = labels:eq(k)
    centres[k] = gpu.where(is_member:reshape { n, 1 }, points, 0):sum(1) / is_member:sum()
  end
end

-- Point i belongs to cluster (i - 1) % K + 1, which lies around that number on every axis.
local truth = gpu.range(0, n - 1, "i32") % K + 1
local noise = gpu.randn({ n, AXES }, { seed = 1, dtype = "f32" }) * 0.1
local by_point = (truth:astype "f32":reshape { n, 1 } + noise):eval()
-- The same indices, but neighbouring threads now read neighbouring memory.
local by_axis = by_point:transpose():clone():transpose()

for _, layout in ipairs { { "point by point", by_point }, { "axis by axis", by_axis } } do
  local points, labels = layout[2], gpu.zeros(n, "i32")
  local centres = points:slice { 1, K }:clone()
  for _ = 1, 3 do
    assign(labels, points, centres)
    update(centres, points, labels)
  end
  assert(labels:eq(truth):all() and math.abs(centres[K][1] - K) < 0.05, layout[1])
  print(layout[1], gpu.bench(function() assign(labels, points, centres) end, { runs = 9 }))
end
