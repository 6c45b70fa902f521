local gpu = require "gpu"
local support = require "spec.support"

local GENERATORS = { "spec.random_kernel", "spec.random_access" }

describe("random kernels", function()
  support.each_device(function(_, native)
    for _, generator in ipairs(GENERATORS) do
      it("of " .. generator .. " give what their models give", function()
        for seed = 1, native == "never" and 200 or native and 12 or 4 do
          require(generator).check(seed)
        end
      end)
    end
  end)
end)

local function has_avx2()
  return select(2, support.run_lua('assert(require "gpu".device "cpu")', { LUA_GPU_ISA = "avx2" }))
    == 0
end

describe("the CPU", function()
  support.each_tier(function(_, native)
    local function check_in_child(first_seed, environment)
      local output, status = support.run_lua(([[
        for seed = %d, %d do
          require "spec.random_kernel".check(seed)
          require "spec.random_access".check(seed)
        end]]):format(first_seed, first_seed + (native == "never" and 100 or 5)), environment)
      return status == 0 and "right" or output
    end

    for number, isa in ipairs { "avx512", "avx2", "portable" } do
      it("runs random kernels with " .. isa, function()
        local outcome = check_in_child(1000 * number, { LUA_GPU_DEVICE = "cpu", LUA_GPU_ISA = isa })
        if support.lacks_isa(outcome) then
          pending("this processor lacks " .. isa)
        end
        assert.equal("right", outcome)
      end)
    end

    if native == "always" then
      it("builds them with clang too", function()
        if select(2, support.run "command -v clang") ~= 0 then
          pending "clang is not installed"
        end
        assert.equal("right",
          check_in_child(4000, { LUA_GPU_DEVICE = "cpu", LUA_GPU_CC = "clang" }))
      end)
    end

    it("gives one result, and blames one thread, however the blocks are shared", function()
      local n = 100000
      local kernel = gpu.kernel [[
        __global__ void k(int *out, unsigned *counts, int n, int bad) {
          int i = blockIdx.x * blockDim.x + threadIdx.x, steps = 0;
          if (i >= n) return;
          for (int left = i; left; left >>= 1) steps++;
          atomicAdd(&counts[steps], 1);
          out[i > bad && i % 7000 == 0 ? -i : i] = steps;
        }]]
      local expected = { 1 }
      for steps = 1, 17 do
        expected[steps + 1] = math.min(n, 1 << steps) - (1 << steps - 1)
      end
      for _, threads in ipairs { 1, 2, 7 } do
        for _, schedule in ipairs { "static", "dynamic" } do
          support.with_settings({ threads = threads, schedule = schedule }, function()
            local out, counts = gpu.zeros(n, "i32"), gpu.zeros(18, "u32")
            kernel:launch({ shape = n }, out, counts, n, n)
            assert.same({ expected, 17 }, { counts:totable(), out[n] })
            support.raises(function() kernel:launch({ shape = n }, out, counts, n, 50000) end,
              "-56000")
          end)
        end
      end
    end)

    it("divides 64-bit integers of every size", function()
      local kernel = gpu.kernel [[
        __global__ void k(long long *out, const long long *xs, const long long *ys, long long y) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          long long x = xs[i], results[] = {x / ys[i], x % ys[i], x / y, x % y, x / 1000003, x % 7};
          for (int k = 0; k < 6; k++) out[6 * i + k] = results[k];
        }]]
      local function divided(x, y) return (x - math.fmod(x, y)) // y, math.fmod(x, y) end
      math.randomseed(7)
      for _, bits in ipairs { 8, 31, 49, 50, 51, 53, 64 } do
        local xs, ys, expected, y = {}, {}, {}, math.random(1 << bits // 2)
        for i = 1, 512 do
          ys[i] = (math.random(0) >> math.random(64 - bits, 63)) | 1
          xs[i] = math.random(0) >> 64 - bits
          xs[i] = i % 2 == 0 and xs[i] or math.abs(xs[i] - math.fmod(xs[i], ys[i]) - i % 3)
          local a, b = divided(xs[i], ys[i])
          local c, d = divided(xs[i], y)
          table.move({ a, b, c, d, divided(xs[i], 1000003), math.fmod(xs[i], 7) }, 1, 6,
            6 * i - 5, expected)
        end
        local out = gpu.zeros(#expected, "i64")
        kernel:launch({ shape = #xs }, out, gpu.array(xs), gpu.array(ys), y)
        assert.same(expected, out:totable())
      end
    end)

    it("converts between doubles and 64-bit integers", function()
      assert.same({ "", 0 }, { support.run_lua([==[
        local gpu = require "gpu"
        local kernel = gpu.kernel [[
          __global__ void k(long long *whole, double *real, const long long *xs) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            real[i] = xs[i];
            whole[i] = real[i] * 0.75;
          }]]
        local xs = {}
        math.randomseed(3)
        for i = 1, 64 * 32 do
          xs[i] = math.random(0) // (1 << math.min(62, (i - 1) // 32))
        end
        local whole, real = gpu.zeros(#xs, "i64"), gpu.zeros(#xs)
        kernel(whole, real, gpu.array(xs))
        for i, x in ipairs(xs) do
          assert(real[i] == x + 0.0 and whole[i] == math.modf(x * 0.75), x)
        end]==], { LUA_GPU_DEVICE = "cpu", LUA_GPU_ISA = has_avx2() and "avx2" or "portable" }) })
    end)

    it("runs a kernel whose rows lie along x, and blames the right thread", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out, int rows, int columns) {
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          int column = blockIdx.y * blockDim.y + threadIdx.y;
          if (row < rows && column < columns)
            out[row * columns + column] = 1000 * row + column + 1000000 * (gridDim.x + blockDim.y);
        }]]
      local config, expected = { grid = { 3, 20 }, block = { 8, 4 } }, {}
      for at = 0, 21 * 77 - 1 do
        expected[at + 1] = 1000 * (at // 77) + at % 77 + 7000000
      end
      local out = gpu.zeros(#expected, "i32")
      kernel:launch(config, out, 21, 77)
      assert.same(expected, out:totable())
      support.raises(function() kernel:launch(config, out:slice { 1, -2 }, 21, 77) end,
        "thread (4, 0, 0) of block (2, 19, 0)")
    end)

    it("transposes tiles whose rows are shorter than a vector", function()
      local cases = { { 8, "f32", "float" }, { 4, "i64", "long long" }, { 8, "u8", "uint8_t" } }
      for _, case in ipairs(cases) do
        local side, dtype, type = table.unpack(case)
        local kernel = gpu.kernel([[
          __global__ void k(T *out, const T *in, int n) {
            __shared__ T tile[SIDE][SIDE + 1];
            int x = threadIdx.x, y = threadIdx.y;
            int at = (blockIdx.y * SIDE + y) * n + blockIdx.x * SIDE + x;
            tile[y][x] = in[at];
            __syncthreads();
            if (x != 1) out[at] = tile[x][y] + tile[y][2] + tile[3][x];
          }]], { defines = { T = type, SIDE = side } })
        local n, config = 3 * side, { grid = { 3, 3 }, block = { side, side } }
        local function given(y, x) return (y * n + x) * 7 % 80 end
        local input = gpu.array(support.list(n * n, function(i) return given(0, i - 1) end), dtype)
        local out = gpu.zeros(n * n, dtype)
        kernel:launch(config, out, input, n)
        assert.same(support.list(n * n, function(i)
          local y, x = (i - 1) // n % side, (i - 1) % side
          local top, left = (i - 1) // n - y, (i - 1) % n - x
          return x == 1 and 0
            or given(top + x, left + y) + given(top + y, left + 2) + given(top + 3, left + x)
        end), out:totable())
        support.raises(function() kernel:launch(config, out:slice { 1, -2 }, input, n) end,
          ("write at index %d of 'out'"):format(n * n - 1))
      end
    end)

    it("adds offsets to a pointer exactly, whatever their sizes", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out, int width, int pitch, int skipped) {
          int *row = out + (size_t)blockIdx.x * pitch + skipped;
          for (int x = threadIdx.x; x < width; x += blockDim.x) row[x] += 1;
        }]]
      local config = { grid = 64, block = 64 }
      for _, width in ipairs { 100, 127, 128, 3000, 70, 5 } do
        local out = gpu.zeros({ 64, width + 1 }, "i32")
        kernel:launch(config, out, width, width + 1, 1)
        assert.same({ 64 * width, 0, 1 }, { out:sum(), out[64][1], out[64][width + 1] })
      end
      support.raises(function() kernel:launch(config, gpu.zeros(99, "i32"), 1, 0, -1) end,
        "index -1 ")
      local far = gpu.kernel [[
        __global__ void k(int *out, int pitch, int step) {
          if (blockIdx.x == 8) (out + (size_t)blockIdx.x * pitch)[(int)threadIdx.x * step] = 1;
        }]]
      support.raises(
        function() far:launch({ grid = 512, block = 64 }, gpu.zeros(99, "i32"), 1 << 29, 1) end,
        "index 4294967296 ")
    end)

    it("compares a thread's number with a size of any width", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out, size_t n) {
          size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
          out[i] = (i < n) + 2 * (n <= i);
        }]]
      local out = gpu.zeros(64, "i32")
      for n, below in pairs { [0] = 0, [40] = 40, [(1 << 32) + 5] = 64, [math.maxinteger] = 64 } do
        kernel:launch({ grid = 2, block = 32 }, out, n)
        assert.equal(128 - below, out:sum())
      end
    end)

    it("reads what it has just written through another name for the array", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *to, const int *from) {
          int i = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
          to[i] = from[i + 1] + 1;
          to[i + 1] = from[i] * 10;
        }]]
      local apart, same = gpu.zeros(128, "i32"), gpu.full(128, 3, "i32")
      kernel:launch({ shape = 64 }, apart, same)
      kernel:launch({ shape = 64 }, same, same)
      assert.same({ 4, 30, 4, 40 }, { apart[127], apart[128], same[127], same[128] })
    end)

    it("updates a row's element each time that a loop comes back to it", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *rows, int w) {
          for (int j = 0; j < w - 2; j++) rows[threadIdx.x * w + j + (j & 1)] += 1;
        }]]
      local rows = gpu.zeros(64 * 100, "i32")
      kernel:launch({ grid = 1, block = 64 }, rows, 100)
      assert.same({ 1, 0, 2, 64 * 98 }, { rows[1], rows[2], rows[3], rows:sum() })
    end)

    it("fills arrays that are larger than the caches", function()
      local n = 9 << 20
      local out = gpu.zeros(n + 3, "i32")
      local kernel = gpu.kernel [[
        __global__ void k(int *out) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          out[i] = i + 1;
        }]]
      for _, skipped in ipairs { 0, 3 } do
        local view = out:slice { skipped + 1, skipped + n - 5 }
        kernel(view)
        assert(view:tobytes() ==
          gpu.range(1, n - 5, "i32"):tobytes())
        assert.equal(0, out[skipped + n - 4])
      end
    end)
  end)
end)
