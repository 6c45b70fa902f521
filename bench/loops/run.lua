-- Times one workload's plain loops, in Lua 5.4 or LuaJIT. See `loops` in bench/measure.lua for the
-- arguments.
local kernels = dofile "bench/loops/kernels.lua"
local has_ffi, ffi = pcall(require, "ffi")

local FORMATS = { u8 = "B", i32 = "i4", u32 = "I4", f32 = "f", f64 = "d" }
local C_TYPES = { u8 = "uint8_t", i32 = "int32_t", u32 = "uint32_t", f32 = "float", f64 = "double" }

--- Each gives an array that counts from 1, and a function that gives its bytes.
local function as_table(bytes, dtype)
  local format, array = FORMATS[dtype], {}
  local size = format:packsize()
  for start = 1, #bytes, size do
    array[#array + 1] = format:unpack(bytes, start)
  end
  return array, function()
    local pieces = {}
    for i, value in ipairs(array) do
      pieces[i] = format:pack(value)
    end
    return table.concat(pieces)
  end
end

local function as_c_array(bytes, dtype)
  local array = ffi.new(C_TYPES[dtype] .. "[?]", 1 + #bytes / ffi.sizeof(C_TYPES[dtype]))
  ffi.copy(array + 1, bytes, #bytes)
  return array, function() return ffi.string(array + 1, #bytes) end
end

local values, outputs = {}, {}
for position = 1, #arg - 1 do
  local dtype, source, output = arg[position + 1]:match "^(%w+):([^:]+):?(.*)"
  values[position] = tonumber(source)
  if not values[position] then
    local bytes = assert(io.open(source, "rb")):read "*a"
    values[position], outputs[output] = (has_ffi and as_c_array or as_table)(bytes, dtype)
  end
end
outputs[""] = nil

local function seconds_of_one_run()
  local start = os.clock()
  kernels[arg[1]]((table.unpack or rawget(_G, "unpack"))(values))
  return os.clock() - start
end

local best = seconds_of_one_run()
for path, bytes_of in pairs(outputs) do
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes_of()))
  assert(file:close())
end
-- As many more runs as fit in a second, up to four.
for _ = 1, math.min(4, math.floor(1 / best)) do
  best = math.min(best, seconds_of_one_run())
end
print(best)
