-- Who is timed: each column is a way to run a workload, in a process of its own.
local shell = require "bench.shell"

---@class bench.Column
---@field name string
---@field variables string for the shell
---@field dialect? string the extension of the source that it compiles; with none it runs `program`
---@field program? string see `loops` in measure.lua
---@field probe? string a command that fails if the column cannot be measured
---@field needs? string what is missing then
---@field is_peer? boolean
---@field base? string the column that its times are divided by; "native" by default

local function opencl_peer(name, icd, variables, needs)
  -- A cached binary may have been built under a driver's other settings.
  variables = ("LUA_GPU_DEVICE=opencl LUA_GPU_CACHE=off BENCH_UNCHECKED=1 OCL_ICD_VENDORS=%s %s")
    :format(shell.quote(icd), variables)
  local probe = ("%s %s bench/measure.lua device"):format(variables, shell.lua)
  return {
    name = name,
    dialect = "cl",
    variables = variables,
    is_peer = true,
    probe = probe,
    needs = needs,
  }
end

local function loops(name, program, more)
  more.name, more.variables = name, "BENCH_PROGRAM=" .. shell.quote(program)
  return more
end

---@param options { device: string, dialect: string }
---@return bench.Column[]
return function(options)
  local function ours(name, dialect, variables, base)
    variables = ("LUA_GPU_DEVICE=%s %s"):format(shell.quote(options.device), variables)
    return { name = name, dialect = dialect, variables = variables, base = base }
  end
  local python = shell.quote(os.getenv "NUMBA_PYTHON" or "python3")
  return {
    ours("native", options.dialect, "LUA_GPU_NATIVE=always"),
    ours("interpreter", options.dialect, "LUA_GPU_NATIVE=never"),
    ours("unchecked", options.dialect, "LUA_GPU_NATIVE=always BENCH_UNCHECKED=1"),
    ours("lua", "lua", "LUA_GPU_NATIVE=always"),
    ours("lua-interpreter", "lua", "LUA_GPU_NATIVE=never", "interpreter"),
    -- Unless their workers are pinned, the OpenCL peers can take twice as long.
    opencl_peer("pocl", "pocl.icd", "POCL_AFFINITY=1 BENCH_IS_REFERENCE=1", "PoCL"),
    opencl_peer("intel", os.getenv "INTEL_OPENCL_ICD" or "/none.icd",
      "SYCL_CPU_PLACES=cores SYCL_CPU_CU_AFFINITY=close",
      "INTEL_OPENCL_ICD, the .icd file of Intel's CPU runtime"),
    loops("numba", python .. " bench/loops/run.py", {
      is_peer = true,
      probe = python .. " -c 'import numba'",
      needs = "Numba, in python3 or in the Python that NUMBA_PYTHON names",
    }),
    loops("luajit", "luajit bench/loops/run.lua", {
      base = "lua", probe = "luajit -v", needs = "luajit",
    }),
    loops("plain", shell.lua .. " bench/loops/run.lua", { base = "lua" }),
  }
end
