local gpu = require "gpu"
local programs = require "spec.barrier_programs"
local support = require "spec.support"

local ONE_THREAD = { grid = 1, block = 1 }

local AXPY = [[
  __global__ void axpy(float *result, const float *input, float factor, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
      result[i] += factor * input[i] + 0.45f;
  }]]

-- Each of these names means something to one of the devices' compilers.
local AWKWARD_NAMES = [[
  __global__ void kernel(int *global, int local, int half, int M_PI_2_, int u32, int FAULT) {
    int barrier = local * 2, t_1 = half + barrier, fault = u32 * t_1, _ = FAULT - fault;
    for (int constant = 0; constant < local; constant++) global[0] += _ + M_PI_2_ + constant;
  }]]

local ATOMICS = [[
  __global__ void atomics(int *i, unsigned *u, long long *l, unsigned long long *w, float *f,
                          double *d) {
    __shared__ float sum;
    __shared__ unsigned long long most;
    int t = threadIdx.x;
    if (t == 0) sum = most = 0;
    __syncthreads();
    atomicAdd(&i[0], -t); atomicMin(&i[1], -t); atomicMax(&i[2], t - 9); atomicXor(&i[3], 1 << t);
    atomicInc(&u[0], 4); atomicDec(&u[1], 4); atomicMax(&u[2], t - 1u); atomicCAS(&u[3], 0, 7);
    atomicMin(&l[0], -1LL << (32 + t)); atomicMax(&l[1], t - 3LL);
    atomicAdd(&w[0], 1ULL << 33); atomicOr(&w[1], 1ULL << (40 + t)); atomicExch(&w[2], 5ULL);
    atomicAdd(&f[0], 0.25f); atomicExch(&f[1], -2.5f); atomicAdd(&f[2], 1.0f);
    atomicAdd(&d[0], 0.1 * 5);
    atomicAdd(&sum, (float)t); atomicMax(&most, 1ULL << (56 + t));
    __syncthreads();
    f[3] = sum; w[3] = most;
  }]]

local function deeply_nested(depth)
  local parts = { "__global__ void deep(int *out, int n) { int sum = 0;" }
  for level = 1, depth do
    table.insert(parts, ("if (n > %d) { out[0] = sum += %d;"):format(level, level))
  end
  table.insert(parts, "for (int i = 0; i < n; i++) { if (i == 3) break; out[1] += i; }")
  return table.concat(parts, "\n") .. ("}"):rep(depth + 1)
end

describe("Printed source", function()
  it("keeps the user's names, and has loops rather than gotos", function()
    local kernel = gpu.kernel(AXPY, { check = false })
    for _, target in ipairs { "cuda", "opencl" } do
      local text = kernel:source(target)
      for _, part in ipairs { "axpy", "result", "factor", "for (;;)", "break;", "0.45f" } do
        assert(text:find(part, 1, true), part .. " is not in\n" .. text)
      end
      assert.falsy(text:find "goto")
      assert.falsy(text:find "FAULT")
    end
  end)

  it("asks OpenCL for no contraction, and only for the extensions that it uses", function()
    local plain, rich = gpu.kernel(AXPY):source "opencl", gpu.kernel(ATOMICS):source "opencl"
    assert.truthy(plain:find "FP_CONTRACT OFF")
    assert.falsy(plain:find "EXTENSION" or plain:find "double")
    assert.truthy(rich:find "cl_khr_fp64" and rich:find "cl_khr_int64_base_atomics")
    assert.falsy(gpu.kernel(AXPY, { fast_math = true }):source("opencl"):find "FP_CONTRACT")
  end)

  it("divides by a constant plainly, and defines a helper only for a variable", function()
    local source = "__global__ void k(int *out, int n) { out[0] = out[1] / %s; }"
    assert.falsy(gpu.kernel(source:format "7"):source("cuda"):find "sdiv")
    assert.truthy(gpu.kernel(source:format "n"):source("cuda"):find "sdiv")
  end)

  it("has no vote where all threads plainly reach every barrier", function()
    local kernel = gpu.kernel(
      [[__global__ void k(int *out, int n) {
          for (int i = 0; i < n; i++) { if (threadIdx.x < i) out[threadIdx.x]++; __syncthreads(); }
        }]],
      { check = false }
    )
    assert.falsy(kernel:source("opencl"):find "vote")
  end)

  local toolkit = os.getenv "CUDA_HOME" or "/usr/local/cuda"
  local header = io.open(toolkit .. "/include/nvrtc.h")
  if header then
    header:close()
    it("compiles to machine code with NVRTC, which needs no GPU", function()
      local folder <close> = support.temporary_folder()
      local compiler, root = support.quote(folder.path .. "/compile"), support.quote(toolkit)
      local build =
      "cc spec/nvrtc_compile.c -I%s/include -L%s/lib64 -Wl,-rpath,%s/lib64 -lnvrtc -o %s"
      assert.same({ "", 0 }, { support.run(build:format(root, root, root, compiler)) })
      local sources = { AXPY, AWKWARD_NAMES, ATOMICS, deeply_nested(150), (programs.generate(1)) }
      for path in support.run("ls bench/kernels/*.cl"):gmatch "[^\n]+" do
        local file <close> = assert(io.open(path))
        table.insert(sources, file:read "a")
      end
      for _, source in ipairs(sources) do
        local path = folder.path .. "/printed.cu"
        support.write_file(path, gpu.kernel(source):source "cuda")
        assert.same({ "", 0 }, { support.run(compiler .. " < " .. support.quote(path)) }, source)
      end
    end)
  else
    pending("needs the CUDA toolkit, under CUDA_HOME, to compile with NVRTC")
  end

  support.each_device(function(device)
    it("keeps users' names apart from the device's", function()
      local out = gpu.zeros(1, "i32")
      gpu.kernel(AWKWARD_NAMES):launch(ONE_THREAD, out, 2, 3, 4, 5, 6)
      assert.equal(2 * (6 - 5 * 7 + 4) + 1, out[1])
    end)

    it("writes float literals to the bit", function()
      local doubles = { 0.1, math.pi, -0.0, 1e22, 1e23, 5e-324, 1.7976931348623157e308, 2 ^ 53 + 2 }
      local singles = { 0.45, 1 / 3, -0.0, 16777216, 1e-45, 3.4028234e38, 7.038531e-26, 1e10 }
      local lines = { "__global__ void k(double *d, float *f) {" }
      for i = 1, #doubles do
        local single = string.unpack("f", string.pack("f", singles[i]))
        table.insert(lines, ("d[%d] = %a; f[%d] = %af;"):format(i - 1, doubles[i], i - 1, single))
      end
      table.insert(lines, "d[8] = -INFINITY; f[8] = INFINITY; }")
      local d, f = gpu.zeros(9, "f64"), gpu.zeros(9, "f32")
      gpu.kernel(table.concat(lines, "\n")):launch(ONE_THREAD, d, f)
      doubles[9], singles[9] = -math.huge, math.huge
      assert.equal(string.pack(("d"):rep(9), table.unpack(doubles)), d:tobytes())
      assert.equal(string.pack(("f"):rep(9), table.unpack(singles)), f:tobytes())
    end)

    it("saturates each conversion from a float, and turns NaN into 0", function()
      local kernel = gpu.kernel [[
        __global__ void k(long long *out, const double *in) {
          double d = in[threadIdx.x];
          float f = d;
          out += 8 * threadIdx.x;
          out[0] = (int)d; out[1] = (unsigned)d; out[2] = (long long)d;
          out[3] = (unsigned long long)d;
          out[4] = (int)f; out[5] = (unsigned)f; out[6] = (long long)f;
          out[7] = (unsigned long long)f;
        }]]
      local top, least, most = 0x7fffffff, math.mininteger, math.maxinteger
      local cases = {
        { 0 / 0, 0, 0, 0, 0 },
        { -2.75, -2, 0, -2, 0 },
        { 2 ^ 31, top, 1 << 31, 1 << 31, 1 << 31 },
        { 2 ^ 32, top, 0xffffffff, 1 << 32, 1 << 32 },
        { 2 ^ 63, top, 0xffffffff, most, least },
        { 2 ^ 64, top, 0xffffffff, most, -1 },
        { math.huge, top, 0xffffffff, most, -1 },
        { -2 ^ 63, -top - 1, 0, least, 0 },
        { -math.huge, -top - 1, 0, least, 0 },
      }
      local inputs, expected = {}, {}
      for i, case in ipairs(cases) do
        inputs[i] = case[1]
        expected[i] = { case[2], case[3], case[4], case[5], table.unpack(case, 2) }
      end
      local out = gpu.zeros({ #cases, 8 }, "i64")
      kernel:launch({ grid = 1, block = #cases }, out, gpu.array(inputs, "f64"))
      assert.same(expected, out:totable())
    end)

    it("has every atomic, whether or not the device does", function()
      local arrays = {}
      for i, dtype in ipairs { "i32", "u32", "i64", "u64", "f32", "f64" } do
        arrays[i] = gpu.zeros(4, dtype)
      end
      arrays[5][3] = 0 / 0
      gpu.kernel(ATOMICS):launch({ grid = 1, block = 7 }, table.unpack(arrays))
      assert.same({ -21, -6, 0, 127 }, arrays[1]:totable())
      assert.same({ 2, 3, 0xffffffff, 7 }, arrays[2]:totable())
      assert.same({ -1 << 38, 3, 0, 0 }, arrays[3]:totable())
      assert.same({ 7 << 33, 127 << 40, 5, 1 << 62 }, arrays[4]:totable())
      local floats = arrays[5]:totable()
      assert.same({ 1.75, -2.5, true, 21 },
        { floats[1], floats[2], floats[3] ~= floats[3], floats[4] })
      assert.equal(3.5, arrays[6][1])
    end)

    it("sees a write through one type when it reads through another", function()
      local kernel = gpu.kernel [[
        __global__ void k(float *floats, void *same, int *out, int at) {
          floats[0] = 1.0f;
          ((short *)same)[at] = 0x4000;
          out[0] = floats[0];
          ((int *)same)[0] = 0;
          floats[at - 1] = 4.0f;
          out[1] = ((int *)same)[0];
        }]]
      local floats, out = gpu.zeros(1, "f32"), gpu.zeros(2, "i32")
      kernel:launch(ONE_THREAD, floats, floats, out, 1)
      assert.same({ 2, 0x40800000 }, out:totable())
    end)

    it("runs exactly the threads of a shape, past a GPU's limits on y and z", function()
      local kernel = gpu.kernel [[
        __kernel void k(__global int *out, int width, int height) {
          size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
          out[(z * height + y) * width + x] += (z * height + y) * width + x + get_work_dim() - 2;
        }]]
      for _, shape in ipairs { { 3, 5, 7 }, { 70001, 1, 1 }, { 2, 66001, 1 } } do
        local count = shape[1] * shape[2] * shape[3]
        local out = gpu.zeros(count, "i32")
        kernel:launch({ shape = shape, block = { 2, 1, 1 } }, out, shape[3], shape[2])
        assert(out:tobytes() == gpu.range(1, count, "i32"):tobytes())
      end
    end)

    it("reads a different size in each arm of a branch", function()
      local source = [[
        __global__ void k(int *out) {
          int t = threadIdx.x;
          if (out[t] & 1) out[t] = blockDim.y;
          else if (out[t] & 2) out[t] = blockDim.z;
        }]]
      local out = gpu.array({ 1, 2, 4 }, "i32")
      gpu.kernel(source, { check = false }):launch({ grid = 1, block = 3 }, out)
      assert.same({ 1, 1, 4 }, out:totable())
      local by_axis = gpu.kernel [[
        __kernel void k(__global int *out) {
          int t = get_local_id(0);
          out[t] = get_num_groups(t + 1);
        }]]
      by_axis:launch({ grid = { 1, 3, 5 }, block = 3 }, out)
      assert.same({ 3, 5, 1 }, out:totable())
    end)

    it("passes more arguments than fit among a device's parameters", function()
      local kernel = gpu.kernel [[
        struct Many { long long values[600]; };
        __global__ void k(long long *out, Many many, float last) {
          for (int i = 0; i < 600; i++) out[i] += many.values[i] * (long long)last;
        }]]
      local out, values = gpu.zeros(600, "i64"), gpu.range(1, 600):totable()
      kernel:launch(ONE_THREAD, out, { values = values }, 2)
      kernel:launch(ONE_THREAD, out, { values = values }, 3)
      assert.same(gpu.range(5, 3000, 5):totable(), out:totable())
    end)

    it("has fixed and dynamic shared memory past 48 KB", function()
      if device.max_shared < 64 << 10 then
        return pending("the device has less shared memory than that")
      end
      local source = [[
        __global__ void k(int *out, int extra) {
          __shared__ int fixed[COUNT];
          extern __shared__ int dynamic[];
          for (int i = threadIdx.x; i < COUNT; i += 2) fixed[i] = i;
          for (int i = threadIdx.x; i < extra; i += 2) dynamic[i] = -i;
          __syncthreads();
          out[threadIdx.x] = threadIdx.x ? fixed[COUNT - 2] : dynamic[extra - 1];
        }]]
      for count, extra in pairs { [100] = 15000, [14000] = 2000 } do
        local out = gpu.zeros(2, "i32")
        local kernel = gpu.kernel(source, { defines = { COUNT = count } })
        kernel:launch({ grid = 1, block = 2, shared = 4 * extra }, out, extra)
        assert.same({ 1 - extra, count - 2 }, out:totable())
      end
    end)

    it("nests more deeply than C compilers allow braces to", function()
      local out = gpu.zeros(2, "i32")
      gpu.kernel(deeply_nested(150)):launch(ONE_THREAD, out, 200)
      assert.same({ 150 * 151 // 2, 3 }, out:totable())
    end)
  end)
end)
