local gpu = require "gpu"
local support = require "spec.support"

local function cuda(body, declarations)
  return ("%s\n__global__ void k(float *out, const int *in, int n) {\n%s\n}"):format(
    declarations or "", body)
end

local function opencl(body)
  return ("__kernel void k(__global float *out, int n) {\n%s\n}"):format(body)
end

local function refuses(source, ...)
  return support.raises(function() gpu.module(source, { check = true }) end, ...)
end

-- Each row is a source and what its error must say.
local function refuses_each(rows)
  for _, row in ipairs(rows) do
    it(row[2], function() refuses(table.unpack(row)) end)
  end
end

describe("a mistake in C source", function()
  setup(function() gpu.use "cpu" end)

  it("is shown with its line, its column and a caret", function()
    refuses(cuda "  out[0] = 1 +* 2;", ":3:15: ", "\n  out[0] = 1 +* 2;\n              ^")
    refuses(cuda "  int i = 0\n  out[i] = 1;", ":3:12: expected ';'")
  end)

  it("is reported in a function that no kernel calls", function()
    refuses(cuda("", "__device__ int idle() { return lost; }"), ":1:32: unknown name 'lost'")
  end)

  describe("is explained:", function()
    refuses_each {
      { cuda "out[threadidx.x] = 0;", "did you mean 'threadIdx'?" },
      { cuda "int total; totl = 1;", "did you mean 'total'?" },
      { cuda "flaot x;", "unknown type 'flaot'; did you mean 'float'?" },
      { cuda "__synchthreads();", "did you mean '__syncthreads'?" },
      { cuda "out[0] = sqrtff(2);", "did you mean 'sqrtf'?" },
      { opencl "get_globl_id(0);", "did you mean 'get_global_id'?" },
      { cuda("P p; p.widht = 1;", "struct P { int width; };"), "did you mean 'width'?" },
      { cuda "float tile[TILE];", "pass it in the option 'defines'" },
      { cuda "n = get_local_id(0);", "it belongs to OpenCL C" },
      { opencl "n = threadIdx.x;", "it belongs to CUDA C" },
      { cuda("helper();", "void helper() {}"), "'helper' is a host function" },
      { cuda("n = count;", "int count = 3;"), "'count' is a host variable" },
      { cuda("P p;", "struct P { flaot x; };"), "that is why 'P' cannot be used", ":1:12:" },
      { cuda "float sums[n];", "known at compile time, and 'n' is not" },
      { cuda "float sums[1 / 0];", "must be a constant" },
      { cuda "float sums[-1];", "at least 1" },
      { cuda "in[0] = 1;", "cannot assign to what 'in' points to: it is const" },
      { cuda("table[0] = 1;", "__constant__ int table[2];"), "'table': it is in constant memory" },
      { cuda "threadIdx.x = 1;", "it is a value" },
      { cuda "int *p = in;", "cannot convert 'const int *' to 'int *'" },
      { cuda "float x = out;", "subscript it" },
      { cuda "out[1.5] = 0;", "a subscript must be an integer" },
      { cuda "n[0] = 0;", "only an array or a pointer can be subscripted" },
      { cuda "out[0] = out[1] % 2;", "use fmod()" },
      { cuda "out[0] = out[1] ^ 2;", "use pow()" },
      { cuda "float4 v = 0;", "use make_float4()" },
      { cuda "float2 v; v.z = 1;", "its components are x, y" },
      { cuda "make_float3(1, 2);", "needs 3 components, but 2 are given" },
      { opencl "int4 i = 0; float4 f = i;", "use convert_float4()" },
      { opencl "int4 i = 0; if (i > 0) return;", "use any() or all()" },
      { opencl "int4 i; i.xx = 1;", "names a component twice" },
      { opencl "as_long(n);", "the same size" },
      { cuda "atomicAdd(out[0], 1);", "cannot take the arguments (float, int); it takes (T *p" },
      { cuda "__syncthreads;", "must be called" },
      { cuda("f(1, 2);", "__device__ void f(int) {}"), "takes 1 argument, but is given 2" },
      { cuda("f(1);", "__device__ void f(int *) {}"), "for argument 1 of 'f'" },
      { cuda("f(1L);", "__device__ void f(int) {} __device__ void f(float) {}"), "ambiguous" },
      { cuda("f();", "__device__ void f();"), "declared, but never defined" },
      { cuda("n = f();", "__device__ int f() {}"), "has no 'return'" },
      { cuda("f(n);", "__device__ int f(int n) { return n ? f(n - 1) : 0; }"), "recursion" },
      { cuda "return 1;", "returns void" },
      { cuda "break;", "not inside a loop or a switch" },
      { cuda "goto away;", "there is no label 'away'" },
      { cuda "switch (n) { case 1: case 2 - 1:; }", "already has a case" },
      { cuda "int n;", "already declared" },
      { cuda "int pair[2] = {1, 2, 3};", "too many initialisers for 'int[2]'" },
      { cuda "__shared__ int total = 0;", "cannot have an initialiser" },
      { cuda "if (n) {", "expected a '}' to close this '{'" },
      { cuda "}", "has no '{' to match" },
      { cuda 'printf("%d", out[0]);', "'%d' needs an integer, but this is 'float'" },
      { cuda 'printf("%f %f", out[0]);', "no argument for the '%f'" },
      { cuda 'printf("%n", in);', "no conversion '%n'" },
      { cuda 'printf("done", n);', "no conversion for this argument" },
      { cuda 'static_assert(sizeof(float3) == 16, "as in OpenCL");', "failed: as in OpenCL" },
      { "__global__ int k() { return 1; }", "a kernel must return void" },
      { "__kernel void k(float *out) {}", "must be __global, __local or __constant" },
    }
  end)

  describe("is not blamed for what is valid but not covered:", function()
    refuses_each {
      { cuda("S s;", "struct S { __device__ virtual int f(); };"), "virtual functions" },
      { cuda("S s;", "struct S { int *p; __device__ ~S() { *p = 0; } };"), "destructors" },
      { cuda "int *p = new int;", "allocations" },
      { "struct S { int low : 4; }; __global__ void k(S s) {}", "bit-fields" },
      { opencl "half h = 1; h * h;", "half-precision" },
      { cuda "out[0] = tex2D<float>(t, 0, 0);", "textures" },
      { cuda 'asm volatile("exit;");', "inline assembly" },
      { "__kernel void k(read_only image2d_t picture) {}", "images" },
    }
  end)

  describe("that passes a limit is refused:", function()
    -- In each copy of `step`, @ is its number and $ the one before.
    local function numbered(first, step, count)
      local lines = { first }
      for i = 1, count do
        lines[#lines + 1] = step:gsub("[@$]", { ["@"] = i, ["$"] = i - 1 })
      end
      return table.concat(lines, "\n")
    end

    local function calling_each_other(body, count)
      return numbered("__device__ void f0() {}", "__device__ void f@() {" .. body .. "}", count)
    end

    it("nesting of every kind", function()
      local deep = 100000
      for _, body in ipairs {
        "n = " .. ("("):rep(deep) .. "1" .. (")"):rep(deep) .. ";",
        ("{"):rep(deep) .. ("}"):rep(deep),
        ("if (n) "):rep(deep) .. ";",
        "n = " .. ("- "):rep(deep) .. "1;",
        ("n = "):rep(deep) .. "1;",
        "n = " .. ("n ? 1 : "):rep(deep) .. "1;",
        "n = " .. ("n && "):rep(deep) .. "1;",
        "out = out" .. (" + 1"):rep(deep) .. ";",
        "int " .. ("*"):rep(deep) .. "p;",
        "int a" .. ("[1]"):rep(deep) .. ";",
        "int " .. ("("):rep(deep) .. "*p" .. (")"):rep(deep) .. ";",
        "int a = " .. ("{"):rep(deep) .. ("}"):rep(deep) .. ";",
        ("struct { "):rep(deep) .. ("} s;"):rep(deep),
      } do
        refuses(cuda(body), "nested too deeply")
      end
    end)

    refuses_each {
      { cuda "char huge[1L << 40][1L << 40];", "this type is too large" },
      {
        cuda("f40();", calling_each_other("f$(); f$();", 40)),
        "the kernel is too large",
      },
      {
        cuda("f2000();", calling_each_other("f$();", 2000)),
        "calls inside one another",
      },
    }

    it("but a long sum or a long chain of else-if is not nesting", function()
      local out = gpu.zeros(2, "f32")
      local chain = numbered("if (n == 0) out[1] = 0;", "else if (n == @) out[1] = -@;", 400)
      gpu.kernel(cuda("out[0] = n" .. (" + n"):rep(20000) .. ";" .. chain))
        :launch({ grid = 1, block = 1 }, out, gpu.zeros(1, "i32"), 399)
      assert.same({ 20001 * 399, -399 }, out:totable())
    end)
  end)
end)
