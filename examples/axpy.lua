-- y = a * x + y, six ways: from one thread to the whole device. Usage: axpy.lua [elements]
local gpu = require "gpu"

local n = tonumber(arg[1]) or (1 << 20)
local THREADS = 256

local in_chunks = gpu.kernel(function(y, a, x)
  local chunk = (#y - 1) // gpu.block_dim() + 1
  local last = gpu.thread_idx() * chunk
  for i = last - chunk + 1, math.min(last, #y) do y[i] = y[i] + a * x[i] end
end)

-- At each turn of the loop, neighbouring threads touch neighbouring elements.
local strided = gpu.kernel(function(y, a, x)
  for i = gpu.global_idx(), #y, gpu.grid_dim() * gpu.block_dim() do y[i] = y[i] + a * x[i] end
end)

local one_each = gpu.kernel(function(y, a, x)
  local i = gpu.index()
  y[i] = y[i] + a * x[i]
end)

local x, y = gpu.range(1, n, "f32"), gpu.zeros(n, "f32")
local blocks = 8 * gpu.device().compute_units
for _, step in ipairs {
  { "one thread", function() in_chunks:launch({ grid = 1, block = 1 }, y, 2, x) end },
  { "one block, in chunks",
    function() in_chunks:launch({ grid = 1, block = THREADS }, y, 2, x) end },
  { "one block, coalesced", function() strided:launch({ grid = 1, block = THREADS }, y, 2, x) end },
  { "many blocks", function() one_each(y, 2, x) end },
  { "grid-stride", function() strided:launch({ grid = blocks, block = THREADS }, y, 2, x) end },
  { "array expression", function() y:assign(2 * x + y) end },
} do
  local timing =
    gpu.bench(step[2], { bytes = 3 * x.nbytes, runs = 9, setup = function() y:assign(1) end })
  assert(y:eq(2 * x + 1):all() and y[n] == 2 * n + 1, step[1])
  print(("%-22s %7.2f GB/s"):format(step[1], timing.gbps))
end
