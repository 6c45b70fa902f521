local USAGE = [[
make bench ARGS="arrays [OPTION...] [NAME...]"

Times array calls beside the faster of NumPy and numexpr, or beside CuPy on a CUDA device, and
checks each result. A NAME is a case of bench/arrays/cases.lua, with _ for a space, or a group:
`core`, `other`, `small`, or `tables`, whose peer is plain Lua. The default is `core` and `small`.
PYTHON names the Python to use.

  --sizes=A,B     elements (default: 8388608, and 1000 for `small` and `tables`)
  --dtypes=A,B    (default: f32)
  --device=NAME   (default: cpu)
  --seconds=S     spent on each timing (default: 0.3), after twice as long to warm up]]

local gpu = require "gpu"
local shell = require "bench.shell"
local groups = require "bench.arrays.cases"

---@type table<string, string>
local options = { dtypes = "f32", device = "cpu", seconds = "0.3" }
local chosen = {}
for _, word in ipairs(arg) do
  local option, value = word:match "^%-%-(%a+)=?(.*)"
  if not option then
    chosen[word:gsub("_", " ")] = true
  elseif options[option] or option == "sizes" then
    options[option] = value
  else
    print(USAGE)
    os.exit(option == "help")
  end
end
chosen = next(chosen) and chosen or { core = true, small = true }

local device, budget = gpu.use(options.device), assert(tonumber(options.seconds))
local python = shell.quote(os.getenv "PYTHON" or os.getenv "NUMBA_PYTHON" or "python3")
local has_cupy = device.backend == "cuda" and shell.succeeds(python .. " -c 'import cupy'")
local library = has_cupy and "cupy" or "numpy"
if not shell.succeeds(python .. " -c 'import numpy'") then
  print "The array benchmarks need NumPy, in python3 or in the Python that PYTHON names."
  return
end

local folder = shell.output_of "mktemp -d"
local _ <close> = setmetatable({}, {
  __close = function() shell.output_of("rm -rf " .. shell.quote(folder)) end,
})
shell.output_of("mkfifo " .. shell.quote(folder .. "/requests"))
local replies <close> = assert(io.popen(("%s bench/arrays/peer.py %s %s %s"):format(python,
  shell.quote(folder), library, budget)))
print(("Arrays on %s, beside %s"):format(device.name, assert(replies:read(), "the peer failed")))
local requests <close> = assert(io.open(folder .. "/requests", "w"))

local function ask(...)
  assert(requests:write(table.concat({ ... }, "\t"), "\n"):flush())
  return assert(replies:read(), "the peer failed")
end

local function make_inputs(size, dtype)
  local function noise(seed)
    local numbers = gpu.rand(size, { seed = seed })
    return (numbers * (dtype:find "f" and 1 or 100)):clone(dtype)
  end
  local x, side = noise(1), math.floor(math.sqrt(size))
  local m = x:slice { 1, side * side }:reshape(side, side):clone()
  local picks0 = (gpu.rand(size, { seed = 5 }) * size):clone "i64"
  local inputs = {
    x = x,
    y = noise(2),
    z = noise(3),
    out = x:clone(),
    m = m,
    row = m[1]:clone(),
    corner = m:slice({ 1, 512 }, { 1, 512 }):clone(),
    tall = x:slice { 1, size // 3 * 3 }:reshape(-1, 3):clone(),
    mask = gpu.rand(size, { seed = 4 }):lt(0.5):eval(),
    picks0 = picks0,
    picks = (picks0 + 1):eval(),
  }
  for name, array in pairs(inputs) do
    assert(array:save(("%s/%s.npy"):format(folder, name)))
    ask("load", name)
  end
  inputs.gpu = gpu
  return inputs
end

local function seconds_of(action, count)
  local start = gpu.clock()
  action(count)
  device:synchronize()
  return (gpu.clock() - start) / count
end

local function median_seconds(action, seconds)
  local count, times, total = math.floor(2e-4 / seconds_of(action, 1)) + 1, {}, 0
  while #times < 3 or total < seconds do
    times[#times + 1] = seconds_of(action, count)
    total = total + times[#times] * count
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

local function check(case, result)
  local expected <close> = assert(gpu.load(folder .. "/result.npy"))
  local shape = type(result) == "userdata" and result.shape or {}
  assert(table.concat(shape, " ") == table.concat(expected.shape, " ")
    and (case.unchecked or gpu.allclose(expected, result, { rtol = 1e-4, atol = 1e-6 })),
    case[1] .. ": the result differs from the peer's")
end

local function time_text(seconds)
  return seconds < 1e-3 and ("%.2f us"):format(1e6 * seconds) or ("%.2f ms"):format(1e3 * seconds)
end

local ROW = "%-20s %11s %11s %11s %-8s %7s"

---Results are left to the collector, as a user would leave them.
---@return number ratio
local function run_case(case, inputs)
  local function compile(source) return assert(load(source, case[1], "t", inputs)) end
  local compute, gives_array = compile("return " .. case[2]), false
  local first = seconds_of(function()
    local result = compute()
    gives_array = type(result) == "userdata" and (result --[[@as gpu.Array]]):eval() ~= nil
  end, 1)
  local action = compile(("for _ = 1, ... do local _ = (%s)%s end"):format(case[2],
    gives_array and ":eval()" or ""))
  median_seconds(action, 2 * budget)
  local ours = median_seconds(action, budget)
  local peer, theirs = ask("time", table.unpack(case, 3)):match "(%S+) (%S+)"
  check(case, case.is_position and compute() - 1 or compute())
  print(ROW:format(case[1], time_text(first), time_text(ours), time_text(tonumber(theirs)), peer,
    ("%.2fx"):format(theirs / ours)))
  return theirs / ours
end

local function run_cases(cases, size, dtype)
  print(("\n%d elements of %s"):format(size, dtype))
  print(ROW:format("", "first call", "median", "peer", "", "ratio"))
  local inputs, logarithms, least = make_inputs(size, dtype), 0, math.huge
  for _, case in ipairs(cases) do
    local ratio = run_case(case, inputs)
    logarithms, least = logarithms + math.log(ratio), math.min(least, ratio)
  end
  print(("geometric mean %.2fx, least %.2fx"):format(math.exp(logarithms / #cases), least))
end

for _, group in ipairs { "core", "other", "small" } do
  local cases = {}
  for _, case in ipairs(groups[group]) do
    cases[#cases + 1] = (chosen[group] or chosen[case[1]]) and case or nil
  end
  local sizes = options.sizes or group == "small" and "1000" or "8388608"
  for size in (#cases > 0 and sizes or ""):gmatch "[^,]+" do
    for dtype in options.dtypes:gmatch "[^,]+" do
      run_cases(cases, assert(math.tointeger(tonumber(size)), "a size is an integer"), dtype)
    end
  end
end

for size in (chosen.tables and (options.sizes or "1000") or ""):gmatch "[^,]+" do
  require "bench.arrays.tables" (assert(math.tointeger(tonumber(size)), "a size is an integer"),
    function(action) return median_seconds(action, budget) end)
end
