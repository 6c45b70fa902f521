-- An input is a Lua function, and after a zero byte any changes to its instructions. Lua's own
-- loader trusts the rest of a dump, so that is left whole. It is compiled and run checked.
local common = require "spec.fuzz.common"
local gpu = require "gpu"

local arrays, reset = common.arrays(...)

local function helper(x, y) return x + 1, y end

local ENVIRONMENT = {
  assert = assert,
  error = error,
  math = math,
  print = print,
  select = select,
  type = type,
  gpu = gpu,
  f = helper,
  N = 16,
  TILE = 4,
  BLOCK = 8,
  t = { a = 1.5, 2, b = arrays.u8 },
}

local function skip_count(dump, at)
  local count = 0
  repeat
    count, at = count << 7 | dump:byte(at) & 0x7F, at + 1
  until dump:byte(at - 1) >= 0x80
  return at, count
end

local function with_changes(original, changes)
  local dump = string.dump(original, true)
  local after_header_and_name = 34
  local after_lines = skip_count(dump, (skip_count(dump, after_header_and_name)))
  local code, length = skip_count(dump, after_lines + 3)
  for place, bits in changes:gmatch "(..)(.)" do
    local at = code + string.unpack("<I2", place) % (4 * length)
    dump = dump:sub(1, at - 1) .. string.char(dump:byte(at) ~ bits:byte()) .. dump:sub(at + 1)
  end
  return load(dump, "", "b", ENVIRONMENT)
end

--- Running the chunk must do nothing but make one function.
local function load_function(source)
  local chunk = load("return function" .. source:gsub("^function", ""), "=", "t", ENVIRONMENT)
  if not chunk then return nil end
  local thread = coroutine.create(chunk)
  debug.sethook(thread, function() error "it does more" end, "", 5)
  local _, made = coroutine.resume(thread)
  return type(made) == "function" and made
end

local mutate_source = common.mutator({
  "+ - * / // % ^ << >> & | ~ < <= == ~= and or", "min max floor abs sqrt fmod tointeger",
  "index thread_idx global_idx block_idx block_dim", "shared private", "f32 f64 i32 u8",
}, "[^\n\0]*\n", {
  "if $ < $ then return end", "if $ > $ then $ = $ end", "for q = $, $ do $[q] = $ end",
  "for q = $, 1, -2 do $ = $ + $[q] end", "while $ > 0 do $ = $ // 2 end", "gpu.barrier()",
  "$[$] = $", "$ = $[$ % #$ + 1]", "$ = $ and $ or $", "$, $ = f($, $)", "$ = nil", "$ = $ - 1",
  "if $ >= 1 and $ <= #$ then $[$] = 1 end", "gpu.atomic_add($, $, 1)", "if $ then break end",
})

local function mutate(input, seed)
  if seed % 4 > 1 then return mutate_source(input, seed) end
  return input .. (input:find "\0" and "" or "\0")
    .. string.pack("<I2B", seed >> 8 & 0xFFFF, 1 << (seed >> 2 & 7))
end

local function try_input(input)
  local source, changes = input:match "^([^\0]*)\0?(.*)"
  local made = load_function(source)
  if not made then return end
  local arguments = {}
  for position = 1, debug.getinfo(made, "u").nparams do
    local name = debug.getlocal(made, position)
    local array = arrays[common.DTYPES[(#name + position) % #common.DTYPES + 1]]
    if source:find(name .. "%b[]%[") then
      arguments[position] = array:reshape(6, 10):transpose()
    elseif source:find(name .. "[[.]") or source:find("#" .. name) then
      arguments[position] = array
    else
      arguments[position] = #name % 2 == 0 and 2.5 or 7
    end
  end
  local kernel = gpu.kernel(changes == "" and made or with_changes(made, changes),
    { float = #source % 2 == 0 and "f32" or nil })
  reset()
  for _, config in ipairs { {}, { shape = 70 }, { shape = { 4, 7 }, block = { 4, 2 } } } do
    if common.try(kernel.launch, kernel, config, table.unpack(arguments)) then
      common.try(kernel.source, kernel, "opencl", config, table.unpack(arguments))
      return
    end
  end
end

return try_input, mutate
