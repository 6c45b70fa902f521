-- Steps Van der Pol oscillators, each with its own damping, by fourth-order Runge-Kutta.
local gpu = require "gpu"

local function acceleration(mu, x, v)
  return mu * (1 - x * x) * v - x
end

-- With float = "f32" a number that is passed in is single precision, so the step is in an array.
local function rk4(steps, step, damping, final)
  local i = gpu.index()
  local h, mu, x, v = step[1], damping[i], 1, 0
  for _ = 1, steps do
    local a1 = acceleration(mu, x, v)
    local v2 = v + 0.5 * h * a1
    local a2 = acceleration(mu, x + 0.5 * h * v, v2)
    local v3 = v + 0.5 * h * a2
    local a3 = acceleration(mu, x + 0.5 * h * v2, v3)
    local v4 = v + h * a3
    local a4 = acceleration(mu, x + h * v3, v4)
    x = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4)
    v = v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
  end
  final[i] = x
end

return rk4, function(_, steps, h, damping, final)
  return {}, steps, gpu.array({ h }, { device = final.device }), damping, final
end
