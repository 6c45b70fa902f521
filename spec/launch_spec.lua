local gpu = require "gpu"
local support = require "spec.support"

local raises = support.raises

local SOURCE = [[
  #define AT(axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)

  __global__ void visit(int *counts, int width, int height) {
    atomicAdd(&counts[(AT(z) * height + AT(y)) * width + AT(x)], 1);
  }
  __global__ void add(float *y, const float *x) { y[AT(x)] += x[AT(x)]; }
  __global__ void pairs(const float2 *points, float *sums) {
    sums[AT(x)] = points[AT(x)].x + points[AT(x)].y;
  }
  __global__ void stride(int *counts, int n) {
    for (int i = AT(x); i < n; i += gridDim.x * blockDim.x) counts[i] += 1;
  }
  __global__ void describe(int *out) {
    out[0] = gridDim.x; out[1] = gridDim.y; out[2] = gridDim.z;
    out[3] = blockDim.x; out[4] = blockDim.y; out[5] = blockDim.z;
  }
  __global__ void reverse(int *out) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = AT(x);
    __syncthreads();
    out[AT(x)] = staged[blockDim.x - 1 - threadIdx.x];
  }
  __global__ void nothing(int n) {}
]]

local function all_equal(array, value)
  return array:tobytes() == string.pack("i4", value):rep(array.size)
end

describe("compiling", function()
  local ONE = "__global__ void one(float *out) { out[0] = VALUE; }"

  local function result_of(kernel)
    local out = gpu.zeros(1, { dtype = "f32", device = "cpu" })
    kernel(out)
    return out[1]
  end

  it("gives a module's kernels by name", function()
    local module = gpu.module "__global__ void a(int *p, float x) {} __global__ void b() {}"
    local names = {}
    for name, kernel in pairs(module) do
      names[name] = kernel.name
    end
    assert.same({ a = "a", b = "b" }, names)
    assert.same({ "cuda", true }, { module.a.language, module.a.checked })
    assert.equal("module(a, b)", tostring(module))
    assert.equal("kernel a(int *p, float x)", tostring(module.a))
  end)

  it("picks one kernel by name, and never guesses", function()
    assert.equal("add", gpu.kernel(SOURCE, { name = "add" }).name)
    raises(function() gpu.kernel(SOURCE) end, "7 kernels", "visit, add", "'name'")
    raises(function() gpu.kernel(SOURCE, { name = "sub" }) end, "'sub'", "visit, add")
    raises(function() gpu.kernel "__device__ int f() { return 1; }" end, "no kernel")
  end)

  it("takes defines of each kind", function()
    for value, expected in pairs { [3] = 3, [0.375] = 0.375, ["1 + 1"] = 2, [true] = 1 } do
      assert.equal(expected, result_of(gpu.kernel(ONE, { defines = { VALUE = value } })))
    end
    assert.equal(-math.huge, result_of(gpu.kernel(ONE, { defines = { VALUE = -math.huge } })))
    assert.equal(0.25, result_of(gpu.kernel(ONE, { defines = { VALUE = "1 / N", N = 4.0 } })))
    assert.equal(1, result_of(gpu.kernel(ONE, { defines = { VALUE = "9 % N", N = 2 ^ 2 } })))
    raises(function() gpu.kernel(ONE, { defines = { VALUE = {} } }) end, "'VALUE'")
    raises(function() gpu.kernel(ONE, { defines = { "VALUE" } }) end, "a define's name")
  end)

  it("loads files, and finds their headers", function()
    local folder <close> = support.temporary_folder {
      ["one.cu"] = '#include "near.h"\n#include <far.h>\n' .. ONE,
      ["near.h"] = "#define VALUE (FAR + 1)\n",
      ["other/far.h"] = "#define FAR 4\n",
      ["broken.cl"] = "\nkernel void k() { oops; }",
    }
    local path = folder.path
    assert.equal(5, result_of(gpu.loadfile(path .. "/one.cu", { include = path .. "/other" }).one))
    raises(function() gpu.loadfile(path .. "/broken.cl") end, "broken.cl:2:19:", "oops")
    raises(function() gpu.loadfile(path .. "/absent.cu") end, "absent.cu", "No such file")
    raises(function() gpu.loadfile(path) end, "not a regular file")
  end)

  it("refuses wrong options", function()
    raises(function() gpu.kernel(ONE, { define = {} }) end, "did you mean 'defines'")
    raises(function() gpu.kernel(ONE, { check = "no" }) end, "check must be true or false")
    raises(function() gpu.kernel(ONE, { language = "metal" }) end, "unknown language 'metal'")
    raises(function() gpu.kernel(print) end, "cannot be a C function")
    raises(function() gpu.kernel() end, "source must be a string")
  end)

  it("prints a kernel for any target", function()
    local kernel = gpu.module(SOURCE).add
    assert.matches("__global__", kernel:source "cuda")
    assert.matches("kernel", kernel:source "opencl")
    assert.matches("fadd", kernel:source "ir")
    raises(function() kernel:source "ptx" end, "cuda, opencl or ir")
  end)
end)

support.each_device(function(device)
  local module = gpu.module(SOURCE)

  describe("a launch", function()
    it("runs exactly one thread for each element of a shape", function()
      local shapes = {
        {},
        { 1 },
        { 257 },
        { 3, 300 },
        { 300, 3 },
        { 5, 6, 7 },
        { 2, 3, 2, 5, 33 },
        { 70000, 1, 1 },
      }
      for _, shape in ipairs(shapes) do
        local counts = gpu.zeros(shape, "i32")
        local width, height = shape[#shape] or 1, shape[#shape - 1] or 1
        module.visit:launch({ shape = shape }, counts, width, height)
        module.visit:launch({ shape = shape, block = { 7, 3 } }, counts, width, height)
        assert.is_true(all_equal(counts, 2), table.concat(shape, " "))
      end
    end)

    it("shows a kernel the shape's own size, so that grid-stride loops miss nothing", function()
      local counts = gpu.zeros(5000, "i32")
      module.stride:launch({ shape = 1000 }, counts, #counts)
      module.stride:launch({ shape = 331, block = 64 }, counts, #counts)
      assert.is_true(all_equal(counts, 2))
    end)

    it("takes a grid and a block as CUDA does", function()
      local out = gpu.zeros(6, "i32")
      module.describe:launch({ grid = { 2, 3, 4 }, block = { 4, 3, 2 } }, out)
      assert.same({ 2, 3, 4, 4, 3, 2 }, out:totable())
      module.describe:launch(setmetatable({ grid = 5.0 }, { __index = { block = { 8, 2 } } }), out)
      assert.same({ 5, 1, 1, 8, 2, 1 }, out:totable())
    end)

    it("rounds a shape up to whole blocks when they share memory", function()
      local out = gpu.zeros(8, "i32")
      module.reverse:launch({ shape = 5, block = 4, shared = 16 }, out)
      assert.same({ 3, 2, 1, 0, 7, 6, 5, 4 }, out:totable())
      raises(function() module.reverse:launch({ shape = 8, shared = 32 }, out) end, "needs a block")
      raises(function() module.reverse(out) end, "'reverse'", "needs a block")
    end)

    it("works out the shape from the arrays, or asks for one", function()
      local y = gpu.ones({ 2, 150 }, "f32")
      module.add(y, gpu.range(1, 300, "f32"))
      assert.same({ 2, 301 }, { y[1][1], y[2][150] })
      local sums = gpu.zeros(2, "f32")
      module.pairs(gpu.array({ 1, 2, 3, 4 }, "f32"), sums)
      assert.same({ 3, 7 }, sums:totable())
      raises(function() module.add(y, sums) end, "'y' has 300", "'x' has 2", "shape")
      raises(function() module.nothing(1) end, "no array", "shape")
      raises(function() module.visit(gpu.zeros(1, "i32"), 1, 1) end, "y or z", "shape")
    end)

    it("obeys reqd_work_group_size", function()
      local kernel = gpu.kernel [[
        __attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void local_ids(global int *out) { out[get_global_id(0)] = get_local_id(0); }]]
      local out = gpu.zeros(6, "i32")
      kernel(out)
      assert.same({ 0, 1, 2, 3, 0, 1 }, out:totable())
      raises(function() kernel:launch({ grid = 1, block = 6 }, out) end, "{4, 1, 1}")
    end)

    it("refuses what the device cannot do, and wrong configs", function()
      local out = gpu.zeros(6, "i32")
      local function refused(config, ...)
        raises(function() module.describe:launch(config, out) end, ...)
      end
      refused({ grid = 1, block = 1 << 20 }, "block", "along x", device.id)
      refused({ grid = 1, block = { 64, 64 } }, "at most", "4096")
      refused({ grid = 1, block = 0 }, "block", "not 0")
      refused({ grid = 1 << 31, block = 1 }, "grid", "2147483647")
      refused({ shape = 1 << 50 }, "grid", "along x")
      refused({ grid = 1, block = 1, shared = device.max_shared + 1 }, "shared memory")
      refused({ grid = 1, block = 1, shared = -1 }, "shared")
      refused({ grid = -1, block = 1 }, "grid", "negative")
      refused({ grid = { 1, 1, 1, 1 }, block = 1 }, "grid", "at most 3")
      refused({ grid = {}, block = 1 }, "grid", "empty")
      refused({ grid = 2 }, "needs a block")
      refused({ grid = 1, shape = 1 }, "not both")
      refused({ gird = 1 }, "did you mean 'grid'")
      refused({ shape = 1, timeout = 0 }, "timeout must be a positive number of seconds")
      refused(out, "config")
      assert.is_true(all_equal(out, 0))
    end)

    it("can be compiled ahead, which runs nothing", function()
      local y = gpu.ones(4, "f32")
      assert.equal(module.add, module.add:compile(y, y))
      module.add:compile()
      module.reverse:compile({ grid = 1, block = 4, shared = 16 }, gpu.zeros(4, "i32"))
      assert.same({ 1, 1, 1, 1 }, y:totable())
      raises(function() module.add:compile(y, 1) end, "'x'")
    end)

    it("runs unchecked in either language", function()
      local sources = {
        "__global__ void mark(int *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }",
        "kernel void mark(global int *out) { out[get_global_id(0)] = 1; }",
      }
      for _, source in ipairs(sources) do
        local kernel, out = gpu.kernel(source, { check = false }), gpu.zeros(40, "i32")
        assert.is_false(kernel.checked)
        kernel:launch({ grid = 2, block = 16 }, out)
        assert.same({ 1, 0 }, { out[32], out[33] })
        kernel(out:slice { 33, 37 })
        assert.same({ 1, 0 }, { out[37], out[38] })
      end
    end)
  end)

  describe("module:global", function()
    local VARIABLES = [[
      __constant__ float weights[2][2] = {{1, 2}, {3, 4}};
      __device__ int calls;
      __global__ void weigh(float *out) { out[0] = weights[1][0]; calls += 1; }
    ]]

    for _, check in ipairs { true, false } do
      it("is the memory that kernels use, with check = " .. tostring(check), function()
        local variables, out = gpu.module(VARIABLES, { check = check }), gpu.zeros(1, "f32")
        local weights = variables:global "weights"
        assert.same({ { 1, 2 }, { 3, 4 } }, weights:totable())
        weights[2][1] = 30
        weights:free()
        variables.weigh(out)
        variables.weigh(out)
        assert.same({ 30, 2 }, { out[1], variables:global("calls"):item() })
        raises(function() variables:global "absent" end, "'absent'")
      end)
    end

    it("outlives its module", function()
      local weights = gpu.module(VARIABLES):global "weights"
      collectgarbage()
      gpu.zeros(4, "f32")
      assert.same({ { 1, 2 }, { 3, 4 } }, weights:totable())
    end)
  end)
end)
