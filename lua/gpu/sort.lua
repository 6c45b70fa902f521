-- The sort of CUDA and OpenCL devices: a stable merge sort, with one launch for each doubling of
-- the sorted runs. Each thread finds by bisection where its share of a merge starts.

---@module "gpu"
local gpu = ...

local MOST_SHARE = 8

local function before_integer(a, b)
  return a < b
end

local function before_unsigned(a, b)
  return a ~ math.mininteger < b ~ math.mininteger
end

local function before_float(a, b)
  return a < b or (b ~= b and a == a)
end

-- Where the elements themselves are shown, -0 comes before 0, as it does on the CPU.
local function before_signed_float(a, b)
  return before_float(a, b) or (a == 0 and b == 0 and 1 / a < 1 / b)
end

local merge = gpu.kernel(function(from, to, from_order, to_order, before, width, share)
  local row, part = gpu.index()
  local keys, length = from[row], from.shape[2]
  local done = (part - 1) * share
  local start = done & -(2 * width)
  local middle, stop = math.min(start + width, length), math.min(start + 2 * width, length)

  -- Of the `done - start` elements merged before ours, `left - start` come from the left run.
  local left, high = math.max(start, done - (stop - middle)), math.min(done, middle)
  while left < high do
    local guess = (left + high) // 2
    if before(keys[middle + done - guess], keys[guess + 1]) then
      high = guess
    else
      left = guess + 1
    end
  end

  local right = middle + done - left
  for place = done + 1, math.min(done + share, stop) do
    local taken
    if left == middle or (right < stop and before(keys[right + 1], keys[left + 1])) then
      right = right + 1
      taken = right
    else
      left = left + 1
      taken = left
    end
    to[row][place] = keys[taken]
    if to_order then
      to_order[row][place] = width == 1 and taken or from_order[row][taken]
    end
  end
end, { name = "sort" })

---@param dtype gpu.Dtype
---@param wants_order boolean
---@return function
local function comparison(dtype, wants_order)
  if dtype == "f32" or dtype == "f64" then
    return wants_order and before_float or before_signed_float
  end
  return dtype == "u64" and before_unsigned or before_integer
end

---Sorts along the last axis. Both arrays are contiguous, and not empty.
---@param keys gpu.Array spoilt, unless it is the result
---@param result gpu.Array the keys, or an array for their positions
---@param wants_order boolean
return function(keys, result, wants_order)
  local length = keys.shape[keys.ndim]
  local shape = { keys.size // length, length }
  local own_keys <close> = keys:reshape(shape)
  local own_result <close> = result:reshape(shape)
  local spare_keys <close> = gpu.zeros(shape, { dtype = keys.dtype, device = keys.device })
  local spare_order <close> = wants_order and
    gpu.zeros(shape, { dtype = "i64", device = keys.device })

  local from, to = own_keys, spare_keys
  local from_order, to_order = wants_order and own_result, spare_order
  local before, width = comparison(keys.dtype, wants_order), 1
  repeat
    local share = math.min(2 * width, MOST_SHARE)
    merge:launch({ shape = { shape[1], (length + share - 1) // share } },
      from, to, from_order, to_order, before, width, share)
    from, to, from_order, to_order, width = to, from, to_order, from_order, 2 * width
  until width >= length
  if from == spare_keys then
    own_result:assign(from_order or from)
  end
end
