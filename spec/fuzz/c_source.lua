-- Compiles CUDA C or OpenCL C, prints each kernel in one of the dialects, and runs it checked.
local common = require "spec.fuzz.common"
local gpu = require "gpu"

local arrays, reset = common.arrays(...)
local CANDIDATES = { 37, true, { 1, 2 }, { 1, 2, 3 }, { 1, 2, 3, 4 } }
for _, dtype in ipairs(common.DTYPES) do CANDIDATES[#CANDIDATES + 1] = arrays[dtype] end

local CONFIGS = { { grid = 2, block = 40, shared = 64 }, { grid = { 1, 2 }, block = { 5, 3 } } }

--- The errors say how many arguments there must be, and which one is wrong.
local function launch(kernel, config)
  local arguments, choices = {}, {}
  while true do
    local succeeded, message = common.try(kernel.launch, kernel, config, table.unpack(arguments))
    if succeeded then return end
    local wrong = tonumber(message:match "^[^\n]-bad argument #(%d+) to kernel")
      or #arguments < 20 and message:find "' is missing$" and #arguments + 1
    if not wrong or choices[wrong] == #CANDIDATES then return end
    choices[wrong] = (choices[wrong] or 0) + 1
    arguments[wrong] = CANDIDATES[choices[wrong]]
  end
end

local mutate = common.mutator({
  "+ - * / % << >> & | ^ < <= == != && ||", "= += -= *= /= %= <<= >>= ^=", "++ --", "x y z",
  "int unsigned float double char short long bool size_t float4 int2", "if while", "break continue",
  "threadIdx blockIdx blockDim gridDim", "__shared__ static const volatile", "__global __local",
  "get_global_id get_local_id get_group_id get_local_size", "atomicAdd atomicMin atomicExch",
}, "[^;{}]*;", {
  "if ($ < $)", "for (int q = $; q < $; q++)", "for (int q = 0; q < 3; q++)", "while ($--)",
  "if ($) return;", "if ($) break;", "if ($ & 1) continue;", "__syncthreads();", "$[$] = $;",
  "$ += $[$ * 3 + 1];", "$ = $ ? $ : $;", "$ += $;", "$ = (char)$;", "switch ($) case 1: default:",
  "{ int t[4] = {0}; t[$] = 1; $ = t[$]; }", "$ = __shfl_down_sync(~0u, $, $);", "goto out;",
  "out:;", "((char *)$)[$] = 1;", "barrier(CLK_LOCAL_MEM_FENCE);", "atomicAdd($ + $, 1);",
})

local function try_source(source)
  if source:find "include%s*[<\"]/" then return end
  local compiled, module = common.try(gpu.module, source)
  if not compiled then return end
  for _, kernel in pairs(module) do
    common.try(kernel.source, kernel, #source % 2 == 0 and "cuda" or "opencl")
    reset()
    launch(kernel, CONFIGS[#source // 2 % 2 + 1])
  end
end

return try_source, mutate
