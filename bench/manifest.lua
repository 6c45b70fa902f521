-- The workloads: ordinary GPU-style kernels, tuned for no device.
--
-- Each is one launch of the kernel NAME, which kernels/NAME.cu, .cl and .lua all define.
-- An element of an output agrees with the reference when they are equal, both are NaN, or
--
--   |got - want| <= abs + rel * |want|
--
-- `outliers` is the share of elements that may disagree, where one rounding can flip a branch.

---@class bench.Argument
---@field dtype string
---@field value? number a scalar's
---@field count? integer an array's
---@field fill? fun(i: integer): number an array's elements; zeros without it
---@field output? boolean

---@class bench.Workload
---@field name string
---@field grid integer[] in blocks
---@field block integer[]
---@field args bench.Argument[]
---@field tolerance { abs?: number, rel?: number, outliers?: number } a missing field is 0

local K, M = 1 << 10, 1 << 20

--- 32 well-mixed bits that depend only on i and seed.
local function hash(i, seed)
  local bits = (i + (seed << 32)) * 0x9E3779B97F4A7C15
  bits = (bits ~ (bits >> 32)) * 0xD6E8FEB86659FD93
  return (bits ~ (bits >> 29)) >> 32
end

local function uniform(seed, low, high)
  return function(i) return low + (high - low) * (hash(i, seed) >> 8) / 0x1000000 end
end

local function below(seed, limit)
  return function(i) return hash(i, seed) % limit end
end

local function scalar(dtype, value) return { dtype = dtype, value = value } end
local function int(value) return scalar("i32", value) end
local function float(value) return scalar("f32", value) end
local function input(dtype, count, fill) return { dtype = dtype, count = count, fill = fill } end

local function output(dtype, count, fill)
  return { dtype = dtype, count = count, fill = fill, output = true }
end

local function floats(count, seed, low, high)
  return input("f32", count, uniform(seed, low, high))
end

local function blocks(threads, per_block) return (threads + per_block - 1) // per_block end

--- A workload of `threads` threads, or a few more, in blocks of 256.
local function line(name, threads, tolerance, args)
  local grid = { blocks(threads, 256) }
  return { name = name, grid = grid, block = { 256 }, args = args, tolerance = tolerance }
end

--- A workload with a thread for each point of a rectangle, in blocks of 16 x 16.
local function plane(name, width, height, tolerance, args)
  local grid = { blocks(width, 16), blocks(height, 16) }
  return { name = name, grid = grid, block = { 16, 16 }, args = args, tolerance = tolerance }
end

local function axpy(name, n, threads)
  return line(name, threads, { abs = 1e-6 }, {
    int(n), float(1.5), floats(n, 1, -1, 1), output("f32", n, uniform(2, -1, 1)),
  })
end

local function matmul(name, n)
  return plane(name, n, n, { abs = 1e-4, rel = 1e-5 }, {
    int(n), floats(n * n, 13, -1, 1), floats(n * n, 14, -1, 1), output("f32", n * n),
  })
end

local function transpose(rows, columns)
  local count = rows * columns
  return {
    name = "transpose",
    grid = { blocks(columns, 32), blocks(rows, 32) },
    block = { 32, 8 },
    args = { int(rows), int(columns), floats(count, 3, -1, 1), output("f32", count) },
    tolerance = {},
  }
end

local function polygon_dist(polygons, vertices)
  local count = polygons * polygons * vertices * vertices
  return line("polygon_dist", count, { rel = 2e-6 }, {
    int(polygons), int(vertices), floats(polygons * vertices * 2, 4, 0, 100), output("f32", count),
  })
end

local function kmeans_assign(n)
  return line("kmeans_assign", n, { outliers = 1e-4 }, {
    int(n), int(32), int(8), floats(n * 8, 5, 0, 1), floats(32 * 8, 6, 0, 1), output("i32", n),
  })
end

local function cos_sum(n)
  return line("cos_sum", n, { abs = 5e-5, rel = 1e-5 }, {
    int(n), int(64), floats(n, 7, 0, 1), output("f32", n),
  })
end

local function mandelbrot(pixels_per_unit)
  local width, height = 3 * pixels_per_unit, 2 * pixels_per_unit
  return plane("mandelbrot", width, height, { outliers = 0.01 }, {
    int(width), int(height), float(-2.125), float(-1), float(1 / pixels_per_unit), int(200),
    output("i32", width * height),
  })
end

-- The sums have thousands of terms, and reach several thousand.
local function nbody(n)
  return line("nbody", n, { abs = 0.02, rel = 2e-5 }, {
    int(n), float(0.01), floats(4 * n, 8, 0, 1), output("f32", 3 * n),
  })
end

local function black_scholes(n)
  return line("black_scholes", n, { abs = 2e-4, rel = 1e-5 }, {
    int(n), float(0.03), float(0.25),
    floats(n, 9, 20, 120), floats(n, 10, 40, 100), floats(n, 11, 0.25, 5),
    output("f32", n), output("f32", n),
  })
end

local function heat2d(width, height)
  local count = width * height
  return plane("heat2d", width, height, { abs = 1e-6 }, {
    int(width), int(height), float(0.2), floats(count, 12, 0, 1), output("f32", count),
  })
end

local function reduce(n)
  return line("reduce", n, { rel = 1e-5 }, {
    int(n), floats(n, 15, 0, 1), output("f32", blocks(n, 256)),
  })
end

local function histogram(n, block_count)
  local function byte(i) return (hash(i, 16) % 256 + hash(i, 17) % 256) // 2 end
  return line("histogram", 256 * block_count, {}, {
    int(n), input("u8", n, byte), output("u32", 256),
  })
end

local function monte_carlo(n)
  return line("monte_carlo", n, { outliers = 2e-4 }, {
    int(n), int(200), scalar("u32", 12345), output("i32", n),
  })
end

-- Most rows hold 0 to 15 entries; one in 32 holds 64 to 319.
local function spmv(rows)
  local row_start = { 0 }
  for row = 1, rows do
    local bits = hash(row, 20)
    local length = bits % 32 == 0 and 64 + (bits >> 8) % 256 or (bits >> 8) % 16
    row_start[row + 1] = row_start[row] + length
  end
  local entries = row_start[rows + 1]
  return line("spmv", rows, { abs = 2e-5, rel = 1e-5 }, {
    int(rows), input("i32", rows + 1, function(i) return row_start[i] end),
    input("i32", entries, below(21, rows)), floats(entries, 22, -1, 1), floats(rows, 23, -1, 1),
    output("f32", rows),
  })
end

local function blur(width, height)
  local count = width * height
  return plane("blur", width, height, {}, {
    int(width), int(height), input("u8", count, below(24, 256)), output("u8", count),
  })
end

local function scan(n)
  return line("scan", n, {}, { int(n), input("i32", n, below(25, 1000)), output("i32", n) })
end

local function binary_search(n, keys)
  local function key(i) return 8 * i + hash(i, 26) % 8 end
  return line("binary_search", n, {}, {
    int(n), int(keys), input("i32", keys, key), input("i32", n, below(27, 8 * keys + 16)),
    output("i32", n),
  })
end

local function rk4(n)
  return line("rk4", n, { abs = 1e-11 }, {
    int(n), int(100), scalar("f64", 0.01), input("f64", n, uniform(28, 0.1, 2)), output("f64", n),
  })
end

local function particles(n)
  return line("particles", n, { abs = 1e-6 }, {
    int(n), float(0.01), floats(8 * n, 29, -1, 1), output("f32", 8 * n),
  })
end

local function collatz(n)
  return line("collatz", n, {}, { int(n), scalar("u64", 1 << 33), output("i32", n) })
end

local function gelu(n)
  return line("gelu", n, { abs = 2e-6, rel = 2e-6 }, {
    scalar("u64", n), floats(n, 30, -4, 4), output("f32", n),
  })
end

local function median(n)
  return line("median", n, {}, { int(n), floats(n, 31, -1, 1), output("f32", n) })
end

local function fir(n)
  return line("fir", n, { abs = 1e-6 }, { int(n), floats(n + 14, 32, -1, 1), output("f32", n) })
end

--- `size` chooses between each full size and a small one, which leaves its last block partly idle.
---@param size fun(full: integer, small: integer): integer
---@return { title: string, [integer]: bench.Workload }[] groups
return function(size)
  return {
    {
      title = "Core workloads",
      axpy("axpy", size(8 * M, 5000), size(8 * M, 5000)),
      axpy("axpy_stride", size(8 * M, 5000), size(256 * K, 768)),
      transpose(size(2048, 70), size(2048, 100)),
      polygon_dist(size(300, 9), 6),
      kmeans_assign(size(250000, 700)),
      cos_sum(size(50000, 700)),
      mandelbrot(size(256, 30)),
      nbody(size(4 * K, 300)),
      black_scholes(size(1000000, 3000)),
      heat2d(size(4096, 70), size(2048, 50)),
      matmul("matmul_tiled", size(512, 40)),
      reduce(size(3000000, 3000)),
      histogram(size(4 * M, 9000), size(240, 3)),
      monte_carlo(size(64 * K, 700)),
      spmv(size(300000, 700)),
    },
    {
      title = "Other kinds of kernel",
      blur(size(1920, 70), size(1080, 50)),
      scan(size(M, 1000)),
      binary_search(size(500000, 1000), size(64 * K, 777)),
      rk4(size(20000, 300)),
      particles(size(500000, 700)),
      matmul("matmul_naive", size(384, 40)),
      collatz(size(50000, 700)),
      gelu(size(2 * M, 3000)),
      median(size(400000, 700)),
      fir(size(2 * M, 3000)),
    },
  }
end
