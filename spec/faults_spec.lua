local gpu = require "gpu"
local support = require "spec.support"

--- Launches and waits, and asserts an error that holds each of the texts.
local function faults(kernel, config, arguments, ...)
  return support.raises(function()
    kernel:launch(config, table.unpack(arguments))
    gpu.synchronize()
  end, ...)
end

local ONE_THREAD = { grid = 1, block = 1 }

describe("A fault", function()
  support.each_device(function(device)
    local poke = gpu.kernel [[
      __global__ void poke(int *data, int *done, int kind, long long wide) {
        __shared__ int tile[8];
        int own[5];
        int at = (int)wide;
        for (int i = 0; i < 5; i++) own[i] = tile[i] = i;
        if (kind == 0) done[1] = data[at];
        if (kind == 1) data[at] = -1;
        if (kind == 2) atomicAdd(&data[at], 1);
        if (kind == 3) data[wide] = -1;
        if (kind == 4) data[(unsigned)at] = -1;
        if (kind == 5) done[1] = tile[at];
        if (kind == 6) done[1] = own[at];
        if (kind == 7) done[1] = 100 / at;
        if (kind == 8) assert(at > 3);
        if (kind == 9) ((int2 *)data)[at].y = -1;
        done[0] = 1;
      }]]

    it("names the kernel, line, array and index, and leaves all memory as it was", function()
      local whole = gpu.range(1, 9, "i32")
      local data, done = whole:slice { 3, 7 }, gpu.zeros(2, "i32")
      for _, case in ipairs {
        { 0, 5, ":6:", "read at index 5 of 'data', which has 5 elements" },
        { 0, -1, ":6:", "read at index -1 of 'data'" },
        { 1, 5, ":7:", "write at index 5 of 'data'" },
        { 1, -(1 << 31), ":7:", "write at index -2147483648 of 'data'" },
        { 2, 6, ":8:", "atomic write at index 6 of 'data'" },
        { 3, 1 << 32, ":9:", "index 4294967296 of 'data'" },
        { 3, 1 << 62, ":9:", "index 4611686018427387904 of 'data'" },
        { 3, -2, ":9:", "index -2 of 'data'" },
        { 4, -1, ":10:", "index 4294967295 of 'data'" },
        { 5, 8, ":11:", "index 8 of 'tile', which has 8 elements" },
        { 6, 5, ":12:", "index 5 of 'own', which has 5 elements" },
        { 7, 0, ":13:", "division by zero" },
        { 8, 3, ":14:", "assertion failed: at > 3" },
        { 9, 2, ":15:", "index 5 of 'data'" },
      } do
        faults(poke, ONE_THREAD, { data, done, case[1], case[2] }, "'poke'", case[3], case[4])
        assert.same({ 1, 2, 3, 4, 5, 6, 7, 8, 9 }, whole:totable())
        assert.same({ 0, 0 }, done:totable())
      end
    end)

    it("is not raised at the last element, and always is in an empty array", function()
      local data, done = gpu.range(1, 4, "i32"), gpu.zeros(2, "i32")
      for kind, index in pairs { [1] = 0, [2] = 1, [3] = 2, [9] = 1, [6] = 4 } do
        poke:launch(ONE_THREAD, data, done, kind, index)
      end
      assert.same({ -1, 3, -1, -1 }, data:totable())
      assert.same({ 1, 4 }, done:totable())
      faults(poke, ONE_THREAD, { gpu.zeros(0, "i32"), done, 0, 0 }, "which has 0 elements")
    end)

    it("is raised once, by the first of several, and the device then works", function()
      local data, done = gpu.zeros(4, "i32"), gpu.zeros(2, "i32")
      support.raises(function()
        poke:launch(ONE_THREAD, data, done, 1, 40)
        poke:launch(ONE_THREAD, data, done, 1, 50)
        return data:totable()
      end, "index 40")
      device:synchronize()
      poke:launch(ONE_THREAD, data, done, 1, 3)
      assert.same({ 0, 0, 0, -1 }, data:totable())
    end)

    it("names the thread and block, in a grid of any height", function()
      local kernel = gpu.kernel [[
        __global__ void one(int *out, int row) {
          if (blockIdx.x == 1 && blockIdx.y == row && threadIdx.x == 1 && threadIdx.z == 2)
            out[gridDim.y] = 1;
        }]]
      local out = gpu.zeros(1, "i32")
      local config = { grid = { 2, 4 }, block = { 2, 1, 3 } }
      faults(kernel, config, { out, 3 }, "index 4 ", "thread (1, 0, 2) of block (1, 3, 0)")
      config.grid = { 2, 66000 }
      faults(kernel, config, { out, 65999 }, "index 66000 ", "of block (1, 65999, 0)")
    end)

    it("is still raised when its kernel has been collected", function()
      local out = gpu.zeros(1, "i32")
      support.raises(function()
        gpu.kernel("__global__ void brief(int *out) { out[7] = 1; }"):launch(ONE_THREAD, out)
        collectgarbage()
        collectgarbage()
        gpu.synchronize()
      end, "'brief'", "index 7 of 'out'", "out[7] = 1")
    end)

    it("ends loops that would otherwise never end", function()
      local kernel = gpu.kernel [[
        __global__ void endless(int *data, int *lock, int kind) {
          __shared__ int going;
          int t = threadIdx.x;
          if (kind == 0) {
            int i = t;
            while (data[i] != 42) i++;
            lock[0] = i;
          } else if (kind == 1) {
            for (bool done = false; !done;)
              if (atomicCAS(lock, 0, 1) == 0) {
                data[t + 100] = 1;
                atomicExch(lock, 0);
                done = true;
              }
          } else {
            going = 1;
            __syncthreads();
            while (going) {
              __syncthreads();
              if (t == 3) going = data[200];
              __syncthreads();
            }
          }
        }]]
      for kind = 0, 2 do
        local arguments = { gpu.zeros(8, "i32"), gpu.zeros(1, "i32"), kind }
        faults(kernel, { grid = 2, block = 8 }, arguments, "out of bounds", "'data'")
      end
    end)

    it("stops the block before anything uses what the faulted thread left undone", function()
      local kernel = gpu.kernel [[
        __global__ void total(const int *data, int *out, int steps) {
          __shared__ int sums[16];
          int t = threadIdx.x, sum = 0, k = 0;
          for (; k < steps; k++) sum += data[t + k];
          sums[t] = sum;
          if (k == steps) __syncthreads();
          out[t] = sums[15 - t];
        }]]
      local data, out = gpu.ones(20, "i32"), gpu.zeros(16, "i32")
      faults(kernel, { grid = 1, block = 16 }, { data, out, 6 }, "index 20", "thread (15, 0, 0)")
      assert.same(gpu.zeros(16, "i32"):totable(), out:totable())
      kernel:launch({ grid = 1, block = 16 }, data, out, 5)
      assert.same(gpu.full(16, 5, "i32"):totable(), out:totable())
    end)

    it("knows the size of each shared array that the launch gives", function()
      local kernel = gpu.kernel [[
        __kernel void pair(__global long *out, __local char *small, __local long *large, int at) {
          small[2] = 7;
          large[0] = large[1] = -1;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[0] = large[at];
          out[1] = small[at + 1];
        }]]
      local out = gpu.zeros(2, "i64")
      kernel:launch(ONE_THREAD, out, 3, 2, 1)
      assert.same({ -1, 7 }, out:totable())
      faults(kernel, ONE_THREAD, { out, 4, 2, 2 }, "index 2 of 'large', which has 2 elements")
      faults(kernel, ONE_THREAD, { out, 3, 3, 2 }, "index 3 of 'small', which has 3 elements")
    end)

    it("comes after the output that led up to it", function()
      local output = support.run_lua(
        [[
          local gpu = require "gpu"
          local data = gpu.array({ 0.5, 1.5 }, "f32")
          local first = gpu.kernel [=[
            __global__ void first(float *data, int n) {
              for (int i = 0; i < n; i++) printf("%s %d %.1f %lld\n", "at", -i, data[i], 1LL << 40);
            }]=]
          local second = gpu.kernel '__global__ void second(double x) { printf("%g\\n", x); }'
          local _, message = pcall(function()
            first:launch({ grid = 1, block = 1 }, data, 1)
            second:launch({ grid = 1, block = 2 }, 1e100)
            first:launch({ grid = 1, block = 1 }, data, 3)
            gpu.synchronize()
          end)
          print(message:match "index %d+")
        ]],
        { LUA_GPU_DEVICE = device.id }
      )
      local line = "at %d %.1f 1099511627776\n"
      local expected = line:format(0, 0.5) .. "1e+100\n1e+100\n" .. line:format(0, 0.5)
      assert.equal(expected .. line:format(-1, 1.5) .. "index 2\n", output)
    end)
  end)
end)
