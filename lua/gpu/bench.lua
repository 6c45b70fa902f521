-- gpu.bench: how long a function takes, once everything that it needs has been compiled.

---@type gpu, gpu.Private
local gpu, private = ...
local expect = private.expect
local timing = private.import "timing"

local USUAL_SECONDS = 0.2
local FEWEST_RUNS, MOST_RUNS = 5, 100000

---@param result gpu.Timing
---@return string
local function to_text(result)
  return ("%s (median of %d; %s to %s)%s%s"):format(timing.text(result.median), result.runs,
    timing.text(result.min), timing.text(result.max),
    result.gbps and (", %.2f GB/s"):format(result.gbps) or "",
    result.gflops and (", %.2f GFLOP/s"):format(result.gflops) or "")
end

---Has the CPU's kernels compiled to machine code now, and not halfway through the timing.
---@param run function
local function warm_up(run)
  local succeeded, problem
  if gpu.configure().native == "auto" then
    gpu.configure { native = "always" }
    local _ <close> = setmetatable({}, {
      __close = function()
        if gpu.configure().native == "always" then gpu.configure { native = "auto" } end
      end,
    })
    succeeded, problem = pcall(run)
    if not succeeded then private.import "failure" (problem) end
  end
  -- There may be no compiler. Any other mistake will be met again.
  if not succeeded then run() end
end

---@param times number[]
---@param options table
---@return gpu.Timing
local function summarise(times, options)
  table.sort(times)
  local count, sum, squares = #times, 0, 0
  for _, time in ipairs(times) do sum = sum + time end
  for _, time in ipairs(times) do squares = squares + (time - sum / count) ^ 2 end
  local median = (times[(count + 1) // 2] + times[count // 2 + 1]) / 2
  return setmetatable({
    median = median,
    min = times[1],
    max = times[count],
    mean = sum / count,
    std = math.sqrt(squares / count),
    runs = count,
    gbps = options.bytes and options.bytes / median / 1e9,
    gflops = options.flops and options.flops / median / 1e9,
  }, { __tostring = to_text, __name = "gpu.timing" })
end

---@param action function
---@param given? gpu.BenchOptions
---@return gpu.Timing
return function(action, given)
  expect(type(action) == "function", "what gpu.bench times",
    "a function, such as function() kernel(x) end", action)
  local options = private.check_options(given, "bytes", "flops", "seconds", "runs", "setup")
  for _, name in ipairs { "bytes", "flops", "seconds" } do
    local value = options[name] or 0
    expect(type(value) == "number" and value >= 0 and value < math.huge, name,
      "a number that is not negative", value)
  end
  local runs, setup = options.runs, options.setup
  expect(runs == nil or type(runs) == "number" and runs >= 1 and runs % 1 == 0, "runs",
    "a positive integer", runs)
  expect(setup == nil or type(setup) == "function", "setup", "a function", setup)

  -- Holding on to expressions can change how they run, so it stops unless some would be lost.
  local stopwatch <close> = private.stopwatch()
  local runs_loose, had_loose, is_by_device = true, false, false
  local function run()
    if setup then setup() end
    stopwatch:start(runs_loose)
    timing.evaluate(action())
    local seconds
    seconds, is_by_device, had_loose = stopwatch:stop()
    return seconds
  end

  warm_up(run)
  runs_loose = had_loose
  local times = {}
  local deadline = gpu.clock() + (options.seconds or USUAL_SECONDS)
  repeat
    times[#times + 1] = run()
    local has_enough = #times == MOST_RUNS or #times >= FEWEST_RUNS and gpu.clock() >= deadline
  until #times == runs or (has_enough and not runs)

  local result = summarise(times, options)
  result.clock = is_by_device and "device" or "host"
  return result
end
