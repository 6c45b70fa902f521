-- Lays out rows as a table of aligned columns, elided when it is long.

local MOST_ROWS = 40
local EDGE = 10
local WIDEST_CELL = 100

---@param text string
---@return integer
local function width_of(text)
  return utf8 and utf8.len(text) or #text
end

---@param value any
---@return string
local function cell_text(value)
  if math.type(value) == "float" then
    return ("%.6g"):format(value)
  end
  local text = value == nil and "" or tostring(value):match "[^\n]*":gsub("%c", " ")
  if #text > WIDEST_CELL then
    return text:sub(1, WIDEST_CELL):gsub("[\xC0-\xFF][\x80-\xBF]*$", "") .. "..."
  end
  return text
end

---@param rows table[]
---@param names string[] the fields to show
---@return string
return function(rows, names)
  local heading = {}
  for _, name in ipairs(names) do heading[name] = name end
  local shown = table.move(rows, 1, #rows > MOST_ROWS and EDGE or #rows, 2, { heading })
  if #rows > MOST_ROWS then
    table.move(rows, #rows - EDGE + 1, #rows, #shown + 1, shown)
  end

  local lines = {}
  for _, name in ipairs(names) do
    local texts, width, has_numbers = {}, 0, false
    for i, row in ipairs(shown) do
      texts[i] = cell_text(row[name])
      width = math.max(width, width_of(texts[i]))
      has_numbers = has_numbers or type(row[name]) == "number"
    end
    for i, text in ipairs(texts) do
      local gap = (" "):rep(width - width_of(text))
      lines[i] = (lines[i] and lines[i] .. "  " or "") ..
        (has_numbers and gap .. text or text .. gap)
    end
  end
  for i, line in ipairs(lines) do lines[i] = line:match "^.*%S" or "" end
  if #rows > MOST_ROWS then
    table.insert(lines, EDGE + 2, ("... %d more rows"):format(#rows - 2 * EDGE))
  end
  return table.concat(lines, "\n")
end
