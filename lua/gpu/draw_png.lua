-- Draws a figure as a PNG file.

---@type gpu, gpu.Private
local _, private = ...
local figure = private.import "figure"

local USUAL_WIDTH, USUAL_HEIGHT = 900, 600
local INK, GRID = 0x303030, 0xE6E6E6
local GAP, TICK, TEXT_HEIGHT, LINE_HEIGHT, SWATCH = 12, 5, 16, 26, 24
local PIXELS_FOR_X_TICK, PIXELS_FOR_Y_TICK, SMALLEST_BOX = 90, 50, 40
local LINE_RADIUS, DOT_RADIUS = 1, 2.5

---@class gpu.Box
---@field left integer
---@field top integer
---@field right integer
---@field bottom integer

---@param canvas gpu.Canvas
---@param box gpu.Box
local function draw_frame(canvas, box)
  canvas:fill(box.left - 1, box.top - 1, box.right + 1, box.top, INK)
  canvas:fill(box.left - 1, box.bottom, box.right + 1, box.bottom + 1, INK)
  canvas:fill(box.left - 1, box.top, box.left, box.bottom, INK)
  canvas:fill(box.right, box.top, box.right + 1, box.bottom, INK)
end

---@param canvas gpu.Canvas
---@param items table[]
---@param field string
---@return integer
local function widest(canvas, items, field)
  local width = 0
  for _, item in ipairs(items) do width = math.max(width, canvas:measure(item[field] or "")) end
  return width
end

---@param canvas gpu.Canvas
---@param x number
---@param box gpu.Box
---@param label string
local function draw_upright_label(canvas, x, box, label)
  canvas:text(x, (box.top + box.bottom + canvas:measure(label)) / 2, label, INK, true)
end

---@param canvas gpu.Canvas
---@param box gpu.Box
---@param picture gpu.Figure
---@param y_ticks gpu.Tick[]
local function draw_axes(canvas, box, picture, y_ticks)
  local width, height, last_end = box.right - box.left, box.bottom - box.top, -math.huge
  for _, tick in ipairs(picture.x.ticks(math.max(2, width // PIXELS_FOR_X_TICK))) do
    local x, half = box.left + math.floor(tick.at * width), canvas:measure(tick.text) / 2
    if x - half > last_end + GAP then
      canvas:fill(x, box.top, x + 1, box.bottom, GRID)
      canvas:fill(x, box.bottom, x + 1, box.bottom + TICK, INK)
      canvas:text(x - half, box.bottom + GAP, tick.text, INK)
      last_end = x + half
    end
  end
  for _, tick in ipairs(y_ticks) do
    local y = box.bottom - math.floor(tick.at * height)
    canvas:fill(box.left, y, box.right, y + 1, GRID)
    canvas:fill(box.left - TICK, y, box.left, y + 1, INK)
    canvas:text(box.left - TICK - 4 - canvas:measure(tick.text), y - TEXT_HEIGHT / 2, tick.text,
      INK)
  end
  local function centre(y, text)
    canvas:text((box.left + box.right - canvas:measure(text)) / 2, y, text, INK)
  end
  centre(box.top - LINE_HEIGHT - 2, picture.title)
  centre(box.bottom + GAP + LINE_HEIGHT, picture.x.label)
  draw_upright_label(canvas, box.left - widest(canvas, y_ticks, "text") - GAP - LINE_HEIGHT, box,
    picture.y.label)
end

---@param canvas gpu.Canvas
---@param box gpu.Box
---@param picture gpu.Figure
---@param has_legend boolean
local function draw_series(canvas, box, picture, has_legend)
  local colours = figure.LINE_COLOURS
  local radius = picture.is_scatter and DOT_RADIUS or LINE_RADIUS
  for k, series in ipairs(picture.series) do
    local colour = colours[(k - 1) % #colours + 1]
    figure.trace(picture, series, box.right - box.left, box.bottom - box.top,
      function(x, y, to_x, to_y)
        canvas:line(box.left + x, box.top + y, box.left + to_x, box.top + to_y,
          #series.y == 1 and DOT_RADIUS or radius, colour)
      end)
    if has_legend and series.label then
      local x, y = box.right + GAP + SWATCH / 2, box.top + (k - 0.5) * LINE_HEIGHT
      local half = picture.is_scatter and 0 or SWATCH / 2
      canvas:line(x - half, y, x + half, y, radius, colour)
      canvas:text(x + SWATCH / 2 + GAP / 2, y - TEXT_HEIGHT / 2, series.label, INK)
    end
  end
end

---@param canvas gpu.Canvas
---@param box gpu.Box
---@param picture gpu.Figure
---@param ticks gpu.Tick[] of the scale
local function draw_cells(canvas, box, picture, ticks)
  local width, height = box.right - box.left, box.bottom - box.top
  local cells, place = picture.cells(width, height), picture.scale.place
  for row, line in ipairs(cells) do
    local top, bottom = box.top + (row - 1) * height / #cells, box.top + row * height / #cells
    for column, value in ipairs(line) do
      canvas:fill(box.left + (column - 1) * width / #line, top, box.left + column * width / #line,
        bottom, figure.heat_colour(place(value)))
    end
  end
  local bar = {
    left = box.right + GAP,
    right = box.right + GAP + SWATCH,
    top = box.top,
    bottom = box.bottom,
  }
  for y = box.top, box.bottom - 1 do
    canvas:fill(bar.left, y, bar.right, y + 1, figure.heat_colour((box.bottom - y - 0.5) / height))
  end
  draw_frame(canvas, bar)
  for _, tick in ipairs(ticks) do
    local y = box.bottom - math.floor(tick.at * height)
    canvas:fill(bar.right, y, bar.right + TICK, y + 1, INK)
    canvas:text(bar.right + TICK + 4, y - TEXT_HEIGHT / 2, tick.text, INK)
  end
  draw_upright_label(canvas, bar.right + GAP + widest(canvas, ticks, "text") + TICK, bar,
    picture.scale.label)
end

---Shrinks a box about its middle, to that ratio of width to height.
---@param box gpu.Box
---@param aspect number
local function fit(box, aspect)
  local width, height = box.right - box.left, box.bottom - box.top
  local spare_x = math.max(0, math.floor(width - height * aspect)) // 2
  local spare_y = math.max(0, math.floor(height - width / aspect)) // 2
  box.left, box.right = box.left + spare_x, box.right - spare_x
  box.top, box.bottom = box.top + spare_y, box.bottom - spare_y
end

---@param picture gpu.Figure
---@param options table
return function(picture, options)
  local width, height = options.width or USUAL_WIDTH, options.height or USUAL_HEIGHT
  local canvas = private.canvas(width, height)
  local function room_for(label) return label ~= "" and LINE_HEIGHT or 0 end
  local box = {
    top = 2 * GAP + room_for(picture.title),
    bottom = height - 2 * GAP - TEXT_HEIGHT - room_for(picture.x.label),
  }
  local tallest = math.min(box.bottom - box.top,
    picture.aspect and math.floor(width / picture.aspect) or height)
  local tick_count = math.max(2, tallest // PIXELS_FOR_Y_TICK)
  local y_ticks = picture.y.ticks(tick_count)
  local scale_ticks = picture.scale and picture.scale.ticks(tick_count)
  local legend_width = picture.series and #picture.series <= #figure.LINE_COLOURS and
    widest(canvas, picture.series, "label") or 0
  local beside = scale_ticks and
    widest(canvas, scale_ticks, "text") + room_for(picture.scale.label) or legend_width
  box.left = math.min(width // 3,
    2 * GAP + widest(canvas, y_ticks, "text") + room_for(picture.y.label))
  box.right = math.max(box.left + SMALLEST_BOX,
    width - 3 * GAP - (beside > 0 and beside + SWATCH or 0))
  if picture.aspect then fit(box, picture.aspect) end

  draw_axes(canvas, box, picture, y_ticks)
  if scale_ticks then
    draw_cells(canvas, box, picture, scale_ticks)
  else
    draw_series(canvas, box, picture, legend_width > 0)
  end
  draw_frame(canvas, box)
  canvas:save(options.file)
end
