-- The game's script: particles chase a point that wanders, or the mouse while a button is down.
-- Edit it while `make game` runs. It gets the module and the host's particles, each a row of
-- x, y, vx, vy in a unit square, and returns the function that is called for each frame.
local gpu, particles = ...

local PULL, SWIRL, DRAG = 0.06, 0.02, 0.4

local step = gpu.kernel(function(rows, dt, goal_x, goal_y)
  local row = rows[gpu.index()]
  local x, y, vx, vy = row[1], row[2], row[3], row[4]
  local dx, dy = goal_x - x, goal_y - y
  local nearness = 1 / (dx * dx + dy * dy + 0.01)
  vx = vx + ((PULL * dx - SWIRL * dy) * nearness - DRAG * vx) * dt
  vy = vy + ((PULL * dy + SWIRL * dx) * nearness - DRAG * vy) * dt
  x, y = x + vx * dt, y + vy * dt
  if x < 0 or x > 1 then x, vx = row[1], -vx end
  if y < 0 or y > 1 then y, vy = row[2], -vy end
  row[1], row[2], row[3], row[4] = x, y, vx, vy
end, { float = "f32" })
step:compile(particles, 0.0, 0.0, 0.0)

return function(time, dt, mouse_x, mouse_y)
  local goal_x, goal_y = 0.5 + 0.3 * math.cos(time), 0.5 + 0.3 * math.sin(1.3 * time)
  step(particles, dt, mouse_x or goal_x, mouse_y or goal_y)
end
