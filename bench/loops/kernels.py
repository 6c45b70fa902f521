"""The workloads as one writes them for a CPU in Numba: parallel loops, with no tiles or barriers.

Each takes its C kernel's arguments. Nothing is bounds-checked, and constants are single precision
wherever the C kernel's are. Multiply-adds may be fused, as in C, but sums are not reordered.
"""
import math

import numpy as np
from numba import njit, prange

f32, u32 = np.float32, np.uint32
helper = njit(fastmath={"contract"}, error_model="numpy", inline="always")
parallel = njit(fastmath={"contract"}, error_model="numpy", parallel=True)

BLOCK = 256


@parallel
def axpy(n, a, x, y):
    for i in prange(n):
        y[i] = a * x[i] + y[i]


axpy_stride = axpy


@parallel
def transpose(rows, cols, src, dst):
    src, dst = src.reshape(rows, cols), dst.reshape(cols, rows)
    for band in prange((cols + 31) // 32):
        for row0 in range(0, rows, 32):
            for col in range(32 * band, min(32 * band + 32, cols)):
                for row in range(row0, min(row0 + 32, rows)):
                    dst[col, row] = src[row, col]


@parallel
def polygon_dist(polys, verts, xy, dist):
    xy, dist = xy.reshape(polys, verts, 2), dist.reshape(polys, polys, verts, verts)
    for p in prange(polys):
        for q in range(polys):
            for a in range(verts):
                for b in range(verts):
                    dx, dy = xy[p, a, 0] - xy[q, b, 0], xy[p, a, 1] - xy[q, b, 1]
                    dist[p, q, a, b] = math.sqrt(dx * dx + dy * dy)


@parallel
def kmeans_assign(n, k, dim, points, centres, label):
    points, centres = points.reshape(n, dim), centres.reshape(k, dim)
    for i in prange(n):
        nearest, least = 0, f32(np.inf)
        for c in range(k):
            total = f32(0)
            for d in range(dim):
                diff = points[i, d] - centres[c, d]
                total += diff * diff
            if total < least:
                nearest, least = c, total
        label[i] = nearest


@parallel
def cos_sum(n, terms, x, out):
    for i in prange(n):
        total = f32(0)
        for j in range(1, terms + 1):
            total += math.cos(f32(5 * j) * x[i])
        out[i] = total


@parallel
def mandelbrot(width, height, left, top, pitch, limit, count):
    for row in prange(height):
        for col in range(width):
            cr, ci = left + f32(col) * pitch, top + f32(row) * pitch
            zr, zi, steps = f32(0), f32(0), 0
            while steps < limit and zr * zr + zi * zi <= f32(4):
                zr, zi = zr * zr - zi * zi + cr, f32(2) * zr * zi + ci
                steps += 1
            count[row * width + col] = steps


@parallel
def nbody(n, soften, body, accel):
    body, accel = body.reshape(n, 4), accel.reshape(n, 3)
    for i in prange(n):
        x, y, z = body[i, 0], body[i, 1], body[i, 2]
        ax, ay, az = f32(0), f32(0), f32(0)
        for j in range(n):
            dx, dy, dz = body[j, 0] - x, body[j, 1] - y, body[j, 2] - z
            inv = f32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + soften)
            pull = body[j, 3] * inv * inv * inv
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        accel[i, 0], accel[i, 1], accel[i, 2] = ax, ay, az


@helper
def normal_cdf(x):
    t = f32(1) / (f32(1) + f32(0.2316419) * abs(x))
    poly = t * (f32(0.31938153) + t * (f32(-0.356563782) + t * (
        f32(1.781477937) + t * (f32(-1.821255978) + t * f32(1.330274429)))))
    tail = f32(0.39894228) * math.exp(f32(-0.5) * x * x) * poly
    return f32(1) - tail if x > 0 else tail


@parallel
def black_scholes(n, rate, vol, spot, strike, years, call, put):
    for i in prange(n):
        s, k, t = spot[i], strike[i], years[i]
        spread = vol * math.sqrt(t)
        d1 = (math.log(s / k) + (rate + f32(0.5) * vol * vol) * t) / spread
        n1, n2 = normal_cdf(d1), normal_cdf(d1 - spread)
        present = k * math.exp(-rate * t)
        call[i] = s * n1 - present * n2
        put[i] = present * (f32(1) - n2) - s * (f32(1) - n1)


@parallel
def heat2d(width, height, alpha, src, dst):
    src, dst = src.reshape(height, width), dst.reshape(height, width)
    for row in prange(height):
        y = np.int64(row)
        north, here, south, out = src[max(y - 1, 0)], src[y], src[min(y + 1, height - 1)], dst[y]
        for x in range(1, width - 1):
            around = here[x - 1] + here[x + 1] + north[x] + south[x]
            out[x] = here[x] + alpha * (around - f32(4) * here[x])
        for x in (0, width - 1):
            around = here[max(x - 1, 0)] + here[min(x + 1, width - 1)] + north[x] + south[x]
            out[x] = here[x] + alpha * (around - f32(4) * here[x])


@parallel
def matmul_naive(n, a, b, c):
    a, b, c = a.reshape(n, n), b.reshape(n, n), c.reshape(n, n)
    for row in prange(n):
        sums = np.zeros(n, f32)
        for k in range(n):
            factor = a[row, k]
            for col in range(n):
                sums[col] += factor * b[k, col]
        c[row] = sums


matmul_tiled = matmul_naive


@parallel
def reduce(n, x, partial):
    for block in prange(len(partial)):
        total = f32(0)
        for value in x[block * BLOCK:(block + 1) * BLOCK]:
            total += value
        partial[block] = total


@parallel
def histogram(n, data, bins):
    parts = 64
    counts, length = np.zeros((parts, len(bins)), u32), (n + parts - 1) // parts
    for part in prange(parts):
        for value in data[part * length:(part + 1) * length]:
            counts[part, value] += 1
    for part in range(parts):
        for value in range(len(bins)):
            bins[value] += counts[part, value]


@helper
def next_state(s):
    s = u32(s ^ (s << u32(13)))
    s = u32(s ^ (s >> u32(17)))
    return u32(s ^ (s << u32(5)))


@parallel
def monte_carlo(n, darts, seed, hits):
    for i in prange(n):
        state, inside = u32((seed + u32(i)) * u32(2654435761)), 0
        for _ in range(darts):
            state = next_state(state)
            x = f32(state >> u32(8)) * f32(2.0 ** -24)
            state = next_state(state)
            y = f32(state >> u32(8)) * f32(2.0 ** -24)
            inside += x * x + y * y <= f32(1)
        hits[i] = inside


@parallel
def spmv(rows, row_start, column, value, x, y):
    for row in prange(rows):
        total = f32(0)
        for k in range(u32(row_start[row]), u32(row_start[row + 1])):
            total += value[k] * x[u32(column[k])]
        y[row] = total


@parallel
def blur(width, height, src, dst):
    src, dst = src.reshape(height, width), dst.reshape(height, width)
    for row in prange(height):
        y = np.int64(row)
        for x in range(width):
            total = 0
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    pixel = src[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1)]
                    total += pixel * (2 - dx * dx) * (2 - dy * dy)
            dst[y, x] = (total + 8) // 16


@parallel
def scan(n, x, sums):
    for block in prange((n + BLOCK - 1) // BLOCK):
        total = 0
        for i in range(block * BLOCK, min((block + 1) * BLOCK, n)):
            total += x[i]
            sums[i] = total


@parallel
def binary_search(n, count, keys, queries, position):
    for i in prange(n):
        position[i] = np.searchsorted(keys, queries[i])


@helper
def acceleration(mu, x, v):
    return mu * (1 - x * x) * v - x


@parallel
def rk4(n, steps, h, damping, end):
    for i in prange(n):
        mu, x, v = damping[i], 1.0, 0.0
        for _ in range(steps):
            a1 = acceleration(mu, x, v)
            v2 = v + 0.5 * h * a1
            a2 = acceleration(mu, x + 0.5 * h * v, v2)
            v3 = v + 0.5 * h * a2
            a3 = acceleration(mu, x + 0.5 * h * v2, v3)
            v4 = v + h * a3
            a4 = acceleration(mu, x + h * v3, v4)
            x, v = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4), v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        end[i] = x


@parallel
def particles(n, dt, before, after):
    before, after = before.reshape(n, 8), after.reshape(n, 8)
    for i in prange(n):
        vx, vy, vz = before[i, 4], before[i, 5], before[i, 6]
        if before[i, 1] < 0:
            vy = f32(0.8) * abs(vy)
        vy = vy - f32(9.81) * dt
        after[i, 0] = before[i, 0] + dt * vx
        after[i, 1] = before[i, 1] + dt * vy
        after[i, 2] = before[i, 2] + dt * vz
        after[i, 3], after[i, 7] = before[i, 3], before[i, 7]
        after[i, 4], after[i, 5], after[i, 6] = vx, vy, vz


@parallel
def collatz(n, first, length):
    for i in prange(n):
        value, steps = first + np.int64(i), 0
        while value != 1:
            value = 3 * value + 1 if value & 1 else value >> 1
            steps += 1
        length[i] = steps


@parallel
def gelu(n, x, y):
    for i in prange(n):
        v = x[i]
        y[i] = f32(0.5) * v * (f32(1) + math.tanh(f32(0.7978846) * (v + f32(0.044715) * v * v * v)))


@parallel
def median(n, x, out):
    for block in prange((n + BLOCK - 1) // BLOCK):
        window = np.empty(9, f32)
        for i in range(block * BLOCK, min((block + 1) * BLOCK, n)):
            for k in range(9):
                value, j = x[min(i + k, n - 1)], k
                while j > 0 and window[j - 1] > value:
                    window[j] = window[j - 1]
                    j -= 1
                window[j] = value
            out[i] = window[4]


WEIGHTS = np.array([-0.004, -0.007, 0, 0.029, 0.083, 0.149, 0.205, 0.227,
                    0.205, 0.149, 0.083, 0.029, 0, -0.007, -0.004], f32)


@parallel
def fir(n, x, y):
    for i in prange(n):
        total = f32(0)
        for k in range(len(WEIGHTS)):
            total += WEIGHTS[k] * x[np.uint64(i) + np.uint64(k)]
        y[i] = total
