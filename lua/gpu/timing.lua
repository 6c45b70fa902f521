-- What gpu.bench, gpu.profile and gpu.tune share.

---@type gpu, gpu.Private
local _, private = ...

local DEEPEST = 4

local timing = {}

---@param seconds number
---@return string
function timing.text(seconds)
  for _, unit in ipairs { { 1, "s" }, { 1e-3, "ms" }, { 1e-6, "us" } } do
    if seconds >= unit[1] then
      local amount = seconds / unit[1]
      return ("%." .. (amount < 10 and 2 or amount < 100 and 1 or 0) .. "f %s"):format(amount,
        unit[2])
    end
  end
  return ("%.0f ns"):format(seconds * 1e9)
end

---Visits the arrays in a value, which may hold them in tables.
---@param value any
---@param visit fun(array: gpu.Array)
---@param seen? table
---@param depth? integer
function timing.each_array(value, visit, seen, depth)
  if private.is_array(value) then
    visit(value)
  elseif type(value) == "table" and not (seen and seen[value]) and depth ~= DEEPEST then
    seen = seen or {}
    seen[value] = true
    for _, item in next, value do timing.each_array(item, visit, seen, (depth or 0) + 1) end
  end
end

---@param array gpu.Array
local function evaluate(array) array:eval() end

---Evaluates the expressions among a function's results.
---@param ... any
function timing.evaluate(...)
  for position = 1, select("#", ...) do timing.each_array((select(position, ...)), evaluate) end
end

return timing
