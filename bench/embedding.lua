-- What the module costs a host: the table in docs/embedding.md. `make bench-embedding` runs it.
local gpu = require "gpu"
local host = require "embedder"

gpu.use "cpu"

---@param count integer
---@param measure fun(): number
---@return number median, number most
local function repeated(count, measure)
  local results = {}
  for i = 1, count do results[i] = measure() end
  table.sort(results)
  return results[count // 2 + 1], results[count]
end

---@param action function
---@return fun(): number
local function timer(action)
  return function()
    local start = gpu.clock()
    action()
    return gpu.clock() - start
  end
end

---@param command string
---@return string
local function output_of(command)
  local pipe <close> = assert(io.popen(command))
  return pipe:read "a"
end

local function resident_kib()
  local status <close> = assert(io.open "/proc/self/status")
  return tonumber(status:read "a":match "VmRSS:%s*(%d+)")
end

local function show(what, format, ...) print(("%-64s" .. format):format(what, ...)) end

local count_up = gpu.kernel(function(a)
  local i = gpu.index()
  a[i] = a[i] + 1
end)

for _, stream in ipairs { false, gpu.stream() } do
  local config = { stream = stream or nil }
  local function play(frames)
    for frame = 1, frames do
      count_up:launch(config, gpu.zeros(100 + frame % 50, "f32"))
      if stream and frame % 16 == 0 then stream:synchronize() end
    end
    return resident_kib()
  end
  show("Each million frames of allocate, launch and drop" .. (stream and ", on a stream" or ""),
    "%d, %d, %d, %d KiB resident", play(1e6), play(1e6), play(1e6), play(1e6))
end

local game = os.getenv "LUA_GPU_BUILD" .. "/game %s --headless %s 2>&1"
local SWARM, PACED = "examples/game/swarm.lua", "--particles 1 --frames 60 --paced"
for _, run in ipairs {
  { "A frame of the example game, with 1 particle", SWARM, "--particles 1 --frames 100000" },
  { "The same at 60 frames a second, so with cold caches", SWARM, PACED },
  { "The same with the launch left out", "bench/idle_game.lua", PACED },
  { "A frame with 100,000 particles", SWARM, "--frames 5000" },
} do
  show(run[1], "%.1f us", repeated(5, function()
    return assert(tonumber(output_of(game:format(run[2], run[3])):match "([%d.]+) microseconds"))
  end))
end

local large, stream = gpu.zeros(1 << 22, "f32"), gpu.stream()
gpu.configure { native = "never" }
show("CPU time in the second that starts 10 ms after a launch", "%.3f ms", 1e3 * (function()
  count_up:launch({ stream = stream, timeout = 10 }, large)
  stream:synchronize()
  local sleeper <close> = assert(io.popen "sleep 0.01; echo; sleep 1")
  assert(sleeper:read "l")
  local start = os.clock()
  assert(sleeper:read "a")
  return os.clock() - start
end)())

for _, source in ipairs { "require 'gpu'", "" } do
  show(source == "" and "The same without the module" or "Open a state, require, close", "%.3f ms",
    1e3 * repeated(500, timer(function() host.in_new_state(source) end)))
end

local spin = gpu.kernel "function(a) while a[1] >= 0 do end end"
for _, native in ipairs { "never", "always" } do
  gpu.configure { native = native }
  local config = { shape = 1 << 16, timeout = 0.01 }
  local function run_away() assert(not pcall(spin.launch, spin, config, large)) end
  run_away()
  local median, most = repeated(100, timer(run_away))
  show(("From a timeout to its error, with native = %s"):format(native), "%.1f ms, at most %.1f",
    1e3 * (median - config.timeout), 1e3 * (most - config.timeout))
end
