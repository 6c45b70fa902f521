local gpu = require "gpu"
local support = require "spec.support"

local ONE = { grid = 1, block = 1 }

local PROGRAM = [[
  #include <chrono>
  #include <iostream>
  #include <vector>
  #include <cuda_runtime.h>
  #include "thrust/device_vector.h"
  #define WIDE 64
  using namespace std;

  class Timer {
    chrono::steady_clock::time_point start;
  public:
    Timer() : start(chrono::steady_clock::now()) {}
    virtual ~Timer() { cout << "done" << endl; }
  };
  struct Labels : Timer { using Timer::operator=; };
  template <class T, enable_if_t<traits<T>::size < 4, int> = 0> void small(T) {}
  struct Range { int first, last; string show() const { return to_string(first); } };
  static vector<vector<float>> history(3, vector<float>(2));
  template <class T> void report(const vector<T> &all) { for (auto &x : all) cout << x; }

  namespace demo {
    __constant__ int bias = 1;
    template <class T, int N> __global__ void fill(T *out) { out[threadIdx.x] = T(N) / 8 + bias; }
    __global__ void count(int *out, Range range) { *out = range.last - range.first; }
  }
  template <> __global__ void demo::fill<int, 0>(int *out) { *out = -1; }
  __global__ void twice(int *x) { *x *= 2; }
  __global__ void twice(float *x) { *x *= 2; }

  int main() {
    Timer timer;
    for (int n = 0; n < 2; n++) demo::fill<float, WIDE><<<1, 1>>>(nullptr);
    throw runtime_error("unfinished");
  }
]]

local function names_of(module)
  local names = {}
  for name in pairs(module) do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

describe("a whole CUDA program", function()
  support.on_interpreter(function()
    it("gives its kernels, and the instances that it names", function()
      local module = gpu.module(PROGRAM)
      assert.same({
        "demo::count", "demo::fill<float, 64>", "demo::fill<int, 0>", "twice(float *)",
        "twice(int *)",
      }, names_of(module))
      local out = gpu.zeros(1, "f32")
      module:global("demo::bias"):assign(100)
      module["demo::fill<float, 64>"]:launch(ONE, out)
      module["twice(float *)"]:launch(ONE, out)
      assert.equal(216, out[1])
    end)

    it("gives any instance by name, with or without its namespace", function()
      for name, expected in pairs {
        ["demo::fill<int, 20>"] = 3, ["fill<int,WIDE / 2>"] = 5, ["fill< int, 0 >"] = -1,
      } do
        local out = gpu.zeros(1, "i32")
        gpu.kernel(PROGRAM, { name = name }):launch(ONE, out)
        gpu.module(PROGRAM, { name = name })[name]:launch(ONE, out)
        assert.equal(expected, out[1])
      end
      local out = gpu.zeros(1, "i32")
      gpu.kernel(PROGRAM, { name = "count" }):launch(ONE, out, { first = 2, last = 9 })
      assert.equal(7, out[1])
    end)

    it("gives a kernel under a shorter key, if only one fits", function()
      local module = gpu.module(PROGRAM)
      assert.equal(module["demo::count"], module.count)
      assert.equal(module["demo::fill<float, 64>"], module["fill<float,64>"])
      assert.is_nil(module.thrice)
      support.raises(function() return module.twice end, "fits more than one", '"twice(int *)"')
      assert.is_nil(module["fill<int, 9>"])
      local template = "template <class T> __global__ void k(T *p) {}"
      support.raises(function() return gpu.module(template).k end, "'k' is a template")
      module = gpu.module(template .. "template __global__ void k<half>(half *);")
      assert.equal(module["k<__half>"], module.k)
      assert.same({ "k<__half>" }, names_of(module))
    end)

    it("gives the instances that a host function's own constants name", function()
      local source = [[
        __device__ void odd() { asm(""); }
        template <class T, int N> __global__ void k(T *p) { if constexpr (N == 9) odd(); *p = N; }
        void run(float *p, int n) {
          constexpr int TILE = 4, AREA = TILE * TILE;
          using Real = float;
          const int blocks = n / TILE;
          if (n) { const int TILE = 9; k<Real, TILE><<<1, 1>>>(p); k<Real, TILE><<<2, 1>>>(p); }
          k<Real, AREA + TILE><<<blocks, 1>>>(p);
        }]]
      assert.same({ "k<float, 20>" }, names_of(gpu.module(source)))
      local out = gpu.zeros(1, "f32")
      gpu.kernel(source):launch(ONE, out)
      assert.equal(20, out[1])
    end)

    it("takes long lists of instances, specialisations and constants", function()
      local lines = { "template <int N> struct S; template <int N> __device__ int f();" }
      local source = [[
        template <> struct S<@> { enum { value = @ }; };
        template <> __device__ int f<@>() { return 2 * @; }
        void host@() { k<@><<<1, 1>>>(0); }]]
      lines[2] = "__constant__ float row[] = {" .. ("-0.5, "):rep(250000) .. "};"
      lines[3] = "template <int N> __global__ void k(int *p) { *p = S<N>::value + f<N>(); }"
      for i = 1, 1000 do
        lines[#lines + 1] = source:gsub("@", i)
      end
      local module, out = gpu.module(table.concat(lines, "\n")), gpu.zeros(1, "i32")
      module["k<999>"]:launch(ONE, out)
      assert.same({ 2997, -0.5 }, { out[1], module:global "row"[250000] })
    end)

    it("says what is wrong with a name", function()
      local function refuses(source, name, ...)
        support.raises(function() gpu.kernel(source, { name = name }) end, ...)
      end
      local template = "template <class T> __global__ void k(T *p) {\n*p = p->x; }"
      refuses(template, nil, "'k' is a template", 'as in "k<float>"')
      refuses(template, "k", "'k' is a template")
      refuses(template, "k<flaot>", "unknown name 'flaot'")
      refuses(template, "k<3>", "the argument for 'T' must be a type")
      refuses(template, "k<int, int>", "takes 1 template argument, but is given 2")
      refuses(template, "k<float>", "<source>:2:9: 'float' has no member 'x'", "in 'k<float>'")
      refuses(template, "k<", "<name>:1:3: expected")
      refuses(PROGRAM, "twice", "fits 2 kernels: twice(int *), twice(float *)")
      refuses(PROGRAM, "thrice", "no kernel named 'thrice'")
    end)

    it("gives one kernel even if another is not covered", function()
      local source = [[
        __global__ void sample(float *out, cudaTextureObject_t t) { *out = tex1D<float>(t, 0); }
        __global__ void one(float *out) { *out = 1; }
      ]]
      assert.is_true(gpu.kernel(source, { name = "one" }).checked)
      support.raises(function() gpu.module(source) end, ":1:76: textures", "'tex1D'")
    end)
  end)
end)

describe("source that our compiler refuses", function()
  local sources = {
    cuda = [[
      __device__ int sum_to(int n) { return n ? n + sum_to(n - 1) : 0; }
      __global__ void k(int *out, int base) {
        int i = blockIdx.x * blockDim.x + threadIdx.x, doubled;
        asm("add.s32 %0, %1, %1;" : "=r"(doubled) : "r"(base));
        out[i] = doubled + i;
      }]],
    opencl = [[
      typedef int pair __attribute__((ext_vector_type(2)));
      __kernel void k(__global int *out, int base) {
        pair both = base;
        out[get_global_id(0)] = both.x + both.y + get_global_id(0);
      }]],
  }
  local constructs = { cuda = ":4:9: inline assembly", opencl = ":1:39: vector types made by" }

  support.each_backend(function(device)
    for language, source in pairs(sources) do
      if language ~= device.backend then
        it(("is an error that names the construct, in %s"):format(language), function()
          support.raises(function() gpu.kernel(source) end, constructs[language])
        end)
      else
        it("runs unchecked on its own device, and only there", function()
          local kernel, out = gpu.kernel(source), gpu.zeros(301, "i32")
          assert.is_false(kernel.checked)
          kernel(out:slice { 1, 300 }, 5)
          assert.same({ 10, 309, 0 }, { out[1], out[300], out[301] })
          assert.equal(source, kernel:source(language))
          support.raises(function() kernel(out, 0.5) end, "parameter 'base'")
          support.raises(function() kernel(out:to "cpu", 5) end, constructs[language])
          support.raises(function() kernel:source "ir" end, constructs[language])
          support.raises(function() gpu.module(source):global "x" end, "out of reach")
        end)

        it("is not offered if checks are asked for, and keeps our message if refused", function()
          for _, options in ipairs { { check = true }, { sanitize = true } } do
            support.raises(function() gpu.kernel(source, options) end, constructs[language])
          end
          support.raises(function() gpu.kernel(source .. " nonsense(") end, "<source>:")
        end)
      end
    end

    it("may have recursion, virtual functions and overloaded kernels", function()
      local source = [[
        __device__ int sum_to(int n) { return n ? n + sum_to(n - 1) : 0; }
        __global__ void k(int *out) { *out = sum_to(*out); }
        __global__ void k(float *out) {}]]
      local virtual = [[
        struct Shape { __device__ virtual int sides() { return 0; } };
        struct Square : Shape { __device__ int sides() override { return 4; } };
        __global__ void k(int *out) { Square square; Shape &shape = square; *out = shape.sides();}]]
      if device.backend ~= "cuda" then
        support.raises(function() gpu.module(source) end, ":1:55: recursion", "'sum_to'")
        support.raises(function() gpu.module(virtual) end, ":1:24: virtual functions")
        return
      end
      local out = gpu.array({ 4 }, "i32")
      gpu.module(source)["k(int *)"]:launch(ONE, out)
      assert.equal(10, out[1])
      gpu.kernel(virtual):launch(ONE, out)
      assert.equal(4, out[1])
    end)

    if device.backend == "cuda" then
      it("runs there without its host code", function()
        local kernel = gpu.kernel(PROGRAM .. [[
          #include <cuda_fp16.h>
          struct Opaque : std::vector<int> {};
          enum { STEP = 3 };
          template <int N> __global__ void k(int *out, Range range) {
            extern __shared__ uint32_t room[];
            asm("mov.u32 %0, %%laneid;" : "=r"(room[threadIdx.x]));
            __syncthreads();
            out[threadIdx.x] = (room[3 - threadIdx.x] * STEP >> 0) + N + range.last;
          }]], { name = "k<100>" })
        local out = gpu.zeros(4, "i32")
        kernel:launch({ grid = 1, block = 4, shared = 16 }, out, { first = 0, last = 1000 })
        assert.same({ 1109, 1106, 1103, 1100 }, out:totable())
      end)
    end
  end)
end)
