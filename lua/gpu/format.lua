-- How an array prints: nested like a Lua table, in aligned columns, and elided when it is long.

local MOST_ELEMENTS = 1000 -- a larger array shows only its edges
local EDGE = 3
local LINE_WIDTH = 80
local DIGITS = 8
local PREFIX = "array("
local GAP = "..."

---A float's sign and whole part, its fraction, and its exponent when `scientific`.
---@param number number
---@param decimals integer
---@param scientific boolean
---@return string whole, string fraction, string exponent
local function split(number, decimals, scientific)
  local text = ("%." .. decimals .. (scientific and "e" or "f")):format(number)
  -- The separator is whatever the locale says, so it is skipped rather than matched.
  return text:match "^(%-?%d+)[^%de]*(%d*)(.*)$"
end

---The same with the fewest decimals that tell the number from its neighbours in its type.
---@param number number
---@param scientific boolean
---@param dtype string
---@return string whole, string fraction, string exponent
local function shortest(number, scientific, dtype)
  local packing = dtype == "f32" and "f" or "d"
  for decimals = 0, DIGITS - 1 do
    local whole, fraction, exponent = split(number, decimals, scientific)
    local power = (tonumber(exponent:sub(2)) or 0) - decimals
    local read_back = assert(tonumber(whole .. fraction .. "e" .. power))
    if packing:pack(read_back) == packing:pack(number) then
      return whole, fraction, exponent
    end
  end
  local whole, fraction, exponent = split(number, DIGITS, scientific)
  return whole, fraction:match "^(.-)0*$", exponent
end

---@param values number[]
---@return boolean
local function needs_exponents(values)
  local least, most = math.huge, 0
  for _, value in ipairs(values) do
    local size = math.abs(value)
    if size > 0 and size < math.huge then
      least, most = math.min(least, size), math.max(most, size)
    end
  end
  return most >= 1e8 or least < 1e-4 or most / least > 1e3
end

---All get as many decimals as the one that needs most, so that their points line up.
---@param values number[]
---@param dtype string
---@return string[]
local function float_texts(values, dtype)
  local scientific, decimals, parts = needs_exponents(values), 1, {}
  for i, value in ipairs(values) do
    if math.abs(value) < math.huge then
      parts[i] = { shortest(value, scientific, dtype) }
      decimals = math.max(decimals, #parts[i][2])
    end
  end
  local texts = {}
  for i, value in ipairs(values) do
    if parts[i] then
      local whole, fraction, exponent = table.unpack(parts[i])
      texts[i] = whole .. "." .. fraction .. ("0"):rep(decimals - #fraction) .. exponent
    else
      texts[i] = value ~= value and "nan" or value > 0 and "inf" or "-inf"
    end
  end
  return texts
end

---@param bits integer
---@return string
local function unsigned_text(bits)
  if bits >= 0 then
    return tostring(bits)
  end
  local tens = (bits >> 1) // 5
  return tens .. bits - tens * 10
end

---@param values (number|boolean)[]
---@param dtype string
---@return string[] texts all of one width
local function element_texts(values, dtype)
  local texts, width = {}, 0
  if dtype == "f32" or dtype == "f64" then
    texts = float_texts(values --[[@as number[] ]], dtype)
  end
  for i, value in ipairs(values) do
    texts[i] = texts[i] or (dtype == "u64" and unsigned_text or tostring)(value --[[@as integer]])
    width = math.max(width, #texts[i])
  end
  for i, text in ipairs(texts) do
    texts[i] = (" "):rep(width - #text) .. text
  end
  return texts
end

---Adds the elements that will be shown to `values`.
---@param array gpu.Array
---@param elide boolean
---@param values (number|boolean)[]
---@return table rows nested like the array, holding GAP and positions in `values`
local function gather(array, elide, values)
  local rows, length = {}, #array
  local skips = elide and length > 2 * EDGE
  for shown = 1, skips and 2 * EDGE + 1 or length do
    local position = skips and shown > EDGE and length - (2 * EDGE + 1) + shown or shown
    if skips and shown == EDGE + 1 then
      rows[shown] = GAP
    elseif array.ndim > 1 then
      local row <close> = array[position]
      rows[shown] = gather(row, elide, values)
    else
      values[#values + 1] = array[position]
      rows[shown] = #values
    end
  end
  return rows
end

---@param rows table
---@param texts string[]
---@param axes integer how many levels `rows` has
---@param indent integer the column of its first item
---@return string
local function layout(rows, texts, axes, indent)
  local new_line = ("\n"):rep(math.max(axes - 1, 1)) .. (" "):rep(indent)
  local pieces, column = {}, indent
  for i, row in ipairs(rows) do
    local text = row == GAP and GAP or texts[row] or layout(row, texts, axes - 1, indent + 1)
    if i > 1 then
      local wraps = axes > 1 or column + #text + #", ," > LINE_WIDTH
      pieces[#pieces + 1] = wraps and "," .. new_line or ", "
      column = wraps and indent or column + #", "
    end
    pieces[#pieces + 1] = text
    column = column + #text
  end
  return "{" .. table.concat(pieces) .. "}"
end

---@param array gpu.Array
---@return string
return function(array)
  local elide, body = array.size > MOST_ELEMENTS, "{}"
  if array.ndim == 0 then
    body = element_texts({ array:item() }, array.dtype)[1]
  elseif array.size > 0 then
    local values = {}
    local rows = gather(array, elide, values)
    body = layout(rows, element_texts(values, array.dtype), array.ndim, #PREFIX + 1)
  end
  local facts = { body, array.dtype }
  if elide or (array.size == 0 and array.ndim > 1) then
    facts[#facts + 1] = "shape {" .. table.concat(array.shape, ", ") .. "}"
  end
  if array.device.backend ~= "cpu" then
    facts[#facts + 1] = "on " .. array.device.id
  end
  return PREFIX .. table.concat(facts, ", ") .. ")"
end
