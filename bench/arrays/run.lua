local USAGE = [[
make bench ARGS="arrays [OPTION...] [NAME...]"

Times array calls beside the faster of NumPy and numexpr, or beside CuPy on a CUDA device, and
checks each result. A NAME is a case of bench/arrays/cases.lua, with _ for a space; or a group of
them; or `every`; or `tables`, whose peer is plain Lua. The default is `core`. PYTHON names the
Python to use.

  --sizes=A,B     elements (default: 8388608)
  --dtypes=A,B    or `all` (default: f32)
  --sample=N      takes only every Nth pair of a case and a dtype (default: 1)
  --tiers=A,B     on cpu: `interpreted`, `native`, or `auto` for the default settings
                  (default: interpreted,native)
  --device=NAME   (default: cpu)
  --seconds=S     spent on each timing (default: 0.1), after as long to warm up]]

local gpu = require "gpu"
local statistics = require "bench.statistics"
local groups = require "bench.arrays.cases"
local inputs_for = require "bench.arrays.inputs"

local GROUPS = { "core", "elementwise", "reductions", "algorithms", "copies", "making" }
local NATIVE = { interpreted = "never", native = "always", auto = "auto" }
local FLOOR, WORST_SHOWN = 0.5, 3

---@type table<string, string>
local options = {
  sizes = "8388608",
  dtypes = "f32",
  sample = "1",
  tiers = "interpreted,native",
  device = "cpu",
  seconds = "0.1",
}
local chosen = {}
for _, word in ipairs(arg) do
  local option, value = word:match "^%-%-(%a+)=?(.*)"
  if not option then
    chosen[word:gsub("_", " ")] = true
  elseif options[option] then
    options[option] = value
  else
    print(USAGE)
    os.exit(option == "help")
  end
end
chosen = next(chosen) and chosen or { core = true }

local function list_of(text)
  local list = {}
  for item in text:gmatch "[^,]+" do list[#list + 1] = math.tointeger(tonumber(item)) or item end
  return list
end

local device, budget = gpu.use(options.device), assert(tonumber(options.seconds))
local tiers = list_of(device.backend == "cpu" and options.tiers or "auto")
local dtypes = list_of(options.dtypes == "all" and "bool,i8,u8,i16,u16,i32,u32,i64,u64,f32,f64"
  or options.dtypes)
local cases = {}
for _, group in ipairs(GROUPS) do
  for _, case in ipairs(groups[group]) do
    cases[#cases + 1] = (chosen.every or chosen[group] or chosen[case[1]]) and case or nil
  end
end

local function seconds_of(action, count)
  return statistics.seconds_of(function()
    action(count)
    device:synchronize()
  end) / count
end

local function median_seconds(action)
  local count, times, total = math.floor(1e-4 / seconds_of(action, 1)) + 1, {}, 0
  while #times < 3 or total < budget do
    times[#times + 1] = seconds_of(action, count)
    total = total + times[#times] * count
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

for _, size in ipairs(chosen.tables and list_of(options.sizes) or {}) do
  require "bench.arrays.tables" (size, median_seconds)
end
if #cases == 0 then return end

local peer <close> = require "bench.arrays.peer" (device, budget)
if not peer then
  print "The array benchmarks need NumPy, in python3 or in the Python that PYTHON names."
  return
end

local function print_row(name, dtype, ...)
  print(("%-20s %-5s" .. (" %12s"):rep(select("#", ...))):format(name, dtype, ...))
end

local function time_text(seconds)
  return seconds < 1e-3 and ("%.2f us"):format(1e6 * seconds) or ("%.2f ms"):format(1e3 * seconds)
end

--- The names that code reads are made before it is timed.
local function make_inputs_of(code, inputs)
  for name in code:gmatch "%f[%w.:][%a_]%w*" do local _ = inputs[name] end
end

---Results are left to the collector, as a user would leave them.
---@return number[] ratios for each tier
local function run_case(case, inputs)
  local function compile(source) return assert(load(source, case[1], "t", inputs)) end
  gpu.configure { native = "never" }
  make_inputs_of(case[2] .. " " .. case[3], inputs)
  local compute, gives_array = compile("return " .. case[2]), false
  local first = seconds_of(function()
    local result = compute()
    gives_array = type(result) == "userdata" and (result --[[@as gpu.Array]]):eval() ~= nil
  end, 1)
  local action = compile(("for _ = 1, ... do local _ = (%s)%s end"):format(case[2],
    gives_array and ":eval()" or ""))
  local theirs = peer.time(case[3], case[4])
  local cells, ratios = { time_text(theirs), time_text(first) }, {}
  for i, tier in ipairs(tiers) do
    gpu.configure { native = NATIVE[tier] }
    assert(case.unchecked or peer.agrees(case[3], case.is_position and compute() - 1 or compute()),
      ("%s of %s, %s: the result differs from the peer's"):format(case[1], inputs.dtype, tier))
    median_seconds(action)
    local ours = median_seconds(action)
    ratios[i] = theirs / ours
    cells[#cells + 1] = ("%s %6.2fx"):format(time_text(ours), ratios[i])
  end
  print_row(case[1], inputs.dtype, table.unpack(cells))
  return ratios
end

---@return { name: string, ratios: number[] }[]
local function run_size(size)
  print(("\n%d elements"):format(size))
  print_row("", "", "peer", "first call", table.unpack(tiers))
  local results = {}
  for turn, dtype in ipairs(dtypes) do
    local inputs = inputs_for(size, dtype, peer)
    for i, case in ipairs(cases) do
      if dtype:find(case.types or "") and (i + turn) % tonumber(options.sample) == 0 then
        results[#results + 1] = { name = case[1] .. " " .. dtype, ratios = run_case(case, inputs) }
      end
    end
  end
  return results
end

local function summary_row(size, tier, results)
  table.sort(results, function(a, b) return a.ratios[tier] < b.ratios[tier] end)
  local ratios, low, worst = {}, 0, {}
  for i, result in ipairs(results) do
    ratios[i] = result.ratios[tier]
    low = low + (ratios[i] < FLOOR and 1 or 0)
    worst[i] = i <= WORST_SHOWN and ("%s %.2f"):format(result.name, ratios[i]) or nil
  end
  return ("| %d | %s | %.1f | %d of %d | %s |"):format(size, tiers[tier],
    statistics.geometric_mean(table.unpack(ratios)), low, #results, table.concat(worst, ", "))
end

print(("Arrays on %s, beside %s"):format(device.name, peer.name))
local summary = { "\n| Elements | Tier | Geometric mean | Below 0.5 | The least |",
  "|---|---|---|---|---|" }
for _, size in ipairs(list_of(options.sizes)) do
  local results = run_size(size)
  for tier in ipairs(tiers) do summary[#summary + 1] = summary_row(size, tier, results) end
end
print(table.concat(summary, "\n"))
