-- Reads the text of a sweep's file, as the sweep wrote it or as a spreadsheet saved it again.

---@type gpu, gpu.Private
local _, private = ...
local split_cells = private.split_cells

local BYTE_ORDER_MARK = "\xEF\xBB\xBF"
local MOST_TITLE_ROWS = 20
local ID = "p" .. ("%x"):rep(16)

---@class gpu.Sheet
---@field path string
---@field text string
---@field separator string
---@field title string what stands above the header
---@field header_row integer
---@field body integer the position of the row after the header
---@field names table<integer, string> by column
---@field width integer
---@field columns table<string, integer> by name
---@field results string[]
---@field is_reordered boolean either columns were moved, or it has other parameters: the ids tell
---@field difference string between its parameters and the sweep's, in words
---@field torn_at? integer the position of a last row that was cut short; `each_row` finds it
local Sheet = { WHOLE_ROW_END = ID .. "\n$" }
Sheet.__index = Sheet

---@param format string
---@param ... any
function Sheet:refuse(format, ...)
  private.fail(("cannot resume from '%s', which is left as it was: "):format(self.path) ..
    format:format(...))
end

function Sheet:refuse_as_other()
  self:refuse("it is of another sweep. Its parameters, %s", self.difference)
end

---@param position integer
---@return integer? next_position
function Sheet:try_header(position)
  for _, separator in ipairs { ",", ";", "\t", "|" } do
    local cells, has = {}, {}
    local count, after = split_cells(self.text, position, separator, cells)
    for _, cell in pairs(cells) do has[tostring(cell)] = true end
    if count and has._status and has._id then
      self.separator, self.names, self.width = separator, cells, count
      return after
    end
  end
end

---@param start integer
function Sheet:find_header(start)
  local position = start ---@type integer?
  for row = 1, MOST_TITLE_ROWS do
    local body = position and self:try_header(position)
    if body then
      self.title, self.header_row, self.body = self.text:sub(start, position - 1), row, body
      return
    end
    position = position and self.text:match("^[^\r\n]*[\r\n]\n?()", position)
  end
  if self.text:find "^[\xFF\xFE][\xFF\xFE]" or self.text:find "^.?.?.?.?.?.?\0" then
    self:refuse "it is UTF-16 or binary, and must be saved as CSV in UTF-8"
  end
  if not self.text:find "_status" and self.text:lower():find "_status.*_id" then
    self:refuse "the letter case of its header was changed, so its results' names are lost"
  end
  self:refuse "it is not the CSV file of a sweep, having no header with the columns _status and _id"
end

---@param params string[]
function Sheet:check_header(params)
  local own, is_param, in_any_case = {}, {}, {}
  for _, name in ipairs(params) do
    is_param[name] = true
    in_any_case[name:lower()] = in_any_case[name:lower()] == nil and name
  end
  self.columns, self.results = {}, {}
  for column = 1, self.width do
    local name = self.names[column] ~= nil and tostring(self.names[column]) or nil
    name = name and not self.columns._status and in_any_case[name:lower()] or name
    self.names[column] = name
    if self.columns[name] then
      self:refuse("it has two columns called '%s'", name)
    elseif name then
      if name ~= "_status" and name ~= "_id" then
        own[#own + 1] = not self.columns._status and name or nil
        self.results[#self.results + 1] = not is_param[name] and name or nil
      end
      self.columns[name] = column
    end
  end
  self.difference = ("the columns before _status, are (%s), and this one's are (%s)")
    :format(table.concat(own, ", "), table.concat(params, ", "))
  self.is_reordered = #own ~= #params
  for _, name in ipairs(params) do
    if not self.columns[name] then self:refuse_as_other() end
    self.is_reordered = self.is_reordered or self.columns[name] > self.columns._status
  end
end

---Text that the sweep did not write may be a number in a spreadsheet's own style.
---@param cells table
---@param column integer
---@param row integer
function Sheet:read_odd_cell(cells, column, row)
  local text = cells[column]
  local whole, fraction, exponent = text:match "^([+-]?%d+),(%d+)([eE]?[+-]?%d*)$"
  local may_be_thousands = self.separator ~= ";" and text:find "^[+-]?[1-9]%d?%d?,%d%d%d$"
  if whole and not may_be_thousands then
    local plain = {}
    split_cells(whole .. "." .. fraction .. exponent, 1, ",", plain)
    cells[column] = plain[1]
  end
  local is_mangled = type(cells[column]) == "string" and
    (text:find "^[^%a]*%d[^%a]*$" or text:find "^#%u")
  if is_mangled then
    self:refuse("row %d has '%s' under %s. Save numbers in a plain format, with no thousands " ..
      "separator or unit, or put an apostrophe before what is text", row, text, self.names[column])
  end
end

---Where decimals follow a comma, a point may mark thousands.
function Sheet:check_decimal_points()
  if self.separator == "," or not self.text:find("[;\t|\n]%-?%d+,%d", self.body - 1) then return end
  local number = self.text:match("[;\t|\n](%-?[1-9]%d?%d?%.%d%d%d)[;\t|\r\n]", self.body - 1)
  if number then
    self:refuse("it has decimal commas, but also has '%s'. Save numbers with no thousands " ..
      "separator", number)
  end
end

---Whether the last row, which has no line end, is less than the sweep meant to write.
---@param cells table
---@param count integer
---@return boolean
function Sheet:is_torn(cells, count)
  local id = cells[self.width]
  return self.separator == "," and self.columns._id == self.width and
    (count < self.width or id == nil or not tostring(id):find(ID))
end

---Visits each row that is whole and not empty. The table of its cells, by column, is reused.
---@param visit fun(cells: table, row: integer)
function Sheet:each_row(visit)
  local text, position, row, cells = self.text, self.body, self.header_row, {}
  local size, separator, names, width = #text, self.separator, self.names, self.width
  local status = self.columns._status
  while position <= size do
    row = row + 1
    local count, after, odd = split_cells(text, position, separator, cells)
    if not count and text:find(ID .. "[\r\n]", position) then
      self:refuse("row %d has a quotation mark that is never closed", row)
    elseif not count or (after > size and not text:find("[\r\n]", size) and
        self:is_torn(cells, count)) then
      self.torn_at = position
      return
    end
    local is_empty = true
    for column = 1, math.max(count, width) do
      if column > count then
        cells[column] = nil
      elseif cells[column] ~= nil then
        is_empty = false
        if not names[column] then
          self:refuse("row %d has a value in column %d, which has no name", row, column)
        end
      end
    end
    if odd and cells[status] then
      for _, column in ipairs(odd) do self:read_odd_cell(cells, column, row) end
    end
    if not is_empty then visit(cells, row) end
    position = after
  end
end

---Gives nil for a file that does not yet have a whole header.
---@param path string
---@param text string
---@param params string[]
---@return gpu.Sheet?
function Sheet.read(path, text, params)
  local start = text:sub(1, #BYTE_ORDER_MARK) == BYTE_ORDER_MARK and #BYTE_ORDER_MARK + 1 or 1
  local opening = private.join_cells(table.unpack(params)):sub(1, -2) ..
    (#params > 0 and "," or "") .. "_status,"
  local is_cut_short = not text:find "[\r\n]" and text:sub(1, #opening) == opening:sub(1, #text)
  if is_cut_short or not text:find("%S", start) then return nil end
  local sheet = setmetatable({ path = path, text = text }, Sheet)
  sheet:find_header(start)
  sheet:check_header(params)
  sheet:check_decimal_points()
  return sheet
end

return Sheet
