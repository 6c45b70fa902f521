-- Tree sum within each block of BLOCK threads; writes one partial sum per block.
local gpu = require "gpu"

local BLOCK = 256

local function reduce(x, partial)
  local sums = gpu.shared("f32", BLOCK)
  local t, i = gpu.thread_idx(), gpu.global_idx()

  sums[t] = i <= #x and x[i] or 0
  gpu.barrier()
  local span = gpu.block_dim() // 2
  while span > 0 do
    if t <= span then
      sums[t] = sums[t] + sums[t + span]
    end
    gpu.barrier()
    span = span // 2
  end
  if t == 1 then
    partial[gpu.block_idx()] = sums[1]
  end
end

return reduce, function(_, x, partial) return nil, x, partial end
