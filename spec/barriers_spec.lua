local gpu = require "gpu"
local programs = require "spec.barrier_programs"
local support = require "spec.support"

local SEEDS = math.tointeger(os.getenv "LUA_GPU_SPEC_SEEDS") or 4
local BLOCK = { grid = 1, block = 8 }

--- A kernel of (out, same, n) with `t` and 8 shared integers `s`. `body` starts on line 2.
local function kernel_of(body, options)
  local head = "__global__ void k(int *out, const int *same, int n) {"
    .. " __shared__ int s[8]; int t = threadIdx.x;\n"
  return gpu.kernel(head .. body .. "}", options)
end

--- `same` holds n in each element.
local function run(kernel, n)
  local out = gpu.zeros(8, "i32")
  kernel:launch(BLOCK, out, gpu.full(8, n, "i32"), n)
  return out:totable()
end

describe("A barrier", function()
  support.each_device(function()
    for _, check in ipairs { true, false } do
      it("counts returned threads as arrived, check = " .. tostring(check), function()
        local kernel = kernel_of(
          [[if (t >= n) return;
            s[t] = 10 * t;
            __syncthreads();
            out[t] = s[n - 1 - t] + __syncthreads_count(t > 1);]],
          { check = check }
        )
        assert.same({ 43, 33, 23, 13, 3, 0, 0, 0 }, run(kernel, 5))
        assert.same({ 0, 0, 0, 0, 0, 0, 0, 0 }, run(kernel, 0))
      end)
    end

    it("lets threads return from a loop that others go on with", function()
      local kernel = kernel_of [[
        s[t] = 1;
        for (int live = 4; live > 0; live /= 2) {
          __syncthreads();
          if (t >= live) return;
          out[t] = s[t] += s[t + live];
        }]]
      assert.same({ 8, 4, 2, 2, 0, 0, 0, 0 }, run(kernel, 0))
    end)

    it("counts threads with nothing left to do as arrived", function()
      local branch = kernel_of [[
        if (t < n) {
          s[t] = t + 1;
          __syncthreads();
          out[t] = s[n - 1 - t];
        } else {
          out[t] = -1;
        }]]
      assert.same({ 3, 2, 1, -1, -1, -1, -1, -1 }, run(branch, 3))
      local loop = kernel_of [[
        for (int i = t; i < n; i += 8) {
          s[t] = i;
          __syncthreads();
          out[t] += s[0] + 1;
          __syncthreads();
        }]]
      assert.same({ 10, 10, 10, 1, 1, 1, 1, 1 }, run(loop, 11))
    end)

    it("is a fault, at its line, only when some of the live threads miss it", function()
      local kernel = kernel_of [[
        s[t] = t;
        if (t < n)
          __syncthreads();
        out[t] = 1;
        if (t < n - 100) {
          __syncthreads();
          out[t] += s[7 - t];
        } else {
          __syncthreads();
          out[t] += 50;
        }
        for (int i = t; i < n - 200; i += 8)
          __syncthreads();
        out[t] += 100;]]
      for n, line in pairs { [4] = ":4:", [104] = ":7:", [212] = ":14:" } do
        support.raises(function()
          run(kernel, n)
        end, "barrier was reached by only some", line)
      end
      assert.same(gpu.full(8, 151, "i32"):totable(), run(kernel, 0))
      assert.same({ 108, 107, 106, 105, 104, 103, 102, 101 }, run(kernel, 216))
    end)

    it("may come before a helper's early return", function()
      local kernel = gpu.kernel [[
        __device__ void pass_on(int *s, int *out, int t) {
          __syncthreads();
          if (t % 2) return;
          out[t] += s[t + 1];
        }
        __global__ void k(int *out, const int *same, int n) {
          __shared__ int s[8];
          for (int i = 0; i < n; i++) {
            s[threadIdx.x] = threadIdx.x + i;
            pass_on(s, out, threadIdx.x);
            __syncthreads();
          }
        }]]
      assert.same({ 3, 0, 7, 0, 11, 0, 15, 0 }, run(kernel, 2))
    end)

    for seed = 1, SEEDS do
      it("acts as among coroutines in random kernel " .. seed, function()
        local source, model, reads = programs.generate(seed)
        local kernel = gpu.kernel(source)
        local count = programs.THREADS * programs.BLOCKS
        for trial = 0, 11 + 2 * reads do
          local value, n, bad = trial % 4, trial // 4, math.max(trial // 2 - 5, 0)
          local function launch()
            local out = gpu.zeros(count, "u32")
            local config = { grid = programs.BLOCKS, block = programs.THREADS }
            kernel:launch(config, out, gpu.full(count, value, "u32"), n, bad)
            return out:totable()
          end
          local expected = model(value, n, bad)
          if expected then
            assert.same(expected, launch(), source)
          else
            support.raises(launch, "index 99 of 'same'", "thread (5, 0, 0)")
          end
        end
      end)
    end
  end)
end)
