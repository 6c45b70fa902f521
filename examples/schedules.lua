-- A parallel `for` on the CPU, by schedule and by number of threads. Usage: schedules.lua [turns]
local gpu = require "gpu"

gpu.use "cpu"
local n = tonumber(arg[1]) or (1 << 20)

-- Each turn follows `hops` links, and so reads from anywhere in `data`. When the work is uneven,
-- the last turns take the longest: a static split leaves them all to one thread.
local follow = gpu.kernel(function(out, data, is_uneven)
  local i = gpu.index()
  local at = i % #data + 1
  for _ = 1, is_uneven and 32 * i // #out or 0 do at = data[at] end
  out[i] = data[at]
end)

local LINKS = 1000
local data, out = gpu.range(1, LINKS, "i32") % LINKS + 1, gpu.zeros(n, "i32")
local turn, counts = gpu.range(1, n), {}
for power = 0, math.log(gpu.configure().threads, 2) do counts[#counts + 1] = 1 << power end

local rows = gpu.sweep {
  params = { threads = counts, schedule = { "static", "dynamic" }, uneven = { false, true } },
  run = function(p)
    gpu.configure { threads = p.threads, schedule = p.schedule }
    local timing = gpu.bench(function() follow(out, data, p.uneven) end, { runs = 9 })
    local hops = p.uneven and 32 * turn // n or 0
    assert(out:eq((turn + hops + 1) % LINKS + 1):all())
    return { ms = 1e3 * timing.median }
  end,
}
print(rows)
assert(#rows.failures == 0)
