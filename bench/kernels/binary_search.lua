-- For each query, how many keys are less than it.
local gpu = require "gpu"

local function binary_search(keys, queries, position)
  local i = gpu.index()
  local query, low, high = queries[i], 1, #keys + 1
  while low < high do
    local middle = (low + high) // 2
    if keys[middle] < query then
      low = middle + 1
    else
      high = middle
    end
  end
  position[i] = low - 1
end

return binary_search, function(_, _, ...) return {}, ... end
