-- lua bench/gpu/code.lua [--small] [NAME...]
--
-- Compares the machine code of our kernels with that of their source as written. It reads what the
-- `cuda` device left in the cache, so it sees just what a launch runs. It needs ptxas and nvdisasm.
local gpu = require "gpu"
local markdown = require "bench.gpu.markdown"
local shell = require "bench.shell"
local statistics = require "bench.statistics"
local workloads = require "bench.workloads"

local ENTRY_HEADER_BYTES = 48

local folder = shell.output_of "mktemp -d"
local _ <close> = setmetatable({}, {
  __close = function() shell.output_of("rm -rf " .. shell.quote(folder)) end,
})

---@class bench.Code
---@field registers integer
---@field spills integer loads and stores of a thread's local memory
---@field instructions integer

local architecture

--- Writes a cache entry's code to a file, and returns its path as a word for the shell.
local function extract_cubin(entry_path)
  local entry <close> = assert(io.open(entry_path, "rb"))
  local bytes = entry:read "a"
  local image = bytes:sub(select(2, ("z"):unpack(bytes, ENTRY_HEADER_BYTES + 1)))
  local target = image:sub(1, 4) ~= "\127ELF" and image:match "%.target%s+([%w_]+)"
  local file = assert(io.open(folder .. (target and "/k.ptx" or "/k.cubin"), "wb"))
  assert(file:write(target and image:match "[^\0]*" or image))
  assert(file:close())
  local stem = shell.quote(folder .. "/k")
  if target then
    shell.output_of(("ptxas -arch=%s -o %s.cubin %s.ptx"):format(target, stem, stem))
  end
  return stem .. ".cubin"
end

---@return bench.Code
local function examine(entry_path)
  local listing = table.concat({ shell.output_of("nvdisasm " .. extract_cubin(entry_path)) }, "\n")
  architecture = listing:match "%.target%s+sm_(%w+)" or listing:match "EF_CUDA_SM(%w+)"
  local registers = tonumber(listing:match "EIATTR_REGCOUNT.-%.word%s+(0x%x+)")
  local code = { registers = registers, spills = 0, instructions = 0 }
  for text in listing:gmatch "/%*%x+%*/%s+([@%u][^\n]*);" do
    code.instructions = code.instructions + (text:find "^NOP" and 0 or 1)
    code.spills = code.spills + ((text:find "%f[%w]STL" or text:find "%f[%w]LDL") and 1 or 0)
  end
  return code
end

local cache_count = 0

--- The code of the longest kernel that `action` builds.
---@return bench.Code
local function code_of(action)
  cache_count = cache_count + 1
  local cache = ("%s/%d"):format(folder, cache_count)
  gpu.configure { cache = cache }
  action()
  gpu.synchronize()
  local longest = { instructions = 0 }
  for _, path in ipairs { shell.output_of(("ls %s/*.luagpu"):format(shell.quote(cache))) } do
    local code = examine(path)
    longest = code.instructions > longest.instructions and code or longest
  end
  return longest
end

local FIELDS = { "registers", "spills", "instructions" }

--- `codes` starts with the source as written. Their ratios to it are added to `ratios`.
local function print_codes(name, codes, ratios)
  local cells = { name }
  for _, field in ipairs(FIELDS) do
    local numbers = {}
    for i, code in ipairs(codes) do
      numbers[i] = code[field]
      ratios[field] = ratios[field] or {}
      ratios[field][i] = ratios[field][i] or {}
      table.insert(ratios[field][i], code[field] / codes[1][field])
    end
    cells[#cells + 1] = table.concat(numbers, " / ")
  end
  markdown.row(cells)
end

local function print_means(ratios)
  local cells = { "Geometric mean" }
  for _, field in ipairs(FIELDS) do
    local means = {}
    for i, list in ipairs(ratios[field]) do
      means[i] = ("%.2f"):format(statistics.geometric_mean(table.unpack(list)))
    end
    cells[#cells + 1] = field == "spills" and "" or table.concat(means, " / ")
  end
  markdown.row(cells)
end

local function compare_workload(workload, ratios)
  local codes = {}
  workloads.each_cuda_form(workload, function(form, run) codes[form] = code_of(run) end)
  print_codes(workload.name, codes, ratios)
end

local ELEMENTWISE = [[
__global__ void k(float *out, const float *x, const float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = %s;
}]]

local REDUCTION = [[
__global__ void k(float *out, const float *x, const float *y, int n) {
  __shared__ float part[256];
  float a = x[0];
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
    float b = %s;
    a = %s;
  }
  part[threadIdx.x] = a;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) { float b = part[threadIdx.x + half]; part[threadIdx.x] = a = %s; }
  }
  if (threadIdx.x == 0) out[blockIdx.x] = a;
}]]

local function reduction(element, merged)
  return REDUCTION:format(element, merged, merged)
end

local ARRAY_CALLS = {
  { "2 * x + y", ELEMENTWISE:format "2 * x[i] + y[i]", function(x, y) (2 * x + y):eval() end },
  {
    "sin(x) * y + 1", ELEMENTWISE:format "sinf(x[i]) * y[i] + 1",
    function(x, y) (gpu.sin(x) * y + 1):eval() end,
  },
  { "x:sum()", reduction("x[i]", "a + b"), function(x) x:sum() end },
  { "x:max()", reduction("x[i]", "fmaxf(a, b)"), function(x) x:max() end },
  { "x:dot(y)", reduction("x[i] * y[i]", "a + b"), function(x, y) x:dot(y) end },
}

local function compare_array_calls()
  local count, ratios = 100000, {}
  local x, y, out = gpu.ones(count, "f32"), gpu.ones(count, "f32"), gpu.ones(count, "f32")
  markdown.heading { "Plain CUDA C / the array library", "Registers", "Spills", "Instructions" }
  for _, call in ipairs(ARRAY_CALLS) do
    local name, source, action = table.unpack(call)
    local config = { grid = 1, block = 256 }
    print_codes(("`%s`"):format(name), {
      code_of(function() gpu.kernel(source, { check = false }):launch(config, out, x, y, 256) end),
      code_of(function() action(x, y) end),
    }, ratios)
  end
end

if arg[1] == "--small" then table.remove(arg, 1) end -- as its sizes always are
assert(shell.succeeds "nvdisasm --version",
  "nvdisasm is not on PATH: the CUDA toolkit has it, and so has pip's nvidia-cuda-nvdisasm")
gpu.use "cuda"
local ratios, small = {}, workloads.small_size()
markdown.heading { "As written / checked / Lua", "Registers", "Spills", "Instructions" }
for _, workload in ipairs(workloads.named(arg, small)) do
  compare_workload(workload, ratios)
end
print_means(ratios)
if #arg == 0 then
  compare_array_calls()
end
print(("\nThe machine code is for sm_%s."):format(architecture))
