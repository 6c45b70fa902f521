-- What gpu.sweep returns: a plain list of rows, whose other members come from its metatable.

---@type gpu, gpu.Private
local _, private = ...

---@param rows gpu.Rows
---@return string[]
local function names_of(rows)
  return table.move(rows.results, 1, #rows.results, #rows.params + 1, { table.unpack(rows.params) })
end

---@param rows gpu.Rows
---@param name any
---@return string
local function check_column(rows, name)
  if #rows.results == 0 and rows.failures[1] then
    private.fail("every point failed, the first with: " .. rows.failures[1].error)
  end
  if name == nil and #rows.results == 1 then
    return rows.results[1]
  end
  if name == nil then
    private.fail(#rows.results == 0 and "the sweep has no results" or
      ("the sweep has several results, so name one of %s"):format(table.concat(rows.results, ", ")))
  end
  return private.check_choice(name, "column", names_of(rows))
end

---@param rows gpu.Rows
---@param name? string
---@param goal? "min"|"max"
---@return gpu.Row?
local function best(rows, name, goal)
  name = check_column(rows, name)
  local wants_most = private.check_choice(goal or "min", "goal", { "min", "max" }) == "max"
  local has_failed = {}
  for _, row in ipairs(rows.failures) do has_failed[row] = true end
  local found
  for _, row in ipairs(rows) do
    local value = row[name]
    if type(value) == "number" and value == value and not has_failed[row] then
      local rival = found and found[name]
      if not rival or (value ~= rival and (value > rival) == wants_most) then found = row end
    end
  end
  return found
end

---@param rows gpu.Rows
---@param name? string
---@return gpu.Value[]
local function column(rows, name)
  name = check_column(rows, name)
  local values = {}
  for i, row in ipairs(rows) do
    values[i] = row[name] == nil and 0 / 0 or row[name]
  end
  return values
end

---@param rows gpu.Rows
---@return string
local function to_text(rows)
  local names = names_of(rows)
  local lacks_error = #rows.failures > 0
  for _, name in ipairs(names) do lacks_error = lacks_error and name ~= "error" end
  names[#names + 1] = lacks_error and "error" or nil
  return ("%s\n%d point%s%s%s%s"):format(private.import "tabulate" (rows, names), #rows,
    #rows == 1 and "" or "s",
    #rows.failures > 0 and (", of which %d failed"):format(#rows.failures) or "",
    rows.ran < #rows and ("; %d came from %s"):format(#rows - rows.ran, rows.output) or "",
    rows.complete and "" or "; other ranks have not finished theirs")
end

---@param rows gpu.Row[]
---@param members table
---@return gpu.Rows
return function(rows, members)
  members.best, members.column = best, column
  return setmetatable(rows, { __index = members, __tostring = to_text, __name = "gpu.rows" })
end
