-- What `make repl` runs before the prompt: it loads `gpu`, and has plain tables print in full.

local MOST_ITEMS, DEEPEST = 30, 3

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) == "string" and depth > 0 then return ("%q"):format(value) end
  if value == package.loaded.gpu and depth == 0 then return value.help() end
  if type(value) ~= "table" or (getmetatable(value) or {}).__tostring then
    return tostring(value)
  end
  if depth == DEEPEST then return "{...}" end
  local items, named = {}, {}
  for i = 1, math.min(#value, MOST_ITEMS + 1) do items[i] = show(value[i], depth + 1) end
  for key, item in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key > #value then
      named[#named + 1] = ("%s = %s"):format(key, show(item, depth + 1))
    end
  end
  table.sort(named)
  table.move(named, 1, #named, #items + 1, items)
  return "{" .. table.concat(items, ", ", 1, math.min(#items, MOST_ITEMS)) ..
    (#items > MOST_ITEMS and ", ...}" or "}")
end

local plain_print = print

local function print_in_full(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = show(values[i], 0) end
  plain_print(table.unpack(values))
end

-- Kernels call it too, so with no table to show it keeps to their subset of Lua.
function _G.print(...)
  for i = 1, select("#", ...) do
    if type((select(i, ...))) == "table" then return print_in_full(...) end
  end
  plain_print(...)
end

_G.gpu = require "gpu"
print(("lua-gpu %s on %s. Try gpu.help() or gpu.info()."):format(_G.gpu.version, _G.gpu.device()))
