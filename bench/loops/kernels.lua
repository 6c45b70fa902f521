-- The workloads as loops on one core, in the Lua that both 5.4 and LuaJIT read. Each takes its C
-- kernel's arguments, as flat arrays that count from 1.
local abs, cos, exp, floor, log = math.abs, math.cos, math.exp, math.floor, math.log
local max, min, sqrt = math.max, math.min, math.sqrt

local kernels = {}
local BLOCK = 256

--- Compiles the source that suits this Lua's operators.
local function either(for_lua, for_luajit)
  return assert(load(for_lua) or load(for_luajit))()
end

function kernels.axpy(n, a, x, y)
  for i = 1, n do
    y[i] = a * x[i] + y[i]
  end
end

kernels.axpy_stride = kernels.axpy

function kernels.transpose(rows, cols, src, dst)
  for row = 1, rows do
    for col = 1, cols do
      dst[(col - 1) * rows + row] = src[(row - 1) * cols + col]
    end
  end
end

function kernels.polygon_dist(polys, verts, xy, dist)
  local i = 0
  for p = 0, polys - 1 do
    for q = 0, polys - 1 do
      for a = p * verts + 1, (p + 1) * verts do
        for b = q * verts + 1, (q + 1) * verts do
          local dx, dy = xy[2 * a - 1] - xy[2 * b - 1], xy[2 * a] - xy[2 * b]
          i = i + 1
          dist[i] = sqrt(dx * dx + dy * dy)
        end
      end
    end
  end
end

function kernels.kmeans_assign(n, k, dim, points, centres, label)
  for i = 0, n - 1 do
    local nearest, least = 0, math.huge
    for c = 0, k - 1 do
      local sum, point, centre = 0, i * dim, c * dim
      for d = 1, dim do
        local diff = points[point + d] - centres[centre + d]
        sum = sum + diff * diff
      end
      if sum < least then
        nearest, least = c, sum
      end
    end
    label[i + 1] = nearest
  end
end

function kernels.cos_sum(n, terms, x, out)
  for i = 1, n do
    local d, sum = x[i], 0
    for j = 1, terms do
      sum = sum + cos(5 * j * d)
    end
    out[i] = sum
  end
end

function kernels.mandelbrot(width, height, left, top, pitch, limit, count)
  for row = 0, height - 1 do
    for col = 0, width - 1 do
      local cr, ci = left + col * pitch, top + row * pitch
      local zr, zi, steps = 0, 0, 0
      while steps < limit and zr * zr + zi * zi <= 4 do
        zr, zi, steps = zr * zr - zi * zi + cr, 2 * zr * zi + ci, steps + 1
      end
      count[row * width + col + 1] = steps
    end
  end
end

function kernels.nbody(n, soften, body, accel)
  for i = 1, n do
    local x, y, z = body[4 * i - 3], body[4 * i - 2], body[4 * i - 1]
    local ax, ay, az = 0, 0, 0
    for j = 1, 4 * n, 4 do
      local dx, dy, dz = body[j] - x, body[j + 1] - y, body[j + 2] - z
      local inv = 1 / sqrt(dx * dx + dy * dy + dz * dz + soften)
      local pull = body[j + 3] * inv * inv * inv
      ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
    end
    accel[3 * i - 2], accel[3 * i - 1], accel[3 * i] = ax, ay, az
  end
end

local function normal_cdf(x)
  local t = 1 / (1 + 0.2316419 * abs(x))
  local poly = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937
    + t * (-1.821255978 + t * 1.330274429))))
  local tail = 0.39894228 * exp(-0.5 * x * x) * poly
  return x > 0 and 1 - tail or tail
end

function kernels.black_scholes(n, rate, vol, spot, strike, years, call, put)
  for i = 1, n do
    local s, k, t = spot[i], strike[i], years[i]
    local spread = vol * sqrt(t)
    local d1 = (log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
    local n1, n2 = normal_cdf(d1), normal_cdf(d1 - spread)
    local present = k * exp(-rate * t)
    call[i], put[i] = s * n1 - present * n2, present * (1 - n2) - s * (1 - n1)
  end
end

function kernels.heat2d(width, height, alpha, src, dst)
  for y = 1, height do
    for x = 1, width do
      local i = (y - 1) * width + x
      local here = src[i]
      local west, east = x > 1 and src[i - 1] or here, x < width and src[i + 1] or here
      local north, south = y > 1 and src[i - width] or here, y < height and src[i + width] or here
      dst[i] = here + alpha * (west + east + north + south - 4 * here)
    end
  end
end

function kernels.matmul_naive(n, a, b, c)
  for row = 0, n * n - 1, n do
    for col = 1, n do
      local sum = 0
      for k = 1, n do
        sum = sum + a[row + k] * b[(k - 1) * n + col]
      end
      c[row + col] = sum
    end
  end
end

kernels.matmul_tiled = kernels.matmul_naive

function kernels.reduce(n, x, partial)
  for block = 1, math.ceil(n / BLOCK) do
    local sum = 0
    for i = (block - 1) * BLOCK + 1, min(block * BLOCK, n) do
      sum = sum + x[i]
    end
    partial[block] = sum
  end
end

function kernels.histogram(n, data, bins)
  for i = 1, n do
    local bin = data[i] + 1
    bins[bin] = bins[bin] + 1
  end
end

local next_uniform = either([[
return function(s)
  s = (s ~ s << 13) & 0xFFFFFFFF
  s = s ~ s >> 17
  s = (s ~ s << 5) & 0xFFFFFFFF
  return s, (s >> 8) / 16777216
end]], [[
local bxor, lshift, rshift = bit.bxor, bit.lshift, bit.rshift
return function(s)
  s = bxor(s, lshift(s, 13))
  s = bxor(s, rshift(s, 17))
  s = bxor(s, lshift(s, 5))
  return s, rshift(s, 8) / 16777216
end]])

function kernels.monte_carlo(n, darts, seed, hits)
  for i = 1, n do
    local state, inside = (seed + i - 1) * 2654435761 % 0x100000000, 0
    for _ = 1, darts do
      local x, y
      state, x = next_uniform(state)
      state, y = next_uniform(state)
      inside = inside + (x * x + y * y <= 1 and 1 or 0)
    end
    hits[i] = inside
  end
end

function kernels.spmv(rows, row_start, column, value, x, y)
  for row = 1, rows do
    local sum = 0
    for k = row_start[row] + 1, row_start[row + 1] do
      sum = sum + value[k] * x[column[k] + 1]
    end
    y[row] = sum
  end
end

function kernels.blur(width, height, src, dst)
  for y = 0, height - 1 do
    for x = 1, width do
      local sum = 0
      for dy = -1, 1 do
        local row = min(max(y + dy, 0), height - 1) * width
        for dx = -1, 1 do
          sum = sum + src[row + min(max(x + dx, 1), width)] * (2 - dx * dx) * (2 - dy * dy)
        end
      end
      dst[y * width + x] = floor((sum + 8) / 16)
    end
  end
end

function kernels.scan(n, x, sums)
  for first = 1, n, BLOCK do
    local sum = 0
    for i = first, min(first + BLOCK - 1, n) do
      sum = sum + x[i]
      sums[i] = sum
    end
  end
end

function kernels.binary_search(n, count, keys, queries, position)
  for i = 1, n do
    local query, low, high = queries[i], 1, count + 1
    while low < high do
      local middle = floor((low + high) / 2)
      if keys[middle] < query then
        low = middle + 1
      else
        high = middle
      end
    end
    position[i] = low - 1
  end
end

local function acceleration(mu, x, v)
  return mu * (1 - x * x) * v - x
end

function kernels.rk4(n, steps, h, damping, final)
  for i = 1, n do
    local mu, x, v = damping[i], 1, 0
    for _ = 1, steps do
      local a1 = acceleration(mu, x, v)
      local v2 = v + 0.5 * h * a1
      local a2 = acceleration(mu, x + 0.5 * h * v, v2)
      local v3 = v + 0.5 * h * a2
      local a3 = acceleration(mu, x + 0.5 * h * v2, v3)
      local v4 = v + h * a3
      local a4 = acceleration(mu, x + h * v3, v4)
      x, v = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4), v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
    end
    final[i] = x
  end
end

function kernels.particles(n, dt, before, after)
  for i = 0, 8 * n - 1, 8 do
    local y, vx, vy, vz = before[i + 2], before[i + 5], before[i + 6], before[i + 7]
    vy = (y < 0 and 0.8 * abs(vy) or vy) - 9.81 * dt
    after[i + 1], after[i + 2] = before[i + 1] + dt * vx, y + dt * vy
    after[i + 3], after[i + 4] = before[i + 3] + dt * vz, before[i + 4]
    after[i + 5], after[i + 6], after[i + 7], after[i + 8] = vx, vy, vz, before[i + 8]
  end
end

function kernels.collatz(n, first, length)
  for i = 1, n do
    local value, steps = first + i - 1, 0
    while value ~= 1 do
      value, steps = value % 2 == 0 and value / 2 or 3 * value + 1, steps + 1
    end
    length[i] = steps
  end
end

function kernels.gelu(n, x, y)
  for i = 1, n do
    local v = x[i]
    local tanh = 1 - 2 / (exp(2 * 0.7978846 * (v + 0.044715 * v * v * v)) + 1)
    y[i] = 0.5 * v * (1 + tanh)
  end
end

function kernels.median(n, x, out)
  local sorted = {}
  for i = 1, n do
    for k = 1, 9 do
      local value, j = x[min(i + k - 1, n)], k
      while j > 1 and sorted[j - 1] > value do
        sorted[j], j = sorted[j - 1], j - 1
      end
      sorted[j] = value
    end
    out[i] = sorted[5]
  end
end

local WEIGHTS = {
  -0.004, -0.007, 0.0, 0.029, 0.083, 0.149, 0.205, 0.227,
  0.205, 0.149, 0.083, 0.029, 0.0, -0.007, -0.004,
}

function kernels.fir(n, x, y)
  for i = 1, n do
    local sum = 0
    for k = 1, #WEIGHTS do
      sum = sum + WEIGHTS[k] * x[i + k - 1]
    end
    y[i] = sum
  end
end

return kernels
