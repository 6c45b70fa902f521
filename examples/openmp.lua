-- A nested OpenMP loop becomes a kernel, whose block is then tuned. Usage: openmp.lua [cells]
--
--   #pragma omp parallel for collapse(2)
--   for (int y = 0; y < height; y++)
--     for (int x = 0; x < width; x++)
--       out[y * width + x] = multiply(a[y * width + x], twist[x]);
local gpu = require "gpu"

local side = math.floor(math.sqrt(tonumber(arg[1]) or 1e6))

-- The body stays as it was. The loops' counters come from the thread's place in the grid.
local source = [[
  __device__ float2 multiply(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
  }
  __global__ void rotate(float2 *out, const float2 *a, const float2 *twist, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * width + x] = multiply(a[y * width + x], twist[x]);
  }]]

local a = gpu.rand({ side, side, 2 }, { seed = 1, dtype = "f32" })
local twist = gpu.rand({ side, 2 }, { seed = 2, dtype = "f32" })
local out = gpu.zeros(a.shape, "f32")
local rotate, trials = gpu.tune {
  kernel = source,
  args = { out, a, twist, side },
  shape = { side, side },
  block = { { 256, 1 }, { 32, 8 }, { 1, 256 } },
}
print(trials)

rotate(out, a, twist, side)
local function part(array, which) return array:transpose()[which]:transpose() end
local real = part(a, 1) * part(twist, 1) - part(a, 2) * part(twist, 2)
local imaginary = part(a, 1) * part(twist, 2) + part(a, 2) * part(twist, 1)
assert(gpu.max(gpu.abs(part(out, 1) - real), gpu.abs(part(out, 2) - imaginary)):max() < 1e-6)
print(rotate)
