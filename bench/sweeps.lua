-- What a sweep costs: the table in docs/sweeps.md. `make bench-sweeps` runs it, and ARGS may name
-- some of its parts: file, batch and ranks.
local gpu = require "gpu"
local shell = require "bench.shell"

gpu.use "cpu"

local DAMPINGS, STIFFNESSES, STEPS, STEP = 400, 250, 1000, 0.01
local SOLVES = 40000 -- for the ranks to share

local function show(what, format, ...) print(("%-52s" .. format):format(what, ...)) end

---@param action function
---@return number seconds, any result
local function timed(action)
  collectgarbage()
  local start = gpu.clock()
  local result = action()
  return gpu.clock() - start, result
end

local function final_position(c, k)
  local x, v, h = 1.0, 0.0, STEP
  for _ = 1, STEPS do
    local a1 = -k * x - c * v
    local v2 = v + h / 2 * a1
    local a2 = -k * (x + h / 2 * v) - c * v2
    local v3 = v + h / 2 * a2
    local a3 = -k * (x + h / 2 * v2) - c * v3
    local v4 = v + h * a3
    local a4 = -k * (x + h * v3) - c * v4
    x, v = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4), v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
  end
  return x
end

local function oscillators(dampings)
  return { damping = gpu.linspace(0, 1, dampings), stiffness = gpu.linspace(1, 4, STIFFNESSES) }
end

local function in_plain_lua(p) return { x = final_position(p.damping, p.stiffness) } end

local parts = {}

function parts.file()
  for _, count in ipairs { 10000, 100000, 1000000 } do
    local options = {
      params = { a = gpu.linspace(0, 1, count // 100), b = gpu.range(1, 100) },
      run = function(p) return { loss = p.a * p.b } end,
      output = os.tmpname(),
      progress = false,
    }
    local fresh = timed(function() assert(gpu.sweep(options).ran == count) end)
    local resumed = timed(function() assert(gpu.sweep(options).ran == 0) end)
    os.remove(options.output)
    show(("A point, among %d, with a file"):format(count), "%.1f us, and %.1f to resume",
      1e6 * fresh / count, 1e6 * resumed / count)
  end
end

function parts.batch()
  local options = {
    params = oscillators(DAMPINGS),
    batch = DAMPINGS * STIFFNESSES,
    run = function(p) return { x = gpu.map(final_position, p.damping, p.stiffness) } end,
    progress = false,
  }
  local first, rows = timed(function() return gpu.sweep(options) end)
  local ours = gpu.bench(function() gpu.sweep(options) end, { runs = 5 }).min
  show(("%d oscillators in a batch"):format(#rows), "%.0f ms, and %.0f the first time", 1e3 * ours,
    1e3 * first)

  local SAMPLED = 50
  local plain = SAMPLED * timed(function()
    for i = 1, #rows, SAMPLED do assert(in_plain_lua(rows[i]).x == rows[i].x) end
  end)
  show(("Plain Lua, from one point in %d"):format(SAMPLED), "%.0f ms: %.0f times as long",
    1e3 * plain, plain / ours)

  local python = shell.quote(os.getenv "NUMBA_PYTHON" or "python3")
  if not shell.succeeds(python .. " -c 'import numba'") then
    return show("Numba", "skipped: it is not in python3, or in the Python that NUMBA_PYTHON names")
  end
  local numba, sum = shell.output_of(("%s bench/sweeps.py %d %d %d %s"):format(python, DAMPINGS,
    STIFFNESSES, STEPS, STEP))
  assert(math.abs(gpu.array(rows:column "x"):sum() / sum - 1) < 1e-9)
  show("Numba's parallel loop", "%.0f ms: %.1f times as long", 1e3 * numba, numba / ours)
end

---@param solves integer at each point
local function compare_ranks(solves)
  local inside, whole = {}, {}
  for ranks = 1, 2 do
    local path = os.tmpname()
    local command = ("LUA_GPU_THREADS=1 mpirun --allow-run-as-root --oversubscribe -n %d %s " ..
      "bench/sweeps.lua as-rank %s %d"):format(ranks, shell.lua, shell.quote(path), solves)
    whole[ranks], inside[ranks] = timed(function() return math.max(shell.output_of(command)) end)
    os.remove(path)
  end
  show(("Two single-threaded ranks, at %.2f ms a point"):format(1e3 * inside[1] * solves / SOLVES),
    "%.2f times as fast as one, or %.2f with mpirun's start", inside[1] / inside[2],
    whole[1] / whole[2])
end

function parts.ranks()
  if not shell.succeeds "command -v mpirun" then
    return show("Ranks", "skipped: there is no mpirun")
  end
  compare_ranks(10)
  compare_ranks(1)
end

if arg[1] == "as-rank" then
  local solves = tonumber(arg[3])
  local function run(p)
    for _ = 2, solves do in_plain_lua(p) end
    return in_plain_lua(p)
  end
  local params = oscillators(SOLVES // STIFFNESSES // solves)
  print((timed(function()
    assert(gpu.sweep { params = params, run = run,
      output = arg[2] }.complete)
  end)))
  return
end
for _, name in ipairs(arg[1] and arg or { "file", "batch", "ranks" }) do
  assert(parts[name], "the parts are file, batch and ranks")()
end
