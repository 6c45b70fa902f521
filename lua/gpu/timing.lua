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

---@param extent any a block or a shape
---@return string?
function timing.extent_text(extent)
  return type(extent) == "table" and table.concat(extent, "x") or extent and tostring(extent)
end

---Evaluates the arrays in a value, which may hold them in tables.
---@param value any
---@param seen? table
---@param depth? integer
local function evaluate(value, seen, depth)
  if private.is_array(value) then
    value:eval()
  elseif type(value) == "table" and not (seen and seen[value]) and depth ~= DEEPEST then
    seen = seen or {}
    seen[value] = true
    for _, item in next, value do evaluate(item, seen, (depth or 0) + 1) end
  end
end

---Evaluates the expressions among a function's results.
---@param ... any
function timing.evaluate(...)
  for position = 1, select("#", ...) do evaluate((select(position, ...))) end
end

return timing
