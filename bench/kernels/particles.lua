-- One step of falling particles that bounce off the floor. Each is a position and a velocity.
local gpu = require "gpu"

local function particles(dt, before, after)
  local i = gpu.index()
  local p, v, new_p, new_v = before[i][1], before[i][2], after[i][1], after[i][2]
  local x, y, z, w, vx, vy, vz, vw = p[1], p[2], p[3], p[4], v[1], v[2], v[3], v[4]
  if y < 0 then
    vy = 0.8 * math.abs(vy)
  end
  vy = vy - 9.81 * dt
  new_p[1], new_p[2], new_p[3], new_p[4] = x + dt * vx, y + dt * vy, z + dt * vz, w
  new_v[1], new_v[2], new_v[3], new_v[4] = vx, vy, vz, vw
end

return particles, function(n, dt, before, after)
  return {}, dt, before:reshape { n, 2, 4 }, after:reshape { n, 2, 4 }
end
