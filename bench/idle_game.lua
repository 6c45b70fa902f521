-- The example game's frame with no launch in it: what Lua and the host cost by themselves.
local _, particles = ...

local function step(...) return ... end

return function(time, dt, mouse_x, mouse_y)
  local goal_x, goal_y = 0.5 + 0.3 * math.cos(time), 0.5 + 0.3 * math.sin(1.3 * time)
  step(particles, dt, mouse_x or goal_x, mouse_y or goal_y)
end
