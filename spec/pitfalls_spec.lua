-- Kinds of fault that users of similar systems have reported. Those that need a C program are in
-- host_spec.lua.
local gpu = require "gpu"
local support = require "spec.support"

local raises = support.raises
local MB = 1 << 20

local SOURCE = [[
  #define I ((long long)blockIdx.x * blockDim.x + threadIdx.x)
  __global__ void scale(float *y, const float *x, float a) { y[I] = a * x[I]; }
  __global__ void keep(double *out, double given) { out[0] = given; out[1] = DEFINED; }
  __global__ void guarded(int *out, const int *x, int n) { out[I] = I < n && x[I] > 0; }
  __global__ void mark(unsigned char *out) { out[I] += I >> 31; }
]]

support.each_device(function(device)
  local module = gpu.module(SOURCE, { defines = { DEFINED = math.pi } })
  local settings = gpu.configure()

  local function limit_memory(bytes)
    collectgarbage()
    gpu.configure { memory_limit = device:memory().used + bytes }
  end
  after_each(function() gpu.configure(settings) end)

  for _, mode in ipairs { "incremental", "generational" } do
    it("collects dropped arrays under a limit, in " .. mode .. " mode", function()
      local previous = collectgarbage(mode)
      finally(function() collectgarbage(previous) end)
      limit_memory(64 * MB)
      local recent = {}
      for i = 1, 1000 do
        recent[i % 2] = gpu.zeros(MB, "f64")
      end
      assert.equal(0, recent[0][MB])
    end)
  end

  it("gives up idle blocks before running out of memory", function()
    limit_memory(100 * MB)
    gpu.zeros(50 * MB, "u8"):free()
    local larger = gpu.ones(80 * MB, "u8")
    local memory = device:memory()
    assert.equal(1, larger[#larger])
    assert.is_true(memory.used + memory.cached <= memory.total)
  end)

  it("never reads a double's bits as a float", function()
    local y = gpu.zeros(2, "f32")
    module.scale(y, gpu.array({ 1, 2 }, "f32"), 0.5)
    assert.same({ 0.5, 1 }, y:totable())
    raises(function() module.scale(y, gpu.ones(2, "f64"), 1) end, "'x'", "f32", "f64")
  end)

  it("never ignores a view's strides", function()
    local matrix = gpu.ones({ 2, 3 }, "f32")
    raises(function() module.scale(matrix, matrix:transpose(), 1) end, "'x'", "contiguous")
  end)

  it("assigns between overlapping views as if through a copy", function()
    local row = gpu.range(1, 100000, "i32")
    row:slice({ 2, -1 }):assign(row:slice { 1, -2 })
    assert.equal(string.pack("i4", 1) .. gpu.range(1, 99999, "i32"):tobytes(), row:tobytes())
    local square = gpu.range(1, 4, { dtype = "i32", shape = { 2, 2 } })
    assert.same({ { 1, 3 }, { 2, 4 } }, square:assign(square:transpose()):totable())
    assert.same({ { 3, 1 }, { 3, 1 } }, square:assign(square[1]:slice { 2, 1, -1 }):totable())
  end)

  it("does everything with empty arrays", function()
    local empty = gpu.zeros({ 2, 0 }, "f32")
    module.scale(empty, gpu.frombytes("", "f32"), 1)
    module.scale:launch({ shape = { 0, 5 } }, empty, empty, 1)
    module.scale:launch({ grid = 0, block = 32 }, empty, empty, 1)
    gpu.synchronize()
    empty:assign(1):assign(""):assign({}):assign(empty)
    assert.same({ {}, {} }, empty:clone():astype("i8"):to("cpu"):totable())
    assert.same({ 0, 7 }, empty:transpose():reshape({ 0, 7 }).shape)
    assert.equal("", empty:slice({ 2 }, { 5, 9 }):tobytes())
    raises(function()
      module.scale:launch({ shape = 1 }, empty, empty, 1)
      gpu.synchronize()
    end, "out of bounds", "0 elements")
  end)

  it("loses no digits of an argument or a define", function()
    local out = gpu.zeros(2)
    module.keep:launch({ shape = 1 }, out, math.huge)
    assert.same({ math.huge, math.pi }, out:totable())
  end)

  it("does not evaluate the right of && when the left is false", function()
    local out = gpu.zeros(4, "i32")
    module.guarded:launch({ shape = 4 }, out, gpu.ones(2, "i32"), 2)
    assert.same({ 1, 1, 0, 0 }, out:totable())
  end)

  it("says where the size of dynamic shared memory comes from", function()
    local kernel = gpu.kernel [[
      __global__ void k(int *a) { extern __shared__ int s[]; s[*a] = 1; *a = s[0]; }]]
    support.raises(function()
      kernel:launch({ grid = 1, block = 1 }, gpu.zeros(1, "i32"))
      gpu.synchronize()
    end, "which has 0 elements (the launch's `shared` gives its size in bytes)")
  end)

  it("points to loadfile when it is given a path", function()
    support.raises(function() gpu.kernel "my kernels/axpy.cu" end, "gpu.loadfile reads a file")
  end)

  it("compiles a function that was typed at the prompt", function()
    local output = support.run(([[
      printf '%%s\n' 'gpu = require "gpu" gpu.use "%s" a = gpu.zeros(2)' 'function f(b)' \
        'b[gpu.index()] = 21 end' 'gpu.kernel(f)(a)' 'a[1] + a[2]' | "$LUA" -i]])
      :format(gpu.device().id))
    assert.matches("42.0", output, 1, true)
  end)

  it("works after a failed compile", function()
    raises(function() gpu.kernel "__global__ void k(int *a) { a[0] = ; }" end, ":1:36:", "^")
    local out = gpu.zeros(1, "i32")
    gpu.kernel "__global__ void k(int *a) { a[0] = 5; }" (out)
    assert.equal(5, out[1])
  end)

  it("keeps an input that is dropped while its kernel is queued", function()
    local x, y = gpu.full(4096, 3, "f32"), gpu.zeros(4096, "f32")
    module.scale(y, x, 2)
    x:free()
    gpu.full(4096, -1, "f32"):free()
    device:trim()
    assert.same({ 6, 6 }, { y[1], y[4096] })
  end)

  it("sees an edited header", function()
    local folder <close> = support.temporary_folder()
    local source = '#include "value.h"\n__global__ void k(int *a) { a[0] = VALUE; }'
    local out = gpu.zeros(1, "i32")
    for value = 1, 2 do
      support.write_file(folder.path .. "/value.h", "#define VALUE " .. value)
      gpu.kernel(source, { include = { folder.path } })(out)
      assert.equal(value, out[1])
    end
  end)

  it("reads and writes decimal points under a locale of commas", function()
    local output, status = support.run_lua(
      [[
        local gpu = require "gpu"
        if not os.setlocale "de_DE.UTF-8" then os.exit(77) end
        local source = [=[
          __global__ void k(double *a) { a[0] = 0.45; a[1] = X; printf("%.2f\n", a[0]); }
        ]=]
        local out = gpu.zeros(2)
        gpu.kernel(source, { defines = { X = 1 / 4 } }):launch({ shape = 1 }, out)
        assert(out[1] == 45 / 100 and out[2] == 1 / 4)
        print(out:to "cpu", os.setlocale())
      ]],
      { LUA_GPU_DEVICE = device.id }
    )
    if status == 77 then
      return pending "needs the locale de_DE.UTF-8"
    end
    assert.equal("0.45\narray({0.45, 0.25}, f64)\tde_DE.UTF-8\n", output)
  end)

  it("leaves the float mode as it was, even with fast_math", function()
    local y = gpu.ones(1, "f32")
    gpu.kernel("__global__ void k(float *y) { y[0] /= 4; }", { fast_math = true })(y)
    assert.equal(0.25, y[1])
    local smallest_normal = tonumber "0x1p-1022"
    assert.equal(string.pack("i8", 1 << 51), string.pack("d", smallest_normal / 2))
    assert.equal(1, 1 + smallest_normal)
  end)

  it("indexes past 2^31 elements #slow", function()
    local size = (1 << 31) + 1000
    if device.max_allocation < size then
      return pending "needs an array of 2 GiB"
    end
    local bytes <close> = gpu.ones(size, "u8")
    module.mark(bytes)
    bytes[size] = 9
    assert.same({ 1, 2, 9 }, { bytes[1 << 31], bytes[(1 << 31) + 1], bytes[size] })
    assert.same({ 9, 1, 1 }, bytes:slice({ -1, 1, -(1 << 30) }):clone():totable())
  end)
end)

describe("a missing CUDA device", function()
  it("is an error, never a fall back to the CPU", function()
    local output, status = support.run_lua(
      'require("gpu").zeros(1)',
      { LUA_GPU_DEVICE = "cuda", CUDA_VISIBLE_DEVICES = "", CUDA_STANDIN_DEVICES = 0 }
    )
    assert.equal(1, status)
    assert.matches("LUA_GPU_DEVICE: device 'cuda' is not available: %S", output)
  end)
end)
