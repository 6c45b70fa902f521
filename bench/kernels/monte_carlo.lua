-- Each thread throws darts at the unit square and counts those inside the quarter circle.
local gpu = require "gpu"

-- Advances a 32-bit xorshift generator. Gives its new state and a number in [0, 1).
local function next_uniform(s)
  s = (s ~ s << 13) & 0xFFFFFFFF
  s = s ~ s >> 17
  s = (s ~ s << 5) & 0xFFFFFFFF
  return s, (s >> 8) / 16777216
end

local function monte_carlo(darts, seed, hits)
  local i = gpu.index()
  local state, inside = (seed + i - 1) * 2654435761 & 0xFFFFFFFF, 0
  for _ = 1, darts do
    local x, y
    state, x = next_uniform(state)
    state, y = next_uniform(state)
    if x * x + y * y <= 1 then
      inside = inside + 1
    end
  end
  hits[i] = inside
end

return monte_carlo, function(_, darts, seed, hits) return {}, darts, seed, hits end
