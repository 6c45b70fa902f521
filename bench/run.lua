local USAGE = [[
make bench ARGS="[OPTION...] [NAME...]"

Times the workloads beside PoCL, and checks each result against PoCL's. A NAME is a workload,
or `costs` for start-up, launches, threads, copies and memory. The default is everything.

  --device=NAME   the device to measure (default: cpu)
  --dialect=cu    give it the CUDA C sources (default: cl, as the peers get)
  --alone         time no peers
  --check         time nothing: check both dialects' results

Set INTEL_OPENCL_ICD to the .icd file of Intel's CPU runtime to add it as a peer.]]

local workloads = require "bench.workloads"

local function parse_arguments()
  ---@type table<string, any>
  local options = { device = "cpu", dialect = "cl", names = {} }
  for _, word in ipairs(arg) do
    local option, value = word:match "^%-%-(%a+)=?(.*)"
    if option == "device" or (option == "dialect" and (value == "cu" or value == "cl")) then
      options[option] = value
    elseif option == "alone" or option == "check" then
      options[option] = true
    elseif option then
      print(USAGE)
      os.exit(option == "help")
    else
      options.names[word == "costs" and word or workloads.find(word).name] = true
    end
  end
  return options
end

local options = parse_arguments()

local function is_chosen(name)
  return options.names[name] or not next(options.names)
end

local function quote(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

--- The lines that a shell command prints. If it fails, so does the benchmark.
local function output_of(command)
  local pipe, lines = assert(io.popen(command)), {}
  for line in pipe:lines() do
    lines[#lines + 1] = tonumber(line) or line
  end
  if not pipe:close() then
    io.stderr:write("failed: ", command, "\n")
    os.exit(1)
  end
  return table.unpack(lines)
end

-- Inputs and reference results are kept for as long as what they come from stays the same.
local cache = ("%s/bench/%s"):format(os.getenv "LUA_GPU_BUILD" or "build",
  output_of "cat bench/manifest.lua bench/kernels/*.cl | cksum | cut -d ' ' -f 1")
output_of("mkdir -p " .. quote(cache))

---@class bench.Runner
---@field title string
---@field variables string for the shell
---@field dialect string

---@return bench.Runner
local function opencl_peer(title, icd, variables)
  return {
    title = title,
    dialect = "cl",
    variables = ("LUA_GPU_DEVICE=opencl BENCH_AS_WRITTEN=1 OCL_ICD_VENDORS=%s %s"):format(
      quote(icd), variables),
  }
end

local function with(runner, variables)
  return { dialect = runner.dialect, variables = runner.variables .. " " .. variables }
end

-- Unless their workers are pinned, the peers can take twice as long.
local pocl = opencl_peer("PoCL", "pocl.icd", "POCL_AFFINITY=1 BENCH_IS_REFERENCE=1")
local intel_icd = os.getenv "INTEL_OPENCL_ICD"
local intel = intel_icd
  and opencl_peer("Intel", intel_icd, "SYCL_CPU_PLACES=cores SYCL_CPU_CU_AFFINITY=close")
local peers = (options.alone or options.check) and {} or { pocl, intel }

---@type bench.Runner
local ours = {
  title = "lua-gpu",
  dialect = options.dialect,
  variables = "LUA_GPU_DEVICE=" .. quote(options.device),
}

local function measure(runner, ...)
  return output_of(("BENCH_CACHE=%s %s %s bench/measure.lua %s"):format(
    quote(cache), runner.variables, os.getenv "LUA" or "lua5.4", table.concat({ ... }, " ")))
end

local function ensure_reference(name)
  if not os.execute(("ls %s/%s.reference*[0-9] >/dev/null 2>&1"):format(quote(cache), name)) then
    measure(pocl, "check", name, "cl")
  end
end

--- A label, our figure, and two cells for each peer.
local function print_row(label, figure, peer_cells)
  local cells = { ("%-34s%10s"):format(label, figure) }
  for _, peer in ipairs(peer_cells and peers or {}) do
    cells[#cells + 1] = ("%12s%9s"):format(peer_cells(peer))
  end
  print(table.concat(cells))
  io.stdout:flush()
end

local function print_heading(title)
  print()
  print_row(title, ours.title, function(peer) return peer.title, "ratio" end)
end

local function as_ratio(ratio)
  return ("%.2fx"):format(ratio)
end

--- Prints `seconds_for(runner)` for everyone, and returns by peer how many times faster we are.
local function compare_times(label, unit, seconds_for)
  local function figure(seconds) return ("%.2f"):format(seconds / unit) end
  local seconds, ratios = {}, {}
  for _, peer in ipairs(peers) do
    seconds[peer] = seconds_for(peer)
  end
  local our_seconds = seconds_for(ours)
  print_row(label, figure(our_seconds), function(peer)
    ratios[peer] = seconds[peer] / our_seconds
    return figure(seconds[peer]), as_ratio(ratios[peer])
  end)
  return ratios
end

local function print_summary(rows)
  print_row("geometric mean", "", function(peer)
    local sum = 0
    for _, ratios in ipairs(rows) do
      sum = sum + math.log(ratios[peer])
    end
    return "", as_ratio(math.exp(sum / #rows))
  end)
  print_row("worst", "", function(peer)
    local worst = math.huge
    for _, ratios in ipairs(rows) do
      worst = math.min(worst, ratios[peer])
    end
    return "", as_ratio(worst)
  end)
end

local function time_workloads(title, names)
  print_heading(title .. " (ms)")
  local rows = {}
  for i, name in ipairs(names) do
    rows[i] = compare_times(name, 1e-3, function(runner)
      if runner == ours then
        ensure_reference(name)
      end
      return measure(runner, "workload", name, runner.dialect)
    end)
  end
  if #peers > 0 then
    print_summary(rows)
  end
end

local function check_workloads(title, names)
  print("\n" .. title)
  for _, name in ipairs(names) do
    ensure_reference(name)
    for _, dialect in ipairs { "cu", "cl" } do
      print_row(name .. "." .. dialect, measure(ours, "check", name, dialect))
    end
  end
end

--- The same measurement from five fresh processes, least first.
local function measure_five(runner, ...)
  local results = {}
  for i = 1, 5 do
    results[i] = measure(runner, ...)
  end
  table.sort(results)
  return results
end

--- The median, with no cache of compiled kernels.
local function cold_start_seconds(runner)
  return measure_five(with(runner, "POCL_KERNEL_CACHE=0 LUA_GPU_CACHE=off"), "cold_start")[3]
end

--- The best: a virtual machine is many times slower on pages that no process has touched before.
local function copy_seconds(kind)
  return measure_five(ours, "copy", kind)[1]
end

local function measure_costs()
  print_heading "Costs"
  compare_times("require to first result (ms)", 1e-3, cold_start_seconds)
  local allocated
  compare_times("tiny launch and wait (us)", 1e-6, function(runner)
    local seconds, bytes = measure(runner, "tiny_launch")
    allocated = runner == ours and bytes or allocated
    return seconds
  end)
  print_row("  Lua bytes allocated by one", ("%.0f"):format(allocated))

  ensure_reference "nbody"
  local function nbody_seconds(threads)
    return measure(with(ours, "LUA_GPU_THREADS=" .. threads), "workload", "nbody", ours.dialect)
  end
  print_row("nbody, two threads against one", as_ratio(nbody_seconds(1) / nbody_seconds(2)))

  local memcpy_seconds = copy_seconds "memcpy"
  print_row("memcpy, 64 MB to new memory (ms)", ("%.2f"):format(1e3 * memcpy_seconds))
  for _, kind in ipairs { "frombytes", "tobytes", "clone" } do
    local ratio = copy_seconds(kind) / memcpy_seconds
    print_row(("  %s, in times memcpy's"):format(kind), as_ratio(ratio))
  end

  local function overhead(runner)
    return ("%.1f"):format(measure(runner, "memory_overhead") / 1e6)
  end
  print_row("memory beyond the arrays (MB)", overhead(ours), function(peer)
    return overhead(peer), ""
  end)
end

for _, runner in ipairs { ours, table.unpack(peers) } do
  print(("%-9s%s"):format(runner.title, measure(runner, "device")))
end
for _, group in ipairs(workloads.small_size()) do
  local names = {}
  for _, workload in ipairs(group) do
    names[#names + 1] = is_chosen(workload.name) and workload.name or nil
  end
  if #names > 0 then
    (options.check and check_workloads or time_workloads)(group.title, names)
  end
end
if is_chosen "costs" and not options.check then
  measure_costs()
end
