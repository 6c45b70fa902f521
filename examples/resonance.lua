-- How far a driven, damped spring swings, over a grid of dampings and driving frequencies.
-- Usage: resonance.lua [points [results.csv [picture.png]]], perhaps under mpirun or srun.
local gpu = require "gpu"

local side = math.floor(math.sqrt(tonumber(arg[1]) or 1e4))
local STEP, STEPS = 0.1, 600

local function push(x, v, t, damping, frequency)
  return math.cos(frequency * t) - damping * v - x
end

-- Fourth-order Runge-Kutta, for long enough that only the steady swing is left.
local function amplitude(damping, frequency)
  local x, v, h = 0.0, 0.0, STEP
  for step = 0, STEPS - 1 do
    local t = step * h
    local a1 = push(x, v, t, damping, frequency)
    local v2 = v + h / 2 * a1
    local a2 = push(x + h / 2 * v, v2, t + h / 2, damping, frequency)
    local v3 = v + h / 2 * a2
    local a3 = push(x + h / 2 * v2, v3, t + h / 2, damping, frequency)
    local v4 = v + h * a3
    local a4 = push(x + h * v3, v4, t + h, damping, frequency)
    x, v = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4), v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
  end
  return math.sqrt(x * x + (v / frequency) ^ 2)
end

local rows = gpu.sweep {
  params = { damping = gpu.linspace(0.25, 1, side), frequency = gpu.linspace(0.4, 1.6, side) },
  batch = 4096,
  run = function(p) return { amplitude = gpu.map(amplitude, p.damping, p.frequency) } end,
  output = arg[2],
}

for _, row in ipairs(rows) do
  local exact = 1 / math.sqrt((1 - row.frequency ^ 2) ^ 2 + (row.damping * row.frequency) ^ 2)
  assert(math.abs(assert(row.amplitude, row.error) / exact - 1) < 0.01)
end
if rows.complete then
  gpu.imshow(rows, { title = "Resonance", file = arg[3] })
  local peak = rows:best("amplitude", "max")
  print(("The widest swing is %.2f, at a frequency of %.2f."):format(peak.amplitude,
    peak.frequency))
end
