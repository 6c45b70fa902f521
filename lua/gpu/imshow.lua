-- gpu.imshow: a heat map of an array with two axes, or of a sweep's rows.

---@type gpu, gpu.Private
local gpu, private = ...
local expect, fail, is_array = private.expect, private.fail, private.is_array
local axis, figure = private.import "axis", private.import "figure"

local MOST_CELLS = 1 << 24
local MOST_SQUARE_ASPECT = 4
local ROWS_PER_BIN = 4

---Groups numbers into bins that hold as many each, and are labelled with their middle ones.
---@param values any[] distinct, and in order
---@param most integer|false bins, or false for one to each value
---@return any[] labels, table<any, integer> bin_of
local function binned(values, most)
  local count = most and type(values[1]) == "number" and math.min(most, #values) or #values
  local labels, bin_of = {}, {}
  for bin = 1, count do labels[bin] = values[(2 * bin - 1) * #values // (2 * count) + 1] end
  for i, value in ipairs(values) do bin_of[value] = (2 * i - 1) * count // (2 * #values) + 1 end
  return labels, bin_of
end

---Rows that share a cell are averaged, and those too sparse for a grid of their values, as random
---samples are, go in bins. The greatest y is at the top.
---@param rows gpu.Rows
---@param options table
---@return gpu.Array values, gpu.Axis x, gpu.Axis y
local function grid_of_rows(rows, options)
  local unused = {}
  for _, name in ipairs(figure.varied(rows)) do
    unused[#unused + 1] = name ~= options.x and name ~= options.y and name or nil
  end
  local x, y = options.x or table.remove(unused), options.y or table.remove(unused)
  if not (x and y) or (#unused > 0 and not (options.x and options.y)) then
    fail 'say which two parameters go on the axes, as in { x = "a", y = "b" }'
  end
  local row_xs, row_ys = rows:column(x), rows:column(y)
  local values = figure.numbers(rows, options.value)
  local xs, ys = figure.distinct(rows, x), figure.distinct(rows, y)
  local most = #xs * #ys > ROWS_PER_BIN * #rows and math.ceil(math.sqrt(#rows / ROWS_PER_BIN))
  local x_labels, column_of = binned(xs, most)
  local y_labels, level_of = binned(ys, most)
  local width, height = #x_labels, #y_labels
  if width * height > MOST_CELLS then
    fail(("'%s' and '%s' have too many values for a grid: try a scatter plot"):format(x, y))
  end
  local means, counts = {}, {}
  for cell = 1, width * height do means[cell] = 0 / 0 end
  for i, value in ipairs(values) do
    local column, level = column_of[row_xs[i]], level_of[row_ys[i]]
    if column and level then
      local cell = (height - level) * width + column
      means[cell], counts[cell] = figure.mean_with(means[cell], counts[cell] or 0, value)
    end
  end
  options.label = options.label or options.value or rows.results[1]
  return gpu.array(means, { dtype = "f64", device = "cpu", shape = { height, width } }),
    axis.of_cells(x_labels, options.xlabel or x), axis.of_cells(y_labels, options.ylabel or y)
end

---@param count integer
---@param coordinates any
---@param name "x"|"y"
---@param label string?
---@return gpu.Axis
local function array_axis(count, coordinates, name, label)
  if coordinates == nil then return axis.of_positions(count, label, name == "y") end
  expect((type(coordinates) == "table" or is_array(coordinates)) and #coordinates == count, name,
    ("a list or an array of %d coordinates"):format(count), coordinates)
  return axis.of_cells(is_array(coordinates) and coordinates:totable() or coordinates, label,
    name == "y")
end

---@param values gpu.Array
---@param is_log boolean?
---@return number[] extremes of all that can be drawn, even if it will be left out to fit
local function range_of(values, is_log)
  local numbers = values:astype "f64"
  local counts = is_log and numbers:isfinite() & numbers:gt(0) or numbers:isfinite()
  return { gpu.where(counts, numbers, math.huge):min(),
    gpu.where(counts, numbers, -math.huge):max() }
end

---@param values any
---@param given? gpu.ImageOptions
---@return string?
return function(values, given)
  local options = figure.check_options(given, "min", "max", "log", "label", "x", "y", "value")
  for _, name in ipairs { "min", "max" } do
    expect(type(options[name] or 0) == "number", name, "a number", options[name])
  end
  expect(not (options.min and options.max) or options.min < options.max, "max", "above min",
    options.max)
  expect(type(options.label or "") == "string", "label", "a string", options.label)
  local picture = {}
  if figure.is_rows(values) then
    values, picture.x, picture.y = grid_of_rows(values, options)
  elseif type(values) == "table" then
    values = gpu.array(values, { device = "cpu" })
  end
  expect(is_array(values), "what gpu.imshow draws", "an array or a sweep's rows", values)
  if values.ndim ~= 2 or values.size == 0 then
    fail(("gpu.imshow needs two axes that are not empty, and the shape is {%s}")
      :format(table.concat(values.shape, ", ")))
  end
  local height, width = table.unpack(values.shape)
  if not picture.x then
    picture.x = array_axis(width, options.x, "x", options.xlabel)
    picture.y = array_axis(height, options.y, "y", options.ylabel)
    local is_squarish = math.max(width / height, height / width) <= MOST_SQUARE_ASPECT
    picture.aspect = is_squarish and width / height or nil
  end
  picture.scale = axis.of_numbers({ range_of(values, options.log) },
    { min = options.min, max = options.max, log = options.log, label = options.label })

  local function middles(length, most)
    local count, positions = math.min(length, most), {}
    for i = 1, count do positions[i] = math.floor((i - 0.5) / count * length) + 1 end
    return positions
  end
  function picture.cells(columns, rows)
    return values:take(middles(height, rows), 1):take(middles(width, columns),
      2):astype "f64":totable()
  end

  return figure.show(picture, options)
end
