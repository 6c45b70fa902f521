-- What gpu.plot and gpu.imshow share: reading their data and options, colours, and the output.

---@type gpu, gpu.Private
local _, private = ...
local expect = private.expect

---@class gpu.Series
---@field x any[]
---@field y number[]
---@field label string?

---Either `series` or `cells` is set.
---@class gpu.Figure
---@field title string
---@field x gpu.Axis
---@field y gpu.Axis
---@field series gpu.Series[]
---@field is_scatter boolean
---@field cells fun(columns: integer, rows: integer): number[][] from the top, and at most that many
---@field scale gpu.Axis of the cells' values
---@field aspect number? the width over the height, for square cells

local figure = {
  LINE_COLOURS = {
    0x1F6FB5, 0xE0731A, 0x2E9450, 0xC93438, 0x8559B5, 0x8A5A44, 0xD160A8, 0x6B6B6B, 0x9C9A17,
    0x1AA7B8,
  },
}

-- It gets steadily lighter, so it reads the same in grey and to the colour-blind.
local HEAT = { { 40, 10, 80 }, { 55, 80, 150 }, { 30, 145, 145 }, { 110, 200, 90 },
  { 250, 235, 50 } }
local NO_VALUE = 0xD0D0D0

---@param fraction number?
---@return integer
function figure.heat_colour(fraction)
  if not fraction then return NO_VALUE end
  local along = math.max(0, math.min(fraction, 1)) * (#HEAT - 1)
  local stop, colour = math.min(math.floor(along), #HEAT - 2), 0
  for channel = 1, 3 do
    local from, to = HEAT[stop + 1][channel], HEAT[stop + 2][channel]
    colour = colour << 8 | math.floor(from + (to - from) * (along - stop) + 0.5)
  end
  return colour
end

---Calls `draw` for each segment, or each point, of a series on a grid of that size, whose y goes
---down. However many points there are, it draws only as much as the grid can show.
---@param picture gpu.Figure
---@param series gpu.Series
---@param width number
---@param height number
---@param draw fun(x: number, y: number, to_x: number, to_y: number)
function figure.trace(picture, series, width, height, draw)
  local place_x, place_y, is_marked = picture.x.place, picture.y.place, {}
  local last_x, last_y, top, bottom
  for i = 1, #series.y do
    local x, y = place_x(series.x[i]), place_y(series.y[i])
    if not (x and y) then
      last_x = nil
    else
      x, y = x * width, (1 - y) * height
      local key = x // 1 * (height + 1) + y // 1
      local is_same_column = last_x and x // 1 == last_x // 1
      if picture.is_scatter or not last_x then
        if not is_marked[key] then draw(x, y, x, y) end
        is_marked[key] = true
      elseif not is_same_column or y < top or y > bottom then
        draw(last_x, last_y, x, y)
      end
      top = math.min(y, is_same_column and top or y)
      bottom = math.max(y, is_same_column and bottom or y)
      last_x, last_y = x, y
    end
  end
end

---@param value any
---@return boolean
function figure.is_rows(value)
  local metatable = type(value) == "table" and getmetatable(value)
  return type(metatable) == "table" and metatable.__name == "gpu.rows"
end

---The values in some rows' column, each once: in order if they are numbers, else as they come.
---@param rows gpu.Rows
---@param name string
---@return any[]
function figure.distinct(rows, name)
  local values, is_seen, are_numbers = {}, {}, true
  for _, row in ipairs(rows) do
    local value = row[name]
    if value ~= nil and value == value and not is_seen[value] then
      values[#values + 1], is_seen[value] = value, true
      are_numbers = are_numbers and type(value) == "number"
    end
  end
  if are_numbers then table.sort(values) end
  return values
end

---A column's values, to be drawn. Booleans are 1 and 0, and text leaves a gap.
---@param rows gpu.Rows
---@param name? string
---@return number[]
function figure.numbers(rows, name)
  local values, has_numbers, text = rows:column(name), false, nil
  for i, value in ipairs(values) do
    if type(value) == "boolean" then
      values[i] = value and 1 or 0
    elseif type(value) ~= "number" then
      values[i], text = 0 / 0, value
    end
    has_numbers = has_numbers or values[i] == values[i]
  end
  expect(has_numbers or not text, "the values to draw", "numbers", text)
  return values
end

---Takes one more value into a mean, unless it is NaN.
---@param mean number? of `count` values
---@param count integer
---@param value number
---@return number mean, integer count
function figure.mean_with(mean, count, value)
  if value ~= value then return mean or value, count end
  return count == 0 and value or mean + (value / (count + 1) - mean / (count + 1)), count + 1
end

---The parameters that have more than one value.
---@param rows gpu.Rows
---@return string[]
function figure.varied(rows)
  local names = {}
  for _, name in ipairs(rows.params) do
    names[#names + 1] = #figure.distinct(rows, name) > 1 and name or nil
  end
  return names
end

---@param given any
---@param ... string the options besides those of every picture
---@return table
function figure.check_options(given, ...)
  local options =
    private.check_options(given, "file", "text", "title", "xlabel", "ylabel", "width", "height",
      ...)
  if options.file ~= nil then
    private.check_path("a picture's file", options.file)
    expect(options.file:lower():find "%.png$" or not options.file:find "%.%a%w*$", "file",
      "the name of a PNG file", options.file)
  end
  for _, name in ipairs { "title", "xlabel", "ylabel" } do
    expect(type(options[name] or "") == "string", name, "a string", options[name])
  end
  local least, most = options.file and 200 or 4, options.file and 4096 or 1000
  for _, name in ipairs { "width", "height" } do
    local size = options[name] or least
    expect(type(size) == "number" and size >= least and size <= most and size % 1 == 0, name,
      ("%d to %d %s"):format(least, most, options.file and "pixels" or "characters"), size)
    options[name] = math.tointeger(options[name])
  end
  return options
end

---@param picture gpu.Figure
---@param options table
---@return string? text_or_path
function figure.show(picture, options)
  picture.title = options.title or ""
  if options.file then
    private.import "draw_png" (picture, options)
    return options.file
  end
  local text = private.import "draw_text" (picture, options)
  if options.text then return text end
  print(text)
end

return figure
