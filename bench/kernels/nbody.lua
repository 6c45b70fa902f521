-- All-pairs gravity. A row of body is (x, y, z, mass), and a row of accel is (x, y, z).
local gpu = require "gpu"

local function nbody(soften, body, accel)
  local i = gpu.index()
  local x, y, z = body[i][1], body[i][2], body[i][3]
  local ax, ay, az = 0, 0, 0
  for j = 1, #body do
    local other = body[j]
    local dx, dy, dz = other[1] - x, other[2] - y, other[3] - z
    local inv = 1 / math.sqrt(dx * dx + dy * dy + dz * dz + soften)
    local pull = other[4] * inv * inv * inv
    ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
  end
  accel[i][1], accel[i][2], accel[i][3] = ax, ay, az
end

return nbody, function(n, soften, body, accel)
  return {}, soften, body:reshape { n, 4 }, accel:reshape { n, 3 }
end
