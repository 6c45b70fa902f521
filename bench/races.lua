-- Times sanitize beside Oclgrind's race detector, on the workloads at a reduced size.
local shell = require "bench.shell"

local ICD = os.getenv "OCLGRIND_ICD" or "/usr/lib/oclgrind/liboclgrind-rt-icd.so"

local groups = require "bench.manifest" (function(full, small) return math.min(full, 4 * small) end)

if arg[1] then
  local gpu, workloads = require "gpu", require "bench.workloads"
  local options = { extension = "cl", check = arg[1] == "cpu", sanitize = arg[1] == "cpu" }
  for _, workload in ipairs(groups[1]) do
    local _, launch = workloads.run(workload, options)
    local start = gpu.clock()
    launch()
    print(gpu.clock() - start)
  end
  return
end

if not shell.succeeds("test -f " .. shell.quote(ICD)) then
  print "\nsanitize is not timed: it needs Oclgrind, whose ICD library OCLGRIND_ICD may name"
  return
end

local function seconds_on(device)
  local command = "OCLGRIND_DATA_RACES=1 OCL_ICD_VENDORS=%s LUA_GPU_DEVICE=%s %s bench/races.lua %s"
  return { shell.output_of(command:format(shell.quote(ICD), device, shell.lua, device)) }
end

local ours, theirs, sum = seconds_on "cpu", seconds_on "opencl", 0
print(("\n%-24s%10s%10s%10s"):format("Looking for races, in ms", "sanitize", "oclgrind", "ratio"))
for i, workload in ipairs(groups[1]) do
  local ratio = theirs[i] / ours[i]
  sum = sum + math.log(ratio)
  print(("%-24s%10.2f%10.0f%9.0fx"):format(workload.name, 1e3 * ours[i], 1e3 * theirs[i], ratio))
end
print(("%-44s%9.0fx"):format("geometric mean", math.exp(sum / #ours)))
