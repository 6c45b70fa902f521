-- Four kernels, each checked against plain Lua and timed beside it.
local gpu = require "gpu"

local function best_milliseconds(runs, action)
  local best = math.huge
  for _ = 1, runs do
    local start = gpu.clock()
    action()
    gpu.synchronize()
    best = math.min(best, gpu.clock() - start)
  end
  return 1000 * best
end

--- `in_lua` fills a table with what `launch` should leave in `array`. A share `outliers` of the
--- elements may differ.
local function compare(title, array, launch, in_lua, outliers)
  local expected = {}
  local lua_time = best_milliseconds(2, function() in_lua(expected) end)
  local kernel_time = best_milliseconds(5, launch)
  local result, wrong = array:totable(), 0
  for i = 1, #array do
    wrong = wrong + (result[i] == expected[i] and 0 or 1)
  end
  assert(wrong <= (outliers or 0) * #array, ("%s: %d elements are wrong"):format(title, wrong))
  print(("%-26s right %9.2f ms   plain Lua %7.1f ms %7.1fx"):format(
    title, kernel_time, lua_time, lua_time / kernel_time))
end

local function axpy()
  local kernel = gpu.kernel [[
    __global__ void axpy(float *out, float a, const float *x, const float *y) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      out[i] = a * x[i] + y[i];
    }]]
  local n = 1000000
  local x, y, out = gpu.range(1, n, "f32"), gpu.ones(n, "f32"), gpu.zeros(n, "f32")
  local x_table, y_table = x:totable(), y:totable()

  compare("axpy, 1,000,000 floats", out, function()
    kernel(out, 2.5, x, y) -- one thread for each element
  end, function(expected)
    for i = 1, n do
      expected[i] = 2.5 * x_table[i] + y_table[i]
    end
  end)
end

--- One function serves as the kernel's helper and as plain Lua.
local function collatz_steps(n)
  local steps = 0
  while n ~= 1 do
    n = n % 2 == 0 and n // 2 or 3 * n + 1
    steps = steps + 1
  end
  return steps
end

local function collatz()
  local lengths = gpu.zeros(30000, "i32")
  local kernel = gpu.kernel(function(out)
    local i = gpu.index()
    out[i] = collatz_steps(i)
  end)

  compare("Collatz, a Lua kernel", lengths, function()
    kernel(lengths)
  end, function(expected)
    for i = 1, #lengths do
      expected[i] = collatz_steps(i)
    end
  end)
end

local function transpose()
  local n, tile = 1024, 32
  local kernel = gpu.kernel([[
    __global__ void transpose(float *out, const float *in, int n) {
      __shared__ float tile[TILE][TILE + 1];
      int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;
      for (int y = threadIdx.y; y < TILE; y += blockDim.y)
        tile[y][x] = in[(top + y) * n + left + x];
      __syncthreads();
      for (int y = threadIdx.y; y < TILE; y += blockDim.y)
        out[(left + y) * n + top + x] = tile[x][y];
    }]], { defines = { TILE = tile } })
  local matrix, out = gpu.range(1, n * n, "f32"), gpu.zeros(n * n, "f32")
  local matrix_table = matrix:totable()

  compare("transpose, 1024 x 1024", out, function()
    kernel:launch({ grid = { n // tile, n // tile }, block = { tile, 8 } }, out, matrix, n)
  end, function(expected)
    for row = 0, n - 1 do
      for column = 0, n - 1 do
        expected[row * n + column + 1] = matrix_table[column * n + row + 1]
      end
    end
  end)
end

local function draw(steps, limit)
  local shades = " .,:;-=+*#%@"
  local rows = steps:slice({ 8, -1, 16 }, { 4, -1, 8 }):totable()
  for _, row in ipairs(rows) do
    for column, count in ipairs(row) do
      local shade = 1 + math.floor((#shades - 1) * math.log(count, limit) ^ 2)
      row[column] = shades:sub(shade, shade)
    end
    print(table.concat(row))
  end
end

local function escape_steps(re, im, limit)
  local x, y, step = 0.0, 0.0, 0
  while step < limit and x * x + y * y <= 4 do
    x, y, step = x * x - y * y + re, 2 * x * y + im, step + 1
  end
  return step
end

local function mandelbrot()
  -- OpenCL C runs on every device too.
  local kernel = gpu.kernel [[
    __kernel void mandelbrot(__global int *steps, int width, int limit) {
      int column = get_global_id(0), row = get_global_id(1), step = 0;
      float re = (column - 440) / 200.0f, im = (row - 199) / 170.0f, x = 0, y = 0;
      for (; step < limit && x * x + y * y <= 4; step++) {
        float next_x = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next_x;
      }
      steps[row * width + column] = step;
    }]]
  local width, height, limit = 608, 400, 100
  local steps = gpu.zeros({ height, width }, "i32")

  -- Lua computes in double precision, so a few points on the set's edge escape at other steps.
  compare("Mandelbrot, 608 x 400", steps:reshape(height * width), function()
    kernel:launch({ shape = steps.shape }, steps, width, limit)
  end, function(expected)
    for i = 0, height * width - 1 do
      expected[i + 1] = escape_steps((i % width - 440) / 200, (i // width - 199) / 170, limit)
    end
  end, 0.002)
  draw(steps, limit)
end

print(("Device: %s\n"):format(gpu.device().name))
collatz()
axpy()
transpose()
mandelbrot()
