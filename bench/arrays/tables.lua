-- Times conversion to and from tables, and element access, beside the same work on a Lua table.
local gpu = require "gpu"

local function copy(list)
  local result = {}
  for i = 1, #list do result[i] = list[i] end
  return result
end

local function sum(list)
  local total = 0
  for i = 1, #list do total = total + list[i] end
  return total
end

local function fill(list)
  for i = 1, #list do list[i] = i + 0.5 end
end

---@param size integer
---@param median_seconds fun(action: fun(count: integer)): number
return function(size, median_seconds)
  local list = {}
  for i = 1, size do list[i] = i + 0.5 end
  local array = gpu.array(list)
  local function nanoseconds(action, argument)
    return 1e9 / size * median_seconds(function(count)
      for _ = 1, count do action(argument) end
    end)
  end
  print(("\n%d elements of f64: ns for each, and in plain Lua"):format(size))
  for _, case in ipairs {
    { "gpu.array(table)", gpu.array, list, copy },
    { "a:totable()", array.totable, array, copy },
    { "a[i]", sum, array, sum },
    { "a[i] = v", fill, array, fill },
  } do
    print(("%-20s %8.1f %8.1f"):format(case[1], nanoseconds(case[2], case[3]),
      nanoseconds(case[4], list)))
  end
  assert(sum(array) == sum(list) and sum(array:totable()) == sum(list))
end
