-- A sum with shared memory and atomics, and the race that a missing barrier makes.
-- Usage: reduction.lua [elements]
local gpu = require "gpu"

local n = tonumber(arg[1]) or (1 << 20)
local THREADS = 256

-- Each block halves its numbers until one is left, and adds that to the total.
local function sum(total, x, waits)
  local partial = gpu.shared("i64", THREADS)
  local thread, i = gpu.thread_idx(), gpu.index()
  partial[thread] = i <= #x and x[i] or 0
  local half = THREADS // 2
  while half > 0 do
    if waits then gpu.barrier() end
    if thread <= half then partial[thread] = partial[thread] + partial[thread + half] end
    half = half // 2
  end
  if thread == 1 then gpu.atomic_add(total, 1, partial[1]) end
end

local total = gpu.zeros(1, "i64")
gpu.kernel(sum):launch({ shape = n, block = THREADS }, total, gpu.range(1, n), true)
assert(total[1] == n * (n + 1) // 2)
print(("The sum of 1 to %d is %d."):format(n, total[1]))

-- Without the barrier the answer may still be right, by luck. The sanitizer does not rely on that.
gpu.use "cpu"
local watched, config = gpu.kernel(sum, { sanitize = true }), { shape = THREADS, block = THREADS }
watched:launch(config, total:to "cpu", gpu.range(1, THREADS), true)
local _, message =
  pcall(watched.launch, watched, config, total:to "cpu", gpu.range(1, THREADS), false)
assert(tostring(message):find "data race")
print(message)
