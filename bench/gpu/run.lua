local USAGE = [[
make bench-gpu ARGS="[--small] [NAME...]"

Times the `cuda` device beside CuPy and Numba, checks each result, and prints tables for the docs.
GPU_PYTHON names the Python that has them (default: python3).

  --small   tiny sizes, which test this program and measure nothing
  NAME      of the workloads, only these]]

local gpu = require "gpu"
local markdown = require "bench.gpu.markdown"
local shell = require "bench.shell"
local statistics = require "bench.statistics"
local workloads = require "bench.workloads"

local is_small = arg[1] == "--small" and table.remove(arg, 1)
if arg[1] and arg[1]:find "^%-" then
  print(USAGE)
  os.exit(arg[1] == "--help")
end

-- An array of 256 MiB is several times any GPU's cache.
local COUNT = is_small and 4096 or 1 << 26
local CALLS = is_small and 2 or 20
local LAUNCHES = is_small and 10 or 1000
local PEERS = { "cupy", "numba" }

--- A batch of calls is queued and then awaited, so that the wait is spread over them.
local function seconds_for_each(action, calls)
  return statistics.best_seconds(function()
    for _ = 1, calls do
      action()
    end
    gpu.synchronize()
  end) / calls
end

local function assert_near(got, want)
  assert(math.abs(got - want) <= 1e-4 * math.abs(want), ("%s is not %s"):format(got, want))
end

--- Seconds by job. bench/gpu/peers.py does the same jobs.
local function time_jobs()
  local x, y = gpu.full(COUNT, 0.5, "f32"):eval(), gpu.full(COUNT, 2, "f32"):eval()
  local out, tiny = gpu.zeros(COUNT, "f32"), gpu.zeros(32, "f32")
  local axpy = gpu.kernel(function(to, a, from)
    local i = gpu.index()
    to[i] = a * from[i] + to[i]
  end, { float = "f32" })
  local few, seconds = gpu.ones(32, "f32"), {}
  local function time(name, calls, action, read, want)
    local result = action()
    assert_near(read and read(result) or result, want)
    seconds[name] = seconds_for_each(action, calls)
  end
  local function last() return out[COUNT] end
  time("copy", CALLS, function() out:assign(y) end, last, 2)
  time("axpy", CALLS, function() axpy(out, 3, x) end, last, 3.5)
  time("sum", CALLS, function() return x:sum() end, nil, COUNT / 2)
  time("max", CALLS, function() return x:max() end, nil, 0.5)
  time("dot", CALLS, function() return x:dot(y) end, nil, COUNT)
  time("fused", CALLS, function() out:assign(gpu.sin(x) * y + x * x + 1) end, last,
    math.sin(0.5) * 2 + 1.25)
  time("launch", LAUNCHES, function() axpy(tiny, 3, few) end, function() return tiny[32] end, 3)
  return seconds
end

--- Empty for a peer that does not run; it has said why.
local function time_peer(peer)
  local command = ("%s bench/gpu/peers.py %s %d %d %d"):format(
    shell.quote(os.getenv "GPU_PYTHON" or "python3"), peer, COUNT, CALLS, LAUNCHES)
  local pipe, seconds = assert(io.popen(command)), {}
  for name, time in pipe:read "a":gmatch "(%w+) (%S+)\n" do
    seconds[name] = tonumber(time)
  end
  if not pipe:close() then
    print(("%s did not finish. GPU_PYTHON names the Python that has it."):format(peer))
  end
  return seconds
end

local function cell(format, number)
  return number and format:format(number) or "–"
end

--- A job, its label, and how many arrays' worth of memory it reads and writes.
local STREAMS = {
  { "copy", "Copy", 2 }, { "axpy", "axpy", 3 },
  { "sum", "`x:sum()`", 1 }, { "max", "`x:max()`", 1 }, { "dot", "`x:dot(y)`", 2 },
}

local function print_bandwidths(ours, peers)
  local function rate(seconds, arrays) return seconds and 4e-9 * COUNT * arrays / seconds end
  markdown.heading { "GB/s", "lua-gpu", "Share of the copy's", "CuPy", "Numba" }
  for _, stream in ipairs(STREAMS) do
    local job, label, arrays = table.unpack(stream)
    markdown.row {
      tostring(label), cell("%.4g", rate(ours[job], arrays)),
      cell("%.0f%%", 100 * rate(ours[job], arrays) / rate(ours.copy, 2)),
      cell("%.4g", rate(peers.cupy[job], arrays)), cell("%.4g", rate(peers.numba[job], arrays)),
    }
  end
end

local function print_times(ours, peers)
  markdown.heading { "µs, and times lua-gpu's", "lua-gpu", "CuPy", "Numba" }
  for _, row in ipairs { { "launch", "A launch" }, { "fused", "`sin(x) * y + x * x + 1`" } } do
    local job = row[1]
    local cells = { row[2], cell("%.2f", 1e6 * ours[job]) }
    for _, peer in ipairs(PEERS) do
      local seconds = peers[peer][job]
      cells[#cells + 1] = seconds and ("%.2f (%.2fx)"):format(1e6 * seconds, seconds / ours[job])
        or cell()
    end
    markdown.row(cells)
  end
end

--- One that fails is left out, and is raised after the table.
local function print_workloads()
  markdown.heading { "Workload", "As written, µs", "Checked, times that", "Lua, times that" }
  local checked, lua, failures = {}, {}, {}
  for _, workload in ipairs(workloads.named(arg, is_small and workloads.small_size())) do
    local seconds, row = {}, #checked + 1
    local has_run, reason = pcall(workloads.each_cuda_form, workload, function(form, run)
      seconds[form] = seconds_for_each(run(), CALLS)
    end)
    if has_run then
      checked[row], lua[row] = seconds[2] / seconds[1], seconds[3] / seconds[1]
    else
      failures[#failures + 1] = ("%s: %s"):format(workload.name, reason)
    end
    markdown.row {
      workload.name, cell("%.1f", seconds[1] and 1e6 * seconds[1]), cell("%.2f", checked[row]),
      cell("%.2f", lua[row]),
    }
    collectgarbage()
  end
  markdown.row {
    "Geometric mean", "", cell("%.2f", statistics.geometric_mean(table.unpack(checked))),
    cell("%.2f", statistics.geometric_mean(table.unpack(lua))),
  }
  assert(#failures == 0, table.concat(failures, "\n"))
end

gpu.use "cuda"
print(("%s, with arrays of %d `f32`."):format(gpu.device().name, COUNT))
local ours, peers = time_jobs(), {}
for _, peer in ipairs(PEERS) do
  peers[peer] = time_peer(peer)
end
print_bandwidths(ours, peers)
print_times(ours, peers)
print_workloads()
