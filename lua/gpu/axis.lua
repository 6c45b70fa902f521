-- An axis of a picture: where a value lies along it, from 0 to 1, and where its labels go.

---@class gpu.Tick
---@field at number from 0 to 1
---@field text string

---@class gpu.Axis
---@field label string
---@field place fun(value: any): number? nil for what cannot be drawn
---@field ticks fun(most: integer): gpu.Tick[]

local FEW_POSITIONS = 10
local FEWEST_TICKS = 5 -- to ask for, so that two round ones are sure to fit

local axis = {}

---@param value any
---@param digits? integer
---@return string
local function value_text(value, digits)
  if math.type(value) ~= "float" then return (tostring(value):gsub("%c", " ")) end
  return (("%." .. (digits or 4) .. "g"):format(value):gsub("e%+?(%-?)0*", "e%1"))
end
axis.value_text = value_text

---Multiples of 1, 2 or 5 times a power of ten.
---@param low number
---@param high number
---@param most integer
---@return number[] values, integer digits that tell them apart
local function round_values(low, high, most)
  local least = (high / 2 - low / 2) / most * 2
  local power = 10 ^ math.floor(math.log(least, 10))
  local step = power * (least <= power and 1 or least <= 2 * power and 2 or
    least <= 5 * power and 5 or 10)
  local values, first = {}, math.ceil(low / step - 1e-9)
  for k = 0, most do
    local value = (first + k) * step
    if value <= high + step * 1e-9 then values[#values + 1] = value end
  end
  if #values < 2 and most < FEWEST_TICKS then return round_values(low, high, most + 1) end
  local size = math.max(math.abs(low), math.abs(high))
  if #values < 2 then values = { low, high } end
  return values, math.min(17, math.max(6, math.ceil(math.log(size / step, 10)) + 1))
end

---@param value any
---@param is_log boolean?
---@return number?
local function scaled(value, is_log)
  if type(value) ~= "number" or (is_log and value <= 0) then return nil end
  value = is_log and math.log(value, 10) or value + 0.0
  return math.abs(value) < math.huge and value or nil
end

---Spans the finite numbers in some lists, or else `options.min` to `options.max`.
---@param lists number[][]
---@param options { label: string?, log: boolean?, min: number?, max: number?, margin: number? }
---@return gpu.Axis
function axis.of_numbers(lists, options)
  local low, high, is_log = math.huge, -math.huge, options.log
  for _, list in ipairs(lists) do
    for i = 1, #list do
      local value = scaled(list[i], is_log)
      if value and value < low then low = value end
      if value and value > high then high = value end
    end
  end
  local least, most = scaled(options.min, is_log), scaled(options.max, is_log)
  low, high = least or math.min(low, most or low), most or math.max(high, least or high)
  if low > high then low, high = 0, 1 end
  local spare = (high / 2 - low / 2) * 2 * (options.margin or 0)
  if high - low <= math.max(1e-15 * math.abs(low), 1e-300) then
    spare = math.max(0.5, math.abs(low) / 20)
  end
  local widest = 1.7976931348623157e308
  low, high = math.max(low - spare, -widest), math.min(high + spare, widest)

  local function place(value)
    value = scaled(value, is_log)
    return value and (value / 2 - low / 2) / (high / 2 - low / 2)
  end
  local function ticks(count)
    local values, digits = {}, 6
    if is_log and math.floor(high) - math.ceil(low) >= 1 then
      for power = math.ceil(low), high, math.ceil((high - low) / count) do
        values[#values + 1] = 10.0 ^ power
      end
    elseif is_log then
      values, digits = round_values(10 ^ low, math.min(10 ^ high, widest), count)
    else
      values, digits = round_values(low, high, count)
    end
    local found = {}
    for _, value in ipairs(values) do
      local at = place(value)
      found[#found + 1] = at and
        { at = math.max(0, math.min(at, 1)), text = value_text(value, digits) }
    end
    return found
  end
  return { label = options.label or "", place = place, ticks = ticks }
end

---Gives each value an equal stretch, with its label in the middle.
---@param values any[]
---@param label string?
---@param is_reversed? boolean
---@return gpu.Axis
function axis.of_cells(values, label, is_reversed)
  local position_of = {}
  for position, value in ipairs(values) do
    if value == value then position_of[value] = position end
  end
  local function middle(position)
    return math.abs((position - 0.5) / #values - (is_reversed and 1 or 0))
  end
  local function ticks(most)
    local found = {}
    for position = 1, #values, math.ceil(#values / most) do
      found[#found + 1] = { at = middle(position), text = value_text(values[position]) }
    end
    return found
  end
  return {
    label = label or "",
    place = function(value) return position_of[value] and middle(position_of[value]) end,
    ticks = ticks,
  }
end

---For the positions 1 to `count` of an array's axis, labelled at round numbers.
---@param count integer
---@param label string?
---@param is_reversed? boolean
---@return gpu.Axis
function axis.of_positions(count, label, is_reversed)
  if count <= FEW_POSITIONS then
    local positions = {}
    for position = 1, count do positions[position] = position end
    return axis.of_cells(positions, label, is_reversed)
  end
  local numbers = axis.of_numbers({}, { min = 0.5, max = count + 0.5, label = label })
  local ticks = numbers.ticks
  function numbers.ticks(most)
    local found = ticks(math.max(FEWEST_TICKS, math.min(most, count)))
    for _, tick in ipairs(is_reversed and found or {}) do tick.at = 1 - tick.at end
    return found
  end

  return numbers
end

return axis
