local USAGE = [[
make bench ARGS="arrays [OPTION...] [NAME...]"

Times array calls beside the faster of NumPy and numexpr, or beside CuPy on a CUDA device, and
checks each result. A NAME is a case of bench/arrays/cases.lua, with _ for a space; or a group of
them; or `every`; or `tables`, whose peer is plain Lua. The default is `core`. PYTHON names the
Python to use.

  --sizes=A,B/N   elements; /N takes only every Nth pair of a case and a dtype (default: 8388608)
  --dtypes=A,B    or `all` (default: f32)
  --show=WHAT     `cases`, `summary` or both (default: cases,summary)
  --tiers=A,B     on cpu: `interpreted`, `native`, or `auto` for the default settings
                  (default: interpreted,native)
  --device=NAME   (default: cpu)
  --seconds=S     spent on each timing (default: 0.1), after as long to warm up]]

local gpu = require "gpu"
local markdown = require "bench.gpu.markdown"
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
  show = "cases,summary",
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

local function median_seconds(action, seconds)
  local count, times, total = math.floor(1e-4 / seconds_of(action, 1)) + 1, {}, 0
  while #times < 3 or total < (seconds or budget) do
    times[#times + 1] = seconds_of(action, count)
    total = total + times[#times] * count
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

if chosen.tables then require "bench.arrays.tables" (list_of(options.sizes), median_seconds) end
if #cases == 0 then return end

local peer <close> = require "bench.arrays.peer" (device, budget)
if not peer then
  print "The array benchmarks need NumPy, in python3 or in the Python that PYTHON names."
  return
end

local function show(what, printer, cells)
  if options.show:find(what) then printer(cells) end
end

local function time_text(seconds)
  return seconds < 1e-3 and ("%.2f µs"):format(1e6 * seconds) or ("%.2f ms"):format(1e3 * seconds)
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
  peer.pause()
  local theirs = peer.time(case[3], case[4])
  local cells = { "`" .. case[2] .. "`", inputs.dtype, time_text(theirs), time_text(first) }
  local ratios = {}
  for i, tier in ipairs(tiers) do
    gpu.configure { native = NATIVE[tier] }
    assert(case.unchecked or peer.agrees(case[3], case.is_position and compute() - 1 or compute()),
      ("%s of %s, %s: the result differs from the peer's"):format(case[1], inputs.dtype, tier))
    median_seconds(action)
    local ours = median_seconds(action)
    -- As in peer.py, for a BLAS.
    if peer.pause() then ours = math.min(ours, median_seconds(action, 0.3)) end
    ratios[i] = theirs / ours
    cells[#cells + 1] = ("%s, %.2fx"):format(time_text(ours), ratios[i])
  end
  show("cases", markdown.row, cells)
  return ratios
end

---@return { name: string, ratios: number[] }[]
local function run_size(size, sample)
  show("cases", markdown.heading,
    { size .. " elements", "Type", "Peer", "First call", table.unpack(tiers) })
  local results = {}
  for turn, dtype in ipairs(dtypes) do
    local inputs = inputs_for(size, dtype, peer)
    for i, case in ipairs(cases) do
      if dtype:find(case.types or "") and (i + turn) % sample == 0 then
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
  return { size, tiers[tier], ("%.1f"):format(statistics.geometric_mean(table.unpack(ratios))),
    ("%d of %d"):format(low, #results), table.concat(worst, ", ") }
end

print(("Arrays on %s, beside %s"):format(device.name, peer.name))
local summary = {}
for size, sample in options.sizes:gmatch "(%d+)/?(%d*)" do
  local results = run_size(tonumber(size), tonumber(sample) or 1)
  for tier in ipairs(tiers) do summary[#summary + 1] = summary_row(size, tier, results) end
end
show("summary", markdown.heading,
  { "Elements", "Tier", "Geometric mean", "Below 0.5", "The least" })
for _, cells in ipairs(summary) do show("summary", markdown.row, cells) end
