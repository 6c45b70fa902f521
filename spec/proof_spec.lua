-- CUDA and OpenCL drop the checks that a kernel's first launch makes needless. Later launches that
-- need them must still get them.
local gpu = require "gpu"
local support = require "spec.support"

local function faults(kernel, ...)
  local arguments = table.pack(...)
  local succeeded, message = pcall(function()
    kernel:launch(table.unpack(arguments, 1, arguments.n))
    gpu.synchronize()
  end)
  assert(succeeded or tostring(message):find "out of bounds", message)
  return not succeeded
end

describe("After a launch that stays in bounds", function()
  support.each_backend(function()
    it("any change of sizes, arguments or geometry faults exactly when it should", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out, int n, int first, int step, int turns) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n)
            for (int j = 0; j < turns; j++) out[first + i * step + j] = 1;
        }]]
      local usual = { size = 64, n = 16, first = 0, step = 4, turns = 4, grid = 2, block = 8 }
      local changes = {
        {}, { size = 63 }, { first = 1 }, { first = -1 }, { step = 5 }, { turns = 5 }, { n = 17 },
        { n = 17, grid = 3 }, { n = 17, block = 16 }, { n = 3, step = 0x7fffffff }, { n = 0 },
        { first = 60, step = -4 }, { first = 59, step = -4 }, { size = 65, first = 1 }, {},
      }
      for _, change in ipairs(changes) do
        local case = setmetatable(change, { __index = usual })
        local whole, expected, escapes = gpu.zeros(200, "i32"), {}, false
        for i = 1, #whole do
          expected[i] = 0
        end
        for i = 0, math.min(case.n, case.grid * case.block) - 1 do
          for j = 0, case.turns - 1 do
            local at = case.first + i * case.step + j
            escapes = escapes or at < 0 or at >= case.size
            expected[51 + at] = 1
          end
        end
        assert.equal(escapes, faults(kernel, { grid = case.grid, block = case.block },
          whole:slice { 51, 50 + case.size }, case.n, case.first, case.step, case.turns))
        assert.equal(0, whole:slice { 1, 50 }:sum() + whole:slice { 51 + case.size, -1 }:sum())
        assert.same(not escapes and expected, not escapes and whole:totable())
      end
    end)

    it("one more thread of a shape faults, though the grid is the same", function()
      local kernel = gpu.kernel(function(out) out[gpu.index()] = 1 end)
      local out = gpu.zeros(1000, "i32")
      assert.is_false(faults(kernel, { shape = 1000 }, out))
      assert.is_true(faults(kernel, { shape = 1001 }, out))
      assert.is_false(faults(kernel, { shape = 999 }, out))
    end)

    it("a larger block or less shared memory faults", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out) {
          __shared__ int fixed[16];
          extern __shared__ int given[];
          fixed[threadIdx.x] = given[threadIdx.x] = threadIdx.x;
          __syncthreads();
          *out = fixed[3] + given[4];
        }]]
      local out = gpu.zeros(1, "i32")
      assert.is_false(faults(kernel, { grid = 1, block = 16, shared = 64 }, out))
      assert.equal(7, out[1])
      assert.is_true(faults(kernel, { grid = 1, block = 17, shared = 128 }, out))
      assert.is_true(faults(kernel, { grid = 1, block = 16, shared = 60 }, out))
    end)

    it("a view of structs may start at any of them", function()
      local kernel = gpu.kernel [[
        struct Pair { float a, b; };
        __global__ void k(Pair *p) { Pair q = p[threadIdx.x]; p[threadIdx.x] = { q.b, q.a }; }]]
      local data = gpu.range(1, 6, "f32")
      kernel:launch({ grid = 1, block = 2 }, data)
      kernel:launch({ grid = 1, block = 2 }, data:slice { 2, 5 })
      assert.same({ 2, 4, 1, 5, 3, 6 }, data:totable())
    end)

    it("an index that overflows still wraps round", function()
      local kernel = gpu.kernel [[
        __global__ void k(int *out, int a) { out[(a + 1 > a) + 1] = 1; }]]
      for a, expected in pairs { [5] = { 0, 0, 1 }, [0x7fffffff] = { 0, 1, 0 } } do
        kernel:launch({ grid = 1, block = 1 }, gpu.zeros(3, "i32"), 5)
        local out = gpu.zeros(3, "i32")
        kernel:launch({ grid = 1, block = 1 }, out, a)
        assert.same(expected, out:totable())
      end
    end)
  end)
end)
