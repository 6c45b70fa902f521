-- lua bench/measure.lua MEASUREMENT [ARGUMENT...]
--
-- Takes one measurement in a process of its own, on the default device, and prints its results
-- one to a line. bench/run.lua starts it.

---@param field string of /proc/self/status
local function memory_bytes(field)
  local status <close> = assert(io.open "/proc/self/status")
  return 1024 * status:read "a":match(field .. ":%s*(%d+)")
end

-- There is no wall clock before the module is loaded, but loading it waits for nothing.
local bytes_before_loading, started_loading = memory_bytes "VmRSS", os.clock()
local gpu = require "gpu"
local loading_seconds = os.clock() - started_loading

local statistics = require "bench.statistics"
local seconds_of, best_seconds = statistics.seconds_of, statistics.best_seconds

local AXPY = [[
__kernel void axpy(int n, float a, __global const float *x, __global float *y) {
  int i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + y[i];
}]]

local kernel_options = {}
if os.getenv "BENCH_UNCHECKED" then
  kernel_options.check = false
end

local function read_file(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

local function write_file(path, bytes)
  local file = assert(io.open(path .. ".part", "wb"))
  assert(file:write(bytes))
  assert(file:close())
  assert(os.rename(path .. ".part", path))
  return bytes
end

local function path_of(name, kind, position)
  return ("%s/%s.%s%d"):format(os.getenv "BENCH_CACHE", name, kind, position)
end

--- Inputs are slow to make in Lua, so they are kept in a folder.
local function kept_input(name, argument, position)
  local path = path_of(name, "input", position)
  return read_file(path) or write_file(path, require "bench.workloads".initial_bytes(argument))
end

local function check_outputs(workload, outputs)
  local reference = {}
  for position, bytes in pairs(outputs) do
    local path = path_of(workload.name, "reference", position)
    reference[position] = os.getenv "BENCH_IS_REFERENCE" and write_file(path, bytes)
      or assert(read_file(path), "there is no reference result")
  end
  assert(require "bench.workloads".compare(workload, outputs, reference))
end

--- Runs a full-size workload and checks it. Returns a function that launches it again.
local function run_workload(name, extension)
  local workloads = require "bench.workloads"
  local workload = workloads.find(name)
  local outputs, launch = workloads.run(workload, {
    extension = extension,
    check = kernel_options.check,
    initial_bytes = function(argument, position) return kept_input(name, argument, position) end,
  })
  check_outputs(workload, outputs)
  return launch
end

local measurements = {}

function measurements.device()
  return gpu.device().name
end

function measurements.check(name, extension)
  run_workload(name, extension)
  return "right"
end

function measurements.workload(name, extension)
  return best_seconds(run_workload(name, extension))
end

--- Runs BENCH_PROGRAM, which does a workload with loops of its own. Its arguments are the name, and
--- then DTYPE:VALUE, DTYPE:INPUT_FILE or DTYPE:INPUT_FILE:OUTPUT_FILE. It prints its best time.
function measurements.loops(name)
  local workload, words, outputs = require "bench.workloads".find(name), {}, {}
  for position, argument in ipairs(workload.args) do
    local parts = { argument.dtype, argument.value or path_of(name, "input", position) }
    if not argument.value then
      kept_input(name, argument, position)
    end
    outputs[position] = argument.output and path_of(name, "output", position)
    parts[3] = outputs[position]
    words[position] = "'" .. table.concat(parts, ":"):gsub("'", [['\'']]) .. "'"
  end
  local command = ("%s %s %s"):format(os.getenv "BENCH_PROGRAM", name, table.concat(words, " "))
  local pipe = assert(io.popen(command))
  local seconds = pipe:read "n"
  assert(pipe:close())
  for position, path in pairs(outputs) do
    outputs[position] = read_file(path)
    os.remove(path)
  end
  -- Lua's loops compute in doubles, so they lack the rounding errors of the reference.
  workload.tolerance.abs = 10 * (workload.tolerance.abs or 0)
  check_outputs(workload, outputs)
  return seconds
end

--- From source to first result, at a size whose launch takes next to no time.
function measurements.compile(name, extension)
  local workloads = require "bench.workloads"
  local workload = workloads.find(name, workloads.small_size())
  local options = { extension = extension, check = kernel_options.check }
  return (select(3, workloads.run(workload, options)))
end

local function lua_axpy(n, a, x, y)
  local i = gpu.index()
  if i <= n then
    y[i] = a * x[i] + y[i]
  end
end

local function axpy_in(extension)
  return gpu.kernel(extension == "lua" and lua_axpy or AXPY, kernel_options)
end

function measurements.cold_start(extension)
  return loading_seconds + seconds_of(function()
    local x, y = gpu.full(1024, 2, "f32"), gpu.ones(1024, "f32")
    axpy_in(extension):launch({ grid = 4, block = 256 }, 1024, 3, x, y)
    assert(y[1024] == 7)
  end)
end

--- Seconds for a launch with its wait, and the bytes that Lua allocates meanwhile.
function measurements.tiny_launch(extension)
  local batch, launches = 1000, 0
  local kernel, config = axpy_in(extension), { grid = 1, block = 32 }
  local x, y = gpu.ones(32, "f32"), gpu.zeros(32, "f32")
  local function launch_batch()
    for _ = 1, batch do
      kernel:launch(config, 32, 1, x, y)
      gpu.synchronize()
    end
    launches = launches + batch
  end
  local seconds = best_seconds(launch_batch) / batch
  collectgarbage "stop"
  launch_batch()
  local kilobytes = collectgarbage "count"
  launch_batch()
  local bytes = 1024 * (collectgarbage "count" - kilobytes) / batch
  assert(y[32] == math.min(launches, 1 << 24))
  return seconds, bytes
end

--- Every copy is kept until the end, so that each one fills new memory.
function measurements.copy(kind)
  local bytes = ("0123456789abcdef"):rep(4 << 20)
  local array = gpu.frombytes(bytes, "f32")
  local copy = ({
    memcpy = function() return bytes:sub(1, -2) end, -- Lua makes a string by malloc and memcpy
    frombytes = function() return gpu.frombytes(bytes, "f32") end,
    tobytes = function() return array:tobytes() end,
    clone = function() return array:clone() end,
  })[kind]
  local best, copies = math.huge, {}
  for i = 1, 3 do
    best = math.min(best, seconds_of(function()
      copies[i] = copy()
      gpu.synchronize()
    end))
  end
  assert(#copies[3] > 0)
  return best
end

--- Peak resident bytes, beyond the interpreter's and the arrays' own.
function measurements.memory_overhead(extension)
  local n = 8 << 20
  local x, y = gpu.full(n, 2, "f32"), gpu.ones(n, "f32")
  axpy_in(extension):launch({ grid = n // 256, block = 256 }, n, 3, x, y)
  assert(y[n] == 7)
  return memory_bytes "VmHWM" - bytes_before_loading - 2 * 4 * n
end

for _, result in ipairs { measurements[arg[1]](table.unpack(arg, 2)) } do
  print(result)
end
