-- Inclusive prefix sums within each block of BLOCK threads, by doubling offsets.
local gpu = require "gpu"

local BLOCK = 256

local function scan(x, sums)
  local partial = gpu.shared("i32", BLOCK)
  local t, i = gpu.thread_idx(), gpu.global_idx()

  partial[t] = i <= #x and x[i] or 0
  gpu.barrier()
  local offset = 1
  while offset < BLOCK do
    local before = t > offset and partial[t - offset] or 0
    gpu.barrier()
    partial[t] = partial[t] + before
    gpu.barrier()
    offset = offset * 2
  end
  if i <= #x then
    sums[i] = partial[t]
  end
end

return scan, function(_, x, sums) return nil, x, sums end
