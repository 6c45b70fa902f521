-- How many steps of the Collatz map take each of the numbers from `first` on to 1.
local gpu = require "gpu"

local function collatz(first, length)
  local i = gpu.index()
  local value, steps = first + i - 1, 0
  while value ~= 1 do
    value = value % 2 == 0 and value // 2 or 3 * value + 1
    steps = steps + 1
  end
  length[i] = steps
end

return collatz, function(_, first, length) return {}, first, length end
