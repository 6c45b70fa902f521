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

---One line for each combination of the other parameters, unless that leaves only single points.
---@param rows gpu.Rows
---@param options table
---@return gpu.Series[]
local function series_of_rows(rows, options)
  local varied = figure.varied(rows)
  local x_name, others = options.x or varied[#varied] or rows.params[1], {}
  local xs, ys = rows:column(x_name), rows:column(options.y)
  options.xlabel, options.ylabel = options.xlabel or x_name,
    options.ylabel or options.y or rows.results[1]
  for _, name in ipairs(varied) do others[#others + 1] = name ~= x_name and name or nil end
  if options.by then
    rows:column(options.by)
    others = { options.by }
  end

  local order = {}
  for i = 1, #rows do order[#order + 1] = xs[i] == xs[i] and i or nil end
  local are_numbers = true
  for _, i in ipairs(order) do are_numbers = are_numbers and type(xs[i]) == "number" end
  if are_numbers then
    table.sort(order, function(i, j) return xs[i] < xs[j] or xs[i] == xs[j] and i < j end)
  end
  local series, by_key = {}, {}
  for _, i in ipairs(order) do
    local words, key = {}, 0
    for _, name in ipairs(others) do key = private.hash(key, rows[i][name]) end
    if not by_key[key] then
      for k, name in ipairs(others) do
        words[k] = name .. " = " .. axis.value_text(rows[i][name])
      end
      by_key[key] = { x = {}, y = {}, label = words[1] and table.concat(words, ", ") }
      series[#series + 1] = by_key[key]
    end
    table.insert(by_key[key].x, xs[i])
    table.insert(by_key[key].y, ys[i])
  end
  if #series == #order and #order > 1 and not options.by then
    options.style = options.style or "scatter"
    return { { x = xs, y = ys } }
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
