local gpu = require "gpu"
local support = require "spec.support"
local list = support.list

--- OpenCL must refuse it, with those words.
local function runs_except_on_opencl(run, ...)
  if gpu.device().backend == "opencl" then
    support.raises(run, ...)
    return false
  end
  run()
  return true
end

describe("warps", function()
  it("get a sync wherever a write would meet another thread's read", function()
    math.randomseed(6)
    local forms = {
      "t", "t + N", "N - t", "t * N", "t * 2 + N", "t * 8 + N", "(t + N) & 31", "(t * 2) & 31",
      "t >> 1", "N", "t + n", "(t & 1) * N + (t >> 1)", "t & N", "t | N", "t + n * 2", "n - t",
    }
    local function pick(choices)
      return (choices[math.random(#choices)]:gsub("N", math.random(1, 40)))
    end
    local function evaluate(text, t) return load("local t, n = ... return " .. text)(t, 3) end
    local meetings = 0
    for _ = 1, 1000 do
      local written, guard = pick(forms), pick { "t < N", "t >= N", "t == N", "t < n", "n > 0" }
      local read = pick { pick(forms), written, "(" .. written .. ") + N" }
      local writers, meet = {}, false
      for t = 0, 31 do
        writers[t] = evaluate(guard, t) and evaluate(written, t)
      end
      for t = 0, 31 do
        local index = evaluate(guard, t) and evaluate(read, t)
        for other = 0, 31 do
          meet = meet or (index and other ~= t and writers[other] == index)
        end
      end
      if meet then
        meetings = meetings + 1
        local source = ([[__global__ void k(int *out, int *g, int n) {
          int t = threadIdx.x;
          if (%s) { g[%s] = out[t]; out[t] = g[%s]; }
        }]]):format(guard, written, read)
        assert.truthy(gpu.kernel(source):source "cuda":find "__syncwarp", source)
      end
    end
    assert.is_true(meetings > 100)
  end)

  it("get no sync where threads keep to their own elements", function()
    for _, code in ipairs {
      "for (int h = 64; h; h /= 2) { if (t < h) s[t] += s[t + h]; __syncthreads(); }",
      "for (int j = i; j < n; j += gridDim.x * blockDim.x) g[j] += 1;",
      "for (int j = 1; j < n; j++) g[i * n + j] += g[i * n + j - 1];",
      "for (int j = 1; j < 8; j++) g[i * 8 + j] += g[i * 8 + j - 1];",
      "if (i < n) { g[i] += g[i + n]; g[i + 2 * n] = g[i]; }",
      "g[3 * i] = g[3 * i + 1]; g[3 * i + 2] = g[3 * i];",
      "for (int j = n - 2; j >= 0; j--) g[i * n + j] -= g[i * n + j + 1]; g[i * n] *= 2;",
      "for (int e = g[i]; e < g[i + 1]; e++) g[g[e]] = g[i] + 1;",
      "if (t == 0) { g[0] += 1; g[1] = g[0]; }",
      "volatile int *f = g; for (bool done = !i; !done;) if (f[i - 1]) f[i] = done = true;",
      "s[t] = n; s[t + blockDim.x] = i; for (int j = t; j < n; j += blockDim.x) g[i] += s[j];",
    } do
      local kernel = gpu.kernel([[
        __global__ void k(int *g, int n) {
          __shared__ int s[128];
          int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;]] .. code .. "}")
      assert.is_nil(kernel:source "cuda":find "__syncwarp", code)
    end
  end)

  support.each_device(function()
    it("shuffle every type, and give zero from past a block's last thread", function()
      local kernel = gpu.kernel(function(out, wide, real)
        local t = gpu.thread_idx()
        out[t][1] = gpu.shuffle(t, 3)
        out[t][2] = gpu.shuffle_up(t, 5)
        out[t][3] = gpu.shuffle_down(t, 7)
        out[t][4] = gpu.shuffle_xor(t % 3 == 0, 1) and gpu.lane_idx() or -1
        wide[t] = gpu.shuffle(t << 40 | t, 33 - gpu.lane_idx())
        real[t] = gpu.shuffle_xor(t / 3, 2)
      end)
      local n = 76
      local out, wide, real = gpu.zeros({ n, 4 }, "i32"), gpu.zeros(n, "i64"), gpu.zeros(n)
      kernel:launch({ grid = 1, block = n }, out, wide, real)
      local function lane(t) return (t - 1) % 32 + 1 end
      local function live(t) return t <= n and t or 0 end
      assert.same(list(n, function(t)
        return {
          t - lane(t) + 3, lane(t) > 5 and t - 5 or t, live(lane(t) <= 25 and t + 7 or t),
          ((t - 1 ~ 1) + 1) % 3 == 0 and lane(t) or -1,
        }
      end), out:totable())
      assert.same(list(n, function(t) return live(t + 33 - 2 * lane(t)) * ((1 << 40) + 1) end),
        wide:totable())
      assert.same(list(n, function(t) return ((t - 1 ~ 2) + 1) / 3 end), real:totable())
    end)

    it("count x first in a block of several axes", function()
      local kernel = gpu.kernel(function(out)
        local x, y, z = gpu.thread_idx()
        out[z][y][x] = gpu.shuffle(100 * z + 10 * y + x, 1)
      end)
      local out = gpu.zeros({ 3, 3, 8 }, "i32")
      kernel:launch({ grid = 1, block = { 8, 3, 3 } }, out)
      assert.same(list(72, function(t) return ({ 111, 221, 331 })[(t + 31) // 32] end),
        out:reshape(72):totable())
    end)

    it("vote among the threads that reach the vote together", function()
      local kernel = gpu.kernel(function(out, turns)
        local t = gpu.global_idx()
        if t % 7 == 0 then
          return
        end
        local seen = 0
        for turn = 1, turns[t] do
          if t % 3 == turn % 3 then
            seen = seen * 31 + gpu.ballot(t % 2 == 0)
          else
            seen = seen * 31 + gpu.shuffle(t, turn) + (gpu.warp_any(t == 40) and 1000 or 0)
          end
        end
        out[t] = gpu.warp_all(t < 100) and seen or -seen
      end)
      local n = 192
      local turns = list(n, function(t) return t * t % 5 + t // 64 end)
      local out = gpu.zeros(n, "i64")
      kernel:launch({ grid = 2, block = 96 }, out, gpu.array(turns))
      assert.same(list(n, function(t)
        local before, seen = (t - 1) // 32 * 32, 0
        for turn = 1, t % 7 == 0 and 0 or turns[t] do
          local function is_with_me(other)
            return other % 7 ~= 0 and turns[other] >= turn and (other - 1) // 32 * 32 == before
              and (other % 3 == turn % 3) == (t % 3 == turn % 3)
          end
          seen = seen * 31
          if t % 3 == turn % 3 then
            for lane = 2, 32, 2 do
              seen = seen + (is_with_me(before + lane) and 1 << lane - 1 or 0)
            end
          else
            seen = seen + (is_with_me(before + turn) and before + turn or 0)
              + (is_with_me(40) and 1000 or 0)
          end
        end
        return t <= 96 and seen or -seen
      end), out:totable())
    end)

    local block_sum = gpu.kernel(function(sums, x)
      local partial, t = gpu.shared("i64", 8), gpu.thread_idx()
      local sum = x[gpu.global_idx()]
      for level = 4, 0, -1 do
        sum = sum + gpu.shuffle_down(sum, 1 << level)
      end
      if t % 32 == 1 then
        partial[t // 32 + 1] = sum
      end
      gpu.barrier()
      if t <= 32 then
        sum = t <= 8 and partial[t] or 0
        for level = 2, 0, -1 do
          sum = sum + gpu.shuffle_xor(sum, 1 << level)
        end
        if t == 1 then
          sums[gpu.block_idx()] = sum
        end
      end
    end)

    it("work beside barriers, and report a fault without hanging", function()
      local sums = gpu.zeros(2, "i64")
      support.raises(function()
        block_sum:launch({ grid = 2, block = 256 }, sums, gpu.range(1, 500))
        gpu.synchronize()
      end, "out of bounds", "'x'")
      block_sum:launch({ grid = 2, block = 256 }, sums, gpu.range(1, 512))
      assert.same({ 256 * 257 // 2, 256 * 769 // 2 }, sums:totable())
    end)

    for _, qualifier in ipairs { "volatile", "" } do
      it(("finish a reduction in step through %s shared memory"):format(qualifier), function()
        local kernel = gpu.kernel([[
          __global__ void k(int *sums, const int *x) {
            __shared__ int s[128];
            int t = threadIdx.x;
            s[t] = x[blockIdx.x * 128 + t];
            __syncthreads();
            if (t < 64) s[t] += s[t + 64];
            __syncthreads();
            if (t < 32) {
              QUALIFIER int *v = s;
              v[t] += v[t + 32]; v[t] += v[t + 16]; v[t] += v[t + 8];
              v[t] += v[t + 4]; v[t] += v[t + 2]; v[t] += v[t + 1];
            }
            if (t == 0) sums[blockIdx.x] = s[0];
          }]], { defines = { QUALIFIER = qualifier } })
        local sums = gpu.zeros(2, "i32")
        kernel:launch({ grid = 2, block = 128 }, sums, gpu.range(1, 256, "i32"))
        assert.same({ 64 * 129, 64 * 385 }, sums:totable())
      end)
    end

    it("scan in step, in a loop, through volatile global memory", function()
      local kernel = gpu.kernel [[
        __global__ void k(volatile int *x) {
          int t = threadIdx.x;
          for (int d = 1; d < 32; d *= 2)
            if (t % 32 >= d) x[t] += x[t - d];
        }]]
      local x = gpu.ones(64, "i32")
      kernel:launch({ grid = 1, block = 64 }, x)
      assert.same(list(64, function(t) return (t - 1) % 32 + 1 end), x:totable())
    end)

    it("stay in step in a loop that branches on volatile memory, but does not wait", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *greatest, const int *starts, const int *x, int rows) {
          __shared__ volatile int ends[2][2], s[64];
          int t = threadIdx.x, lane = t % 32, warp = t / 32;
          for (int row = warp; row < rows; row += 2) {
            if (lane < 2) ends[warp][lane] = starts[row + lane];
            int first = ends[warp][0], end = ends[warp][1], own = 0;
            for (int j = first + lane; j < end; j += 32) own = max(own, x[j]);
            s[t] = own;
            for (int d = 16; d; d /= 2)
              if (lane < d && s[t] < s[t + d]) s[t] = s[t + d];
            if (lane == 0) greatest[row] = s[t];
          }
        }]]
      local greatest, starts = gpu.zeros(3, "i32"), gpu.array({ 0, 7, 90, 120 }, "i32")
      kernel:launch({ grid = 1, block = 64 }, greatest, starts, gpu.range(1, 120, "i32"), 3)
      assert.same({ 7, 90, 120 }, greatest:totable())
    end)

    it("stay in step until they take a lock", function()
      local kernel = gpu.kernel [[
        __global__ void k(volatile int *total, int *lock) {
          __shared__ volatile int s[32];
          int t = threadIdx.x;
          s[t] = t;
          for (int d = 16; d; d /= 2)
            if (t < d) s[t] += s[t + d];
          if (t == 0) {
            while (atomicCAS(lock, 0, 1)) {}
            *total += s[0];
            __threadfence();
            atomicExch(lock, 0);
          }
        }]]
      local total = gpu.zeros(1, "i32")
      kernel:launch({ grid = 3, block = 32 }, total, gpu.zeros(1, "i32"))
      assert.equal(3 * 31 * 16, total[1])
    end)

    it("work together under a lock that one of them took, except on OpenCL", function()
      local kernel = gpu.kernel [[
        __global__ void k(volatile int *ring, int *lock) {
          int lane = threadIdx.x % 32;
          if (lane == 0) while (atomicCAS(lock, 0, 1)) {}
          __syncwarp();
          ring[lane] = ring[(lane + 1) % 32] + __shfl_sync(~0u, lane, 1);
          __threadfence();
          __syncwarp();
          if (lane == 0) atomicExch(lock, 0);
        }]]
      local ring = gpu.range(0, 31, "i32")
      local function run() kernel:launch({ grid = 2, block = 96 }, ring, gpu.zeros(1, "i32")) end
      if not runs_except_on_opencl(run, ":7:", "holds a lock") then return end
      assert.same(list(32, function(t) return (t + 5) % 32 + 6 end), ring:totable())
    end)

    it("stay in step while they wait for the blocks before", function()
      for _, sanitize in ipairs { false, gpu.device().backend == "cpu" or nil } do
        local kernel = gpu.kernel([[
          __global__ void k(int *out, volatile int *totals) {
            __shared__ volatile int s[32];
            int t = threadIdx.x, b = blockIdx.x, total = 0;
            if (t < b && t < 2) while (!(total = totals[b - 1 - t])) {}
            s[t] = total + t;
            for (int d = 16; d; d /= 2)
              if (t < d) s[t] += s[t + d];
            out[b * 32 + t] = s[0];
            if (t == 31) totals[b] = s[0];
          }]], { sanitize = sanitize })
        local out = gpu.zeros(128, "i32")
        kernel:launch({ grid = 4, block = 32 }, out, gpu.zeros(4, "i32"))
        assert.same(list(128, function(i) return 496 * ({ 1, 2, 4, 7 })[(i + 31) // 32] end),
          out:totable())
      end
    end)

    it("take a lock lane by lane", function()
      local kernel = gpu.kernel [[
        __global__ void k(volatile int *total, int *lock) {
          for (int turn = 0; turn < 32; turn++)
            if (threadIdx.x % 32 == turn) {
              while (atomicCAS(lock, 0, 1)) {}
              *total += threadIdx.x;
              __threadfence();
              atomicExch(lock, 0);
            }
        }]]
      local total = gpu.zeros(1, "i32")
      kernel:launch({ grid = 2, block = 64 }, total, gpu.zeros(1, "i32"))
      assert.equal(63 * 64, total[1])
    end)

    it("wait while one of them waits for the warp before, except on OpenCL", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *x, volatile int *done) {
          int t = threadIdx.x, warp = t / 32;
          if (t % 32 == 0 && warp) while (!done[warp - 1]) {}
          if (warp) x[t] += x[t - 32];
          __threadfence();
          __syncwarp();
          if (t % 32 == 0) done[warp] = 1;
        }]]
      local x = gpu.ones(96, "i32")
      local function run() kernel:launch({ grid = 1, block = 96 }, x, gpu.zeros(3, "i32")) end
      if not runs_except_on_opencl(run, "other warps wait for") then return end
      assert.same(list(96, function(t) return (t + 31) // 32 end), x:totable())
    end)

    for _, case in ipairs(require "spec.in_step_programs") do
      it("run in step to " .. case.name, function()
        local global = not case.is_shared and "int *s = g + blockIdx.x * 128;" or nil
        for _, memory in ipairs { "__shared__ int s[128];", global } do
          local kernel = gpu.kernel(([[
            __global__ void k(int *out, int *g, int n) {
              %s
              int t = threadIdx.y * blockDim.x + threadIdx.x, lane = t %% 32, warp = t / 32, v = 0;
              s[t] = t;
              %s
              out[blockIdx.x * 64 + t] = v;
            }]]):format(memory, case.code))
          local out = gpu.zeros(128, "i32")
          kernel:launch({ grid = 2, block = case.block or 64 }, out, gpu.zeros(256, "i32"), 16)
          assert.same(list(128, function(i)
            local t = (i - 1) % 64
            return case.value(t % 32, t - t % 32)
          end), out:totable())
        end
      end)
    end

    it("solve a triangular system a row each, except on OpenCL", function()
      local kernel = gpu.kernel [[
        __global__ void k(volatile int *x, volatile int *done) {
          __shared__ volatile int s[96];
          int t = threadIdx.x, lane = t % 32, row = (blockIdx.x * blockDim.x + t) / 32;
          s[t] = 0;
          for (int j = lane; j < row; j += 32) {
            while (!done[j]) {}
            s[t] += x[j];
          }
          for (int d = 16; d; d /= 2)
            if (lane < d) s[t] += s[t + d];
          if (lane == 0) {
            x[row] = s[t] + 1;
            __threadfence();
            done[row] = 1;
          }
        }]]
      local x = gpu.zeros(6, "i32")
      local function run() kernel:launch({ grid = 2, block = 96 }, x, gpu.zeros(6, "i32")) end
      if not runs_except_on_opencl(run, "other warps wait for") then return end
      assert.same({ 1, 2, 4, 8, 16, 32 }, x:totable())
    end)

    it("wait for a later thread, or fault where that cannot run meanwhile", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out) {
          __shared__ volatile int flag;
          if (threadIdx.x == 0) flag = 0;
          __syncthreads();
          if (threadIdx.x < 32) while (!flag) {}
          else flag = 7;
          out[threadIdx.x] = flag;
        }]]
      local out = gpu.zeros(64, "i32")
      local has_run, message = pcall(function()
        kernel:launch({ grid = 8, block = 64 }, out)
        gpu.synchronize()
      end)
      if has_run or gpu.device().backend ~= "opencl" then
        assert.same({ true, 7 * 64 }, { has_run, out:sum() })
      else
        assert.matches(":5:.*waits for another thread", message)
      end
    end)

    it("fault when a mask expects the threads in a branch's other arm", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out, unsigned low, unsigned high) {
          int t = threadIdx.x;
          if (t < 16) out[t] = __shfl_sync(low, t, 3);
          else out[t] = __shfl_sync(high, t, 20);
        }]]
      local out, config = gpu.zeros(32, "i32"), { grid = 1, block = 32 }
      kernel:launch(config, out, 0xFFFF, 0xFFFF0000)
      assert.same(list(32, function(t) return t <= 16 and 3 or 20 end), out:totable())
      support.raises(function()
        kernel:launch(config, out, 0xFFFFFFFF, 0xFFFFFFFF)
        gpu.synchronize()
      end, ":3:", "the other arm")
    end)

    it("need a block, and lanes that exist", function()
      local kernel = gpu.kernel(function(out, lane) out[gpu.index()] = gpu.shuffle(1, lane) end)
      local out = gpu.zeros(32, "i32")
      support.raises(function() kernel(out, 1) end, "block")
      support.raises(function()
        kernel:launch({ grid = 1, block = 32 }, out, 0)
        gpu.synchronize()
      end, "from 1 to 32")
    end)
  end)
end)
