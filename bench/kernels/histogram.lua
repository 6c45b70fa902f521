-- Counts byte values: each block counts on its own, then adds its counts to bins.
local gpu = require "gpu"

local BINS = 256

local function histogram(data, bins)
  local counts = gpu.shared("u32", BINS)
  local t, threads = gpu.thread_idx(), gpu.block_dim()
  for b = t, BINS, threads do
    counts[b] = 0
  end
  gpu.barrier()

  for i = gpu.global_idx(), #data, gpu.grid_dim() * threads do
    gpu.atomic_add(counts, data[i] + 1, 1)
  end
  gpu.barrier()

  for b = t, BINS, threads do
    gpu.atomic_add(bins, b, counts[b])
  end
end

return histogram, function(_, data, bins) return nil, data, bins end
