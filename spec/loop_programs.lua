-- Random array calls, each made by the CPU's compiled loops and again by a kernel.
local gpu = require "gpu"

local DTYPES = { "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64" }
local LENGTHS = { 1, 2, 3, 7, 8, 9, 16, 31, 33, 63, 64, 65, 130, 257, 520, 1025, 2049, 4100, 8200,
  70001 }
local SPECIALS = { 0, -0.0, 0 / 0, math.huge, -math.huge, 2 ^ 31, -2 ^ 31, 2 ^ 63, 2 ^ 64, 1e-42,
  255.5, -128.5, 0.5, 2.5 }
local MOST_ELEMENTS = 150000

local function pick(list) return list[math.random(#list)] end

local function random_shape()
  local shape, size = {}, 1
  for _ = 1, math.random(4) do
    local length = pick(LENGTHS)
    length = size * length <= MOST_ELEMENTS and length or math.random(2)
    table.insert(shape, math.random(#shape + 1), length)
    size = size * length
  end
  return shape
end

--- Integers use all their bits, and so do bools, as those from outside may.
local function random_elements(count, dtype, has_specials)
  local numbers = gpu.rand(count, { seed = math.random(1e9) })
  if dtype == "bool" then
    return gpu.frombytes((numbers * 4 - 1):astype "u8":tobytes(), dtype)
  elseif not dtype:find "f" then
    local bits = ((numbers - 0.5) * 2 ^ 64):astype "i64"
    return (bits >> pick { 0, 11, 30, 61 }):clone(dtype)
  end
  local array = ((numbers - 0.5) * pick { 3, 1e3, 1e12 }):clone(dtype)
  for _ = 1, has_specials and 12 or 0 do array[math.random(count)] = pick(SPECIALS) end
  return array
end

--- Its axes lie in any order, with any steps; with `may_broadcast` some have a length of 1.
local function random_view(shape, dtype, may_broadcast)
  local order, is_plain = {}, math.random(3) == 1
  for axis = 1, #shape do table.insert(order, is_plain and axis or math.random(axis), axis) end
  local stored, ranges, back, count = {}, {}, {}, 1
  for place, axis in ipairs(order) do
    local length = may_broadcast and math.random(4) == 1 and 1 or shape[axis]
    local step = (is_plain or #shape > 2 and place < #shape) and 1 or pick { 1, 1, 1, -1, 2, 3, -5 }
    stored[place] = length * math.abs(step) + (is_plain and 0 or math.random(0, 1))
    ranges[place] = step > 0 and { 1, length * step, step } or { -length * step, 1, step }
    back[axis], count = place, count * stored[place]
  end
  return random_elements(count, dtype, math.random(3) == 1):reshape(stored)
    :slice(table.unpack(ranges)):transpose(back)
end

local function same(value) return value end

--- No loop can call a function.
local function needing_kernel(array) return gpu.map(same, array):astype(array.dtype) end

local ELEMENTWISE = { "a + b", "a - b", "a * b", "a / b", "a // 3", "a // divisor", "a % divisor",
  "a:exp()", "a:log()", "a:sin()", "a:tanh()",
  "a:cosh()", "a:sign()", "a:isinf()", "a ^ 1.5", "gpu.hypot(a, b)", "gpu.fmod(a, b)",
  "a ^ 2", "a ^ 3", "-a", "a & b",
  "a | b", "a ~ b", "~a", "a << 5", "a >> 7", "a >> 31", "a:lt(b)", "a:le(b)", "a:gt(b)", "a:ge(2)",
  "a:eq(b)", "a:ne(b)", "a:isnan()", "a:isfinite()", "gpu.where(b, a, b)", "gpu.where(b, 1, a)",
  "gpu.min(a, b)", "gpu.max(a, b)", "a:abs()", "a:sqrt()", "a:floor()", "a:ceil()", "a:trunc()",
  "a:round()", "a:astype(dtype)", "a:astype(dtype)", "a:astype(dtype)", "a:astype(dtype)", "a", "a",
  "(a * 2 + b) * (a + 1) + b * b * 3 + gpu.min(a, b) * 5" }
local CONSUMERS = { "%s:eval()", "%s:eval()", "%s:clone()", "%s:clone()", "out:assign(%s):clone()",
  "%s:sum(axis)", "%s:sum(axis)", "%s:mean(axis)", "%s:prod(axis)", "%s:any(axis)", "%s:all(axis)",
  "%s:min(axis)", "%s:max(axis)", "%s:argmax(axis)", "%s:argmin(axis)", "%s:cumsum(axis)",
  "%s:cumsum(axis)", "%s:cumprod(axis)" }

--- NaNs are all alike, and so are the zeros that a minimum or maximum may choose between.
local function bytes_of(result, code)
  result = type(result) == "userdata" and result or gpu.array(result)
  if result.dtype:find "f" then
    result = gpu.where(result:isnan(), 7, code:find ":m[ia][nx]" and result + 0 or result)
  end
  return (result.dtype == "bool" and result:astype "u8" or result):tobytes()
end

---@return boolean ran false if the types do not suit the operator
local function compare_once(seed)
  math.randomseed(seed)
  local shape, dtype = random_shape(), pick { pick(DTYPES), pick(DTYPES), "f32", "f64" }
  local a = random_view(shape, dtype)
  local names = {
    gpu = gpu,
    a = a,
    b = random_view(shape, pick { dtype, dtype, pick(DTYPES) }, true),
    out = random_view(shape, pick { dtype, pick(DTYPES) }),
    dtype = pick(DTYPES),
    divisor = pick { 1, 2, 7, -7, 64, 641, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, math.maxinteger },
    axis = pick { false, math.random(#shape), #shape } or nil,
  }
  local expression = "(" .. pick { "a", pick(ELEMENTWISE), pick(ELEMENTWISE) } .. ")"
  local code = pick(CONSUMERS):format(expression)
  if not pcall(load("return " .. expression, code, "t", names) --[[@as function]]) then
    return false
  end
  local compute = assert(load("return " .. code, code, "t", names))
  local by_loops = bytes_of(compute(), code)
  names.a = needing_kernel(a)
  assert(by_loops == bytes_of(compute(), code), ("seed %d: %s of %s and %s, shape {%s}, axis %s")
    :format(seed, code, dtype, names.b.dtype, table.concat(shape, ", "), names.axis))
  return true
end

---@return integer count of those that ran
return function(first_seed, last_seed)
  local count = 0
  for seed = first_seed, last_seed do count = count + (compare_once(seed) and 1 or 0) end
  return count
end
