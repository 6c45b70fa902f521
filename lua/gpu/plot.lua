-- gpu.plot: lines and scatter plots of arrays, lists and a sweep's rows.

---@type gpu, gpu.Private
local _, private = ...
local expect, fail, is_array = private.expect, private.fail, private.is_array
local axis, figure = private.import "axis", private.import "figure"

local MOST_POINTS = 10000000

---@param given any
---@param what string
---@return any[]
local function list_of(given, what)
  expect(type(given) == "table" or is_array(given) and given.ndim == 1, what,
    "a list of numbers, or an array with one axis", given)
  if #given > MOST_POINTS then
    fail(("a line can have %d points, and this has %d: slice it"):format(MOST_POINTS, #given))
  end
  if is_array(given) then
    return (given.dtype == "bool" and given:astype "u8" or given):totable()
  end
  local list = {}
  for i = 1, #given do
    list[i] = given[i]
    if type(list[i]) ~= "number" and (what ~= "x" or type(list[i]) ~= "string") then
      expect(false, "each value of " .. what, "a number", list[i])
    end
  end
  return list
end

---@param x any
---@param y any one line, or a list or array of them
---@return gpu.Series[]
local function series_of_arrays(x, y)
  local are_several = is_array(y) and y.ndim == 2 or
    type(y) == "table" and (type(y[1]) == "table" or is_array(y[1]))
  local lines, series = are_several and y or { y }, {}
  if #lines > 1000 then
    fail(("a plot can have 1000 lines, and this has %d: each row is one"):format(#lines))
  end
  x = x ~= nil and list_of(x, "x") or nil
  for k = 1, #lines do
    local values = list_of(lines[k], "y")
    local places = x or {}
    for i = 1, x and 0 or #values do places[i] = i end
    if #places ~= #values then fail(("x has %d values, and y has %d"):format(#places, #values)) end
    series[k] = { x = places, y = values, label = are_several and tostring(k) or nil }
  end
  return series
end

---The positions of the values that are there: in order, if all are numbers.
---@param values any[]
---@return integer[]
local function order_of(values)
  local order, are_numbers = {}, true
  for i, value in ipairs(values) do
    order[#order + 1] = value == value and i or nil
    are_numbers = are_numbers and type(value) == "number"
  end
  if are_numbers then
    table.sort(order,
      function(i, j) return values[i] < values[j] or values[i] == values[j] and i < j end)
  end
  return order
end

---@param given any a column's name, or a list of them
---@param rows gpu.Rows
---@return string[]
local function column_names(given, rows)
  local names = type(given) == "table" and given or { given }
  for _, name in ipairs(names) do rows:column(name) end
  return names
end

---Adds a point to a line, or takes the mean with those that it has at that x.
---@param line gpu.Series|{ means: table }
---@param x any
---@param y number
local function add_point(line, x, y)
  local mean = line.means[x]
  if not mean then
    mean = { position = #line.x + 1, count = 0 }
    line.means[x], line.x[mean.position] = mean, x
  end
  line.y[mean.position], mean.count = figure.mean_with(line.y[mean.position], mean.count, y)
end

---A line for each result and each combination of the other parameters, unless that leaves only
---single points.
---@param rows gpu.Rows
---@param options table
---@return gpu.Series[]
local function series_of_rows(rows, options)
  local varied = figure.varied(rows)
  local x_name, others = options.x or varied[#varied] or rows.params[1], {}
  local xs, y_names = rows:column(x_name), column_names(options.y, rows)
  if not y_names[1] then
    rows:column() -- which raises unless there is just one result
    y_names = rows.results
  end
  options.xlabel = options.xlabel or x_name
  options.ylabel = options.ylabel or #y_names == 1 and y_names[1] or nil
  for _, name in ipairs(varied) do others[#others + 1] = name ~= x_name and name or nil end
  others = options.by and column_names(options.by, rows) or others

  local order, series, clouds = order_of(xs), {}, {}
  for _, y_name in ipairs(y_names) do
    local ys, by_key = figure.numbers(rows, y_name), {}
    local title = #y_names > 1 and y_name or nil
    for _, i in ipairs(order) do
      local key = 0
      for _, name in ipairs(others) do key = private.hash(key, rows[i][name]) end
      if not by_key[key] then
        local words = { title }
        for _, name in ipairs(others) do
          words[#words + 1] = name .. " = " .. axis.value_text(rows[i][name])
        end
        by_key[key] = { x = {}, y = {}, means = {}, label = words[1] and table.concat(words, ", ") }
        series[#series + 1] = by_key[key]
      end
      local line = by_key[key]
      if options.style == "scatter" then
        line.x[#line.x + 1], line.y[#line.y + 1] = xs[i], ys[i]
      else
        add_point(line, xs[i], ys[i])
      end
    end
    clouds[#clouds + 1] = { x = xs, y = ys, label = title }
  end
  if #series == #order * #y_names and #order > 1 and not options.by then
    options.style = options.style or "scatter"
    return clouds
  end
  return series
end

---@param series gpu.Series[]
---@param options table
---@return gpu.Axis
local function x_axis(series, options)
  local lists, names, is_seen, are_numbers = {}, {}, {}, true
  for k, line in ipairs(series) do
    lists[k] = line.x
    for _, value in ipairs(line.x) do are_numbers = are_numbers and type(value) == "number" end
  end
  if are_numbers then
    return axis.of_numbers(lists, { label = options.xlabel, log = options.logx, margin = 0.02 })
  end
  for _, list in ipairs(lists) do
    for _, value in ipairs(list) do
      if value == value and not is_seen[value] then
        names[#names + 1], is_seen[value] = value, true
      end
    end
  end
  return axis.of_cells(names, options.xlabel)
end

---@param x any
---@param y any
---@param given? gpu.PlotOptions
---@return string?
return function(x, y, given)
  if given == nil and (y == nil or type(y) == "table" and y[1] == nil) then
    x, y, given = nil, x, y
  end
  if figure.is_rows(x) then
    fail 'name the columns of a sweep in a table, as in gpu.plot(rows, { x = "a", y = "b" })'
  end
  local options = figure.check_options(given, "style", "labels", "logx", "logy", "x", "y", "by")
  local series
  if figure.is_rows(y) and x == nil then
    series = series_of_rows(y, options)
  elseif options.x or options.y or options.by then
    fail "the options x, y and by name the columns of a sweep's rows"
  else
    series = series_of_arrays(x, y)
  end
  expect(type(options.labels or {}) == "table", "labels", "a list of strings", options.labels)
  local lists = {}
  for k, line in ipairs(series) do
    lists[k] = line.y
    line.label = options.labels and options.labels[k] and axis.value_text(options.labels[k]) or
      line.label
  end
  return figure.show({
    series = series,
    is_scatter = private.check_choice(options.style or "line", "style",
      { "line", "scatter" }) == "scatter",
    x = x_axis(series, options),
    y = axis.of_numbers(lists, { label = options.ylabel, log = options.logy, margin = 0.04 }),
  }, options)
end
