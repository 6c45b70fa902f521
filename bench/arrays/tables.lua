-- Times conversion to and from tables, and element access, beside the same work on a Lua table.
local gpu = require "gpu"
local markdown = require "bench.gpu.markdown"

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

local function sum_rows(rows)
  local total = 0
  for i = 1, #rows do total = total + rows[i][1] end
  return total
end

---@param sizes integer[]
---@param median_seconds fun(action: fun(count: integer)): number
return function(sizes, median_seconds)
  markdown.heading { "Elements", "`gpu.array(table)`", "`a:totable()`", "`a[i]`", "`a[i] = v`",
    "`m[i][j]`" }
  for _, size in ipairs(sizes) do
    local list, rows = {}, {}
    for i = 1, size do list[i] = i + 0.5 end
    local array = gpu.array(list)
    local function nanoseconds(action, argument)
      return 1e9 / size * median_seconds(function(count)
        for _ = 1, count do action(argument) end
      end)
    end
    local function cell(action, argument, plain_action, plain_argument)
      return ("%.0f (%.0f)"):format(nanoseconds(action, argument),
        nanoseconds(plain_action, plain_argument or list))
    end
    local cells = { tostring(size), cell(gpu.array, list, copy), cell(array.totable, array, copy),
      cell(sum, array, sum), cell(fill, array, fill) }
    for i = 1, size do rows[i] = { list[i] } end
    cells[#cells + 1] = cell(sum_rows, array:reshape(-1, 1), sum_rows, rows)
    markdown.row(cells)
    assert(sum(array) == sum(list) and sum(array:totable()) == sum(list))
  end
end
