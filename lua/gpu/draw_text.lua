-- Draws a figure in characters: with Braille's dots, and in colour on a terminal.

---@type gpu, gpu.Private
local _, private = ...
local figure = private.import "figure"

local USUAL_COLUMNS, WIDEST, USUAL_ROWS = 80, 120, 18
local MOST_LABELS = 10
local MARGIN = 14 -- for the labels of y
local SHADES = " .:-=+*#%@"
local MARKS = "*o+x#@%&=~"
local PLAIN = "\27[0m"
local DOTS = { { 0x01, 0x02, 0x04, 0x40 }, { 0x08, 0x10, 0x20, 0x80 } } -- by column, then row

---@param colour integer
---@param is_background? boolean
---@return string
local function paint(colour, is_background)
  return ("\27[%d;2;%d;%d;%dm"):format(is_background and 48 or 38, colour >> 16, colour >> 8 & 255,
    colour & 255)
end

---@param text string
---@return integer
local function width_of(text)
  return #text:gsub("[\x80-\xBF]", "")
end

---@param text string
---@param width integer
---@return string
local function centred(text, width)
  return (" "):rep((width - width_of(text)) // 2) .. text:gsub("%c", " ")
end

---Without colour, several lines are told apart by their marks.
---@param picture gpu.Figure
---@param columns integer
---@param rows integer
---@param has_colour boolean
---@return string[] lines, string[] legend
local function draw_series(picture, columns, rows, has_colour)
  local dots, owners, legend, marks = {}, {}, {}, {}
  local uses_marks = #picture.series > 1 and not has_colour
  for k, series in ipairs(picture.series) do
    local turn = (k - 1) % #MARKS + 1
    marks[k] = has_colour and paint(figure.LINE_COLOURS[turn]) or
      uses_marks and MARKS:sub(turn, turn) or ""
    if series.label and #picture.series <= MOST_LABELS then
      legend[#legend + 1] = (uses_marks and marks[k] or marks[k] .. "⠒⠒") ..
        (has_colour and PLAIN or "") .. " " .. series.label
    end
    figure.trace(picture, series, 2 * columns, 4 * rows, function(x, y, to_x, to_y)
      local steps = math.ceil(math.max(math.abs(to_x - x), math.abs(to_y - y), 1))
      for step = 0, steps do
        local across = math.min(math.floor(x + (to_x - x) * step / steps), 2 * columns - 1)
        local down = math.min(math.floor(y + (to_y - y) * step / steps), 4 * rows - 1)
        local cell = down // 4 * columns + across // 2
        dots[cell], owners[cell] = (dots[cell] or 0) | DOTS[across % 2 + 1][down % 4 + 1], k
      end
    end)
  end
  local lines = {}
  for row = 0, rows - 1 do
    local cells = {}
    for cell = row * columns, (row + 1) * columns - 1 do
      local bits = dots[cell]
      -- The Braille patterns start at U+2800.
      cells[#cells + 1] = not bits and " " or marks[owners[cell]] ..
        (uses_marks and "" or string.char(0xE2, 0xA0 | bits >> 6, 0x80 | bits & 63))
    end
    lines[row + 1] = table.concat(cells):match "^(.-) *$" .. (has_colour and PLAIN or "")
  end
  return lines, legend
end

---In colour, each character is two cells, one above the other.
---@param upper number?
---@param lower number?
---@param has_colour boolean
---@return string
local function shade(upper, lower, has_colour)
  if has_colour then
    return paint(figure.heat_colour(upper)) .. paint(figure.heat_colour(lower), true) .. "▀"
  end
  local level = upper and math.floor(math.max(0, math.min(upper * #SHADES, #SHADES - 1))) + 1
  return level and SHADES:sub(level, level) or "?"
end

---@param picture gpu.Figure
---@param columns integer
---@param rows integer
---@param has_colour boolean
---@return string[] lines, string[] legend
local function draw_cells(picture, columns, rows, has_colour)
  local layers = has_colour and 2 or 1
  local cells, lines, ending = picture.cells(columns, layers * rows), {}, has_colour and PLAIN or ""
  local function at(column, layer)
    local line = cells[math.floor((layer - 0.5) / (layers * rows) * #cells) + 1]
    return picture.scale.place(line[math.floor((column - 0.5) / columns * #line) + 1])
  end
  for row = 1, rows do
    local parts = {}
    for column = 1, columns do
      parts[column] =
        shade(at(column, layers * (row - 1) + 1), at(column, layers * row), has_colour)
    end
    lines[row] = table.concat(parts) .. ending
  end
  local label = picture.scale.label:gsub("%c", " ")
  local legend = { label ~= "" and label .. ":" or nil }
  for _, tick in ipairs(picture.scale.ticks(5)) do
    legend[#legend + 1] =
      ("[%s%s] %s"):format(shade(tick.at, tick.at, has_colour):rep(2), ending, tick.text)
  end
  return lines, legend
end

---@param axis gpu.Axis
---@param columns integer
---@param indent integer
---@return string rule, string labels
local function draw_x_axis(axis, columns, indent)
  local rule, labels = {}, ""
  for column = 1, columns do rule[column] = "─" end
  for _, tick in ipairs(axis.ticks(math.max(2, columns // 9))) do
    local column = math.min(math.floor(tick.at * columns) + 1, columns)
    local gap = indent + column - (width_of(tick.text) - 1) // 2 - width_of(labels)
    if gap > 0 then rule[column], labels = "┬", labels .. (" "):rep(gap) .. tick.text end
  end
  return (" "):rep(indent) .. "└" .. table.concat(rule), labels
end

---@param lines string[]
---@param legend string[]
---@param width integer
local function add_legend(lines, legend, width)
  for k, item in ipairs(legend) do
    local joined = lines[#lines] .. "   " .. item
    local fits = k > 1 and width_of((joined:gsub("\27%[[%d;]*m", ""))) <= width
    lines[#lines + (fits and 0 or 1)] = fits and joined or item
  end
end

---@param picture gpu.Figure
---@param options table
---@return string
return function(picture, options)
  local terminal = not options.text and private.terminal_columns() or nil
  local columns = options.width or math.max(4, math.min(terminal or USUAL_COLUMNS, WIDEST) - MARGIN)
  local rows = options.height or USUAL_ROWS
  if picture.aspect and not options.width then
    columns = math.max(4, math.min(columns, math.floor(2 * rows * picture.aspect)))
    rows = options.height or math.max(4, math.floor(columns / picture.aspect / 2 + 0.5))
  end
  local lines, legend =
    (picture.series and draw_series or draw_cells)(picture, columns, rows, terminal ~= nil)

  local labels, indent = {}, 1
  for _, tick in ipairs(picture.y.ticks(math.max(2, rows // 2))) do
    labels[math.min(math.floor((1 - tick.at) * rows) + 1, rows)] = tick.text
    indent = math.max(indent, width_of(tick.text) + 1)
  end
  for row, line in ipairs(lines) do
    local label = labels[row] or ""
    lines[row] = (" "):rep(indent - 1 - width_of(label)) .. label ..
      (labels[row] and " ┤" or " │") .. line
  end
  lines[rows + 1], lines[rows + 2] = draw_x_axis(picture.x, columns, indent)
  local width = 2 * indent + columns
  if picture.x.label ~= "" then lines[#lines + 1] = centred(picture.x.label, width) end
  if picture.y.label ~= "" then table.insert(lines, 1, centred(picture.y.label, indent)) end
  if picture.title ~= "" then table.insert(lines, 1, centred(picture.title, width)) end
  add_legend(lines, legend, math.max(width, USUAL_COLUMNS))
  return table.concat(lines, "\n")
end
