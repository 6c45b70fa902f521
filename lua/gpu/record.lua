-- A sweep's file: which points it holds, and adding to it so that a kill loses nothing.
--
-- Rows are only ever appended, under the journal's lock. Any other change, such as a new column,
-- replaces the whole file in one step, and other ranks notice that before they next append.

---@type gpu, gpu.Private
local _, private = ...
local Sheet = private.import "sheet" --[[@as gpu.Sheet]]
local join_cells, hash, unpack = private.join_cells, private.hash, table.unpack

local MOST_RESULTS = 1000
local FAILED = "failed: "
local IS_PLAIN = { number = true, string = true, boolean = true }

---@class gpu.Record
---@field path string
---@field journal gpu.Journal
---@field sweep gpu.SweepState
---@field ids integer[] by point
---@field point_of table<integer, integer> by id
---@field results string[] the file's columns
---@field has_result table<string, boolean>
---@field is_tidy boolean rows can be appended to the file as it is
---@field stale table<integer, boolean> the rows of failures that have been tried again
---@field has_retried boolean
---@field is_of_strangers boolean the file has results, and none is for a point of this sweep
---@field by_value? table<any, gpu.Value>[] each parameter's values
local Record = {}
Record.__index = Record

---A point that is listed again gets the next id.
function Record:number_points()
  local points, values, repeats = self.sweep.points, {}, {}
  local columns, ids, point_of = points.columns, self.ids, self.point_of
  for point = 1, points.count do
    for k = 1, #columns do values[k] = columns[k][point] end
    local id = hash(unpack(values, 1, #columns))
    if point_of[id] then
      repeats[id] = (repeats[id] or 0) + 1
      id = id + repeats[id]
    end
    ids[point], point_of[id] = id, point
  end
end

---Finds the point of a row that has no id. As in Lua, 1 is equal to 1.0.
---@param sheet gpu.Sheet
---@param cells table
---@return integer?
function Record:find_by_value(sheet, cells)
  local points, values = self.sweep.points, {}
  self.by_value = self.by_value or {}
  for k, name in ipairs(points.names) do
    if not self.by_value[k] then
      self.by_value[k] = {}
      for _, value in ipairs(points.columns[k]) do
        if value == value then self.by_value[k][value] = value end
      end
    end
    values[k] = self.by_value[k][cells[sheet.columns[name]]]
    if values[k] == nil then return nil end
  end
  return self.point_of[hash(unpack(values))]
end

---Whether a spreadsheet could have made `cell` by showing `value` with fewer digits.
---@param cell any
---@param value number
---@return boolean
local function is_rounding_of(cell, value)
  if type(cell) ~= "number" or value ~= value then return value ~= value end
  for digits = 0, 16 do
    for _, style in ipairs { "e", "f" } do
      if tonumber(("%." .. digits .. style):format(value)) == cell + 0.0 then return true end
    end
  end
  -- Some cut the digits off instead.
  return math.abs(cell - value) <= 1e-14 * math.abs(value)
end

---@param sheet gpu.Sheet
---@param cells table
---@param row integer
---@return integer?
function Record:find_point(sheet, cells, row)
  local id = cells[sheet.columns._id]
  if id == nil then return self:find_by_value(sheet, cells) end
  local number = type(id) == "string" and #id == 17 and tonumber(id:sub(2), 16)
  if not number then
    sheet:refuse("row %d has '%s' under _id, where the sweep writes p and 16 digits", row, id)
  end
  local point, points = self.point_of[number], self.sweep.points
  for k = 1, point and #points.names or 0 do
    local cell, value = cells[sheet.columns[points.names[k]]], points.columns[k][point]
    if cell ~= value and type(value) == "number" and not is_rounding_of(cell, value) then
      sheet:refuse("row %d has %s = %s, but the _id of a point where it is %s. Put the value " ..
        "back, or empty the _id", row, points.names[k], cell, value)
    end
  end
  return point
end

---@param results string[]
---@return string
function Record:header(results)
  local names = { unpack(self.sweep.points.names) }
  names[#names + 1] = "_status"
  table.move(results, 1, #results, #names + 1, names)
  names[#names + 1] = "_id"
  return join_cells(unpack(names))
end

---@param results string[]
function Record:set_results(results)
  self.results, self.has_result = results, {}
  for _, name in ipairs(results) do self.has_result[name] = true end
end

---A row of any other status would be dropped as a failure, with the results that it holds.
---@param sheet gpu.Sheet
---@param status any
---@param row integer
---@return boolean
local function is_success(sheet, status, row)
  if status == "ok" then return true end
  local word = tostring(status):lower()
  if word ~= "ok" and not word:find "^failed" then
    sheet:refuse("row %d has '%s' under _status. Put back ok, or empty it to run the point again",
      row, status)
  end
  return word == "ok"
end

---Gives the sweep the rows that it does not yet have.
---@param sheet gpu.Sheet
function Record:take_rows(sheet)
  local sweep, results, columns = self.sweep, sheet.results, sheet.columns
  local failed_at, is_done, seen = {}, {}, {}
  local has_strangers, has_own, has_own_id = false, false, false
  sheet:each_row(function(cells, row)
    local status = cells[columns._status]
    local point = status ~= nil and self:find_point(sheet, cells, row)
    if not point then
      has_strangers = has_strangers or status == "ok" or status == "OK"
      return
    end
    local is_ok = is_success(sheet, status, row)
    has_own, has_own_id = true, has_own_id or cells[columns._id] ~= nil
    if failed_at[point] then self.stale[failed_at[point]] = true end
    if not is_ok then
      failed_at[point], self.stale[row] = row, is_done[point]
      if not sweep.rows[point] then sweep:set_failed(point, (status:gsub("^" .. FAILED, ""))) end
    elseif not sweep.rows[point] or sweep.failed[point] then
      local values = sweep:set_done(point)
      for k = 1, #results do
        local value = cells[columns[results[k]]]
        values[results[k]], seen[k] = value, seen[k] or value ~= nil
      end
    end
    is_done[point] = is_done[point] or is_ok or nil
  end)
  if sheet.is_reordered and not has_own_id then sheet:refuse_as_other() end
  for k, name in ipairs(results) do
    if seen[k] then sweep:add_result(name) end
  end
  self.is_of_strangers = has_strangers and not has_own and #results > 0
end

---Reads the file.
---@return gpu.Sheet?
function Record:load()
  local sweep, text = self.sweep, self.journal:read()
  local sheet = Sheet.read(self.path, text, sweep.points.names)
  self:set_results(sheet and sheet.results or {})
  self.stale, self.is_tidy, self.is_of_strangers = {}, false, false
  if not sheet then return nil end

  self:take_rows(sheet)
  local results = sheet.results
  local header = self:header(results)
  local last = (sheet.torn_at or #text + 1) - 1
  self.is_tidy = text:sub(sheet.body - #header, sheet.body - 1) == header and
    sheet.width == #sweep.points.names + #results + 2 and text:sub(last, last) == "\n"
  return sheet
end

---Writes the file again in our own form, with these columns and without the stale rows.
---@param sheet gpu.Sheet?
---@param results string[]
function Record:rewrite(sheet, results)
  local header = self:header(results)
  local lines, names, values = { sheet and sheet.title or "", header }, {}, {}
  local width = private.split_cells(header, 1, ",", names)
  if sheet then
    sheet:each_row(function(cells, row)
      if self.stale[row] then return end
      for k = 1, width do values[k] = cells[sheet.columns[names[k]]] end
      lines[#lines + 1] = join_cells(unpack(values, 1, width))
    end)
  end
  self.journal:replace(table.concat(lines))
  self:set_results(results)
  self.is_tidy = true
end

---The sweep's results that have no column yet.
---@return string[]
function Record:missing_results()
  local missing = {}
  for _, name in ipairs(self.sweep.results) do
    if not self.has_result[name] then missing[#missing + 1] = name end
  end
  return missing
end

---Reads what others have done to the file, and makes it ready for the sweep's rows.
function Record:prepare()
  local sheet = self:load()
  local missing = self:missing_results()
  if sheet and self.is_of_strangers and #missing > 0 and #missing == #self.sweep.results then
    sheet:refuse("it is of another sweep, with other points and the results (%s), not (%s)",
      table.concat(self.results, ", "), table.concat(missing, ", "))
  elseif #self.results + #missing > MOST_RESULTS then
    private.fail(("a sweep's file can have %d columns of results"):format(MOST_RESULTS))
  elseif #missing > 0 or not self.is_tidy then
    local kept = { unpack(self.results) }
    self:rewrite(sheet, table.move(missing, 1, #missing, #kept + 1, kept))
  elseif sheet and sheet.torn_at then
    self.journal:truncate(sheet.torn_at - 1)
  end
end

---@param point integer
---@return string
function Record:line(point)
  local sweep, results = self.sweep, self.results
  local columns, row, has_failed = sweep.points.columns, sweep.rows[point], sweep.failed[point]
  local values, status = {}, #columns + 1
  for k = 1, #columns do values[k] = columns[k][point] end
  values[status] = has_failed and FAILED .. row.error or "ok"
  for k = 1, has_failed and 0 or #results do
    local value = row[results[k]]
    if value ~= nil and not IS_PLAIN[type(value)] then
      private.expect(false, ("to go in a file, the result '%s'"):format(results[k]),
        "a number, a string or a boolean", value)
    end
    values[status + k] = value
  end
  values[status + #results + 1] = ("p%016x"):format(self.ids[point])
  return join_cells(unpack(values, 1, status + #results + 1))
end

---@param list integer[]
---@return string
function Record:lines(list)
  local lines = {}
  for i, point in ipairs(list) do lines[i] = self:line(point) end
  return table.concat(lines)
end

---Appends the rows of these points, in one write.
---@param list integer[]
function Record:add(list)
  local journal, is_ready = self.journal, self.is_tidy
  for _, name in ipairs(self.sweep.results) do is_ready = is_ready and self.has_result[name] end
  local text = is_ready and self:lines(list)
  journal:lock()
  if not (text and (journal:is_as_left() or journal:tail():find(Sheet.WHOLE_ROW_END))) then
    self:prepare()
    text = self:lines(list)
  end
  journal:append(text)
  journal:unlock()
end

---Takes in the other ranks' rows, once those that are alive have finished, and tidies up.
---@param is_shared boolean
function Record:finish(is_shared)
  if not (is_shared or self.has_retried or next(self.stale)) then return end
  if is_shared then
    repeat until self.journal:wait()
  end
  self.journal:lock()
  local sheet = self:load()
  if next(self.stale) then self:rewrite(sheet, self.results) end
  self.journal:unlock()
end

---@param path string
---@param journal gpu.Journal
---@param sweep gpu.SweepState
---@return gpu.Record
return function(path, journal, sweep)
  local record = setmetatable(
    { path = path, journal = journal, sweep = sweep, ids = {}, point_of = {} }, Record)
  record:number_points()
  journal:lock()
  local sheet = record:load()
  journal:unlock()
  record.is_tidy = record.is_tidy and not (sheet and sheet.torn_at)
  record.has_retried = next(sweep.failed) ~= nil
  return record
end
