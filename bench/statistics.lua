-- The rules by which the benchmarks sum up their measurements.
local gpu = require "gpu"

local statistics = {}

function statistics.seconds_of(action)
  local start = gpu.clock()
  action()
  return gpu.clock() - start
end

--- The best of at least 30 runs and 0.3 s; slow actions stop after 2 s, given 5 runs.
function statistics.best_seconds(action)
  local best, total, runs = math.huge, 0, 0
  while runs < 5 or total < 0.3 or (runs < 30 and total < 2) do
    local seconds = statistics.seconds_of(action)
    best, total, runs = math.min(best, seconds), total + seconds, runs + 1
  end
  return best
end

function statistics.geometric_mean(...)
  local sum = 0
  for _, value in ipairs { ... } do
    sum = sum + math.log(value)
  end
  return math.exp(sum / select("#", ...))
end

return statistics
