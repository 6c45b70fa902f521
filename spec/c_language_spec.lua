local c_support = require "spec.c_support"
local gpu = require "gpu"
local support = require "spec.support"

local check_values, single = c_support.check_values, c_support.single

-- Plain C, whose expected values come from the system's compiler.
local DECLARATIONS = [=[
  enum Color { RED, GREEN = 5, BLUE, };
  enum { WIDE = BLUE * 2 + sizeof(short) };
  typedef struct { float x, y; } Point;
  typedef int Row[3];
  struct Node { struct Node *next; int value; };
  struct Mixed { char tag; double weight; short counts[3]; Point at; };
  struct Holder { int kind; union { float real; unsigned bits; }; struct { int a, b; }; };
  union Bytes { unsigned word; unsigned char bytes[4]; };
  struct Large { int items[200]; };
  struct __attribute__((aligned(16))) Padded { int only; };
  _Static_assert(sizeof(struct Padded) == 16, "padded");
  CONSTANT int primes[] = {2, 3, 5, [5] = 13, 17};
  CONSTANT struct Mixed defaults = {'q', 2.5, {1, 2}, .at.y = -1};
  CONSTANT char greeting[] = "he" "llo";

  DEVICE static inline int later(int x);
  DEVICE Point flip(Point p) { float x = p.x; p.x = p.y; p.y = x; return p; }
  DEVICE void exchange(int **a, int **b) { int *kept = *a; *a = *b; *b = kept; }
  DEVICE int trace(int m[][3], int n) { int sum = 0; while (n--) sum += m[n][n]; return sum; }
  DEVICE struct Large squares(int from) {
    struct Large large = {{0}};
    for (int i = from; i < 200; i++) large.items[i] = i * i;
    return large;
  }
  DEVICE int classify(int x) {
    int score = 0;
    switch (x) {
    case 1: score += 1;
    case 2: case 3: score += 10; break;
    default: score = -1;
    case GREEN: { int doubled = score * 2; return doubled - 100; }
    }
    return score;
  }
  DEVICE int steps(int n) {
    int count = 0;
  again:
    if (n == 1) goto done;
    n = n % 2 ? 3 * n + 1 : n / 2;
    count++;
    goto again;
  done:
    return count;
  }
  DEVICE int first_pair(int total) {
    int i, j;
    for (i = 0; i < 9; i++)
      for (j = 0; j < 9; j++) {
        if (j < i) continue;
        if (i * j == total) goto found;
      }
    return -1;
  found:
    return i * 10 + j;
  }
  DEVICE int bump(int *counter) { return ++*counter; }
  DEVICE int length_of(const char *text) { int n = 0; while (*text++) n++; return n; }
  DEVICE static inline int later(int x) { return x + 1; }
]=]

local STATEMENTS = [=[
  int grid[3][3] = {{1, 2, 3}, 4, 5, 6, [2][2] = I(9)}, (*rows)[3] = grid;
  Row *last = &grid[2];
  int one = 1, two = 2, *p = &one, *q = &two;
  exchange(&p, &q);
  struct Node tail = {0, 7}, head = {.value = 3, .next = &tail};
  struct Holder holder = {.bits = I(0x3fc00000), .b = 4};
  union Bytes bytes = {I(0x01020304)}, copied = bytes;
  struct Large large = squares(I(100));
  const float weights[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  char word[8] = "abc";
  int calls = 0, skipped = I(0) && bump(&calls), taken = I(0) || bump(&calls);
  int total = 5; total += bump(&total);
  unsigned char small = I(250); small += 10;
  int shadow = 1; { int shadow = 2; shadow++; }
  float real = F(1.5f);
  volatile int seen = I(3);
]=]

local EXPRESSIONS = [=[
  BLUE; WIDE; sizeof(struct Mixed); sizeof(struct Holder); sizeof grid; sizeof(Row); sizeof *rows
  sizeof(long); sizeof(size_t); sizeof(1 ? 1 : 2.0); sizeof(int[2][5]); sizeof(int (*)[5])
  _Alignof(struct Mixed); offsetof(struct Mixed, at.y); sizeof primes; sizeof greeting
  primes[I(2)]; primes[I(3)]; primes[6]; defaults.tag; defaults.counts[I(1)]; defaults.at.y
  greeting[I(4)]; word[I(2)]; word[I(7)]; length_of(word); "xyz"[I(1)]; weights[I(8)]
  grid[1][I(0)]; rows[I(2)][2]; (*last)[0]; trace(grid, I(3)); *(*(grid + 1) + 2); 1[grid[0]]
  &grid[2][1] - &grid[I(0)][0]; last - rows; &grid[1][0] > &grid[0][I(2)]; p == &two; !p; p != 0
  *p; *q; head.next->value; (&head)->value; tail.next == 0; *(I(1) ? p : q)
  holder.real; holder.a; holder.b; copied.bytes[I(1)]; *(unsigned *)&real; ((char *)&bytes)[3]
  flip((Point){F(1), 2}).x; (I(1) ? (Point){3, 4} : (Point){5, 6}).y; ((int[]){4, 5, 6})[I(2)]
  large.items[I(99)]; large.items[I(199)]; later(I(4))
  classify(I(1)); classify(I(3)); classify(I(4)); classify(I(5)); steps(I(27))
  first_pair(I(24)); first_pair(I(23)); calls; skipped; taken; total; small; shadow; seen
  I(-7) / 2; I(-7) % 3; I(-7) >> 1; I(-1) < 1u; I(-1) < 1L; I(-1) + 0ul; (unsigned char)I(300)
  (signed char)I(200); (short)I(70000); (_Bool)F(0.25f); (int)F(-2.9f); I(1) / 2 * 2.0; ~I(0u)
  I(1L) << 40; F(0.1f) + 0.1; F(16777216.f) + 1; (float)I(16777217); (I(1), I(2)); - -I(3)
]=]

describe("the C language", function()
  local cases = {}
  setup(function()
    local prints = {}
    for expression in EXPRESSIONS:gmatch "[^;\n]*[^;%s]" do
      cases[#cases + 1] = { expression }
      prints[#prints + 1] = ('printf("%%a\\n", (double)(%s));'):format(expression)
    end
    local output = c_support.run_with_cc(table.concat({
      "#include <stddef.h>\n#include <stdio.h>\n#define DEVICE\n#define CONSTANT const",
      "#define I(x) (x)\n#define F(x) ((x) * 1.0f)",
      DECLARATIONS,
      "int main(void) {",
      STATEMENTS,
      table.concat(prints, "\n"),
      "}",
    }, "\n"))
    local next_line = output:gmatch "[^\n]+"
    for _, case in ipairs(cases) do
      case[2] = tonumber(next_line())
    end
  end)

  support.each_device(function()
    for _, language in ipairs { "cuda", "opencl" } do
      it("means in " .. language .. " what it means to a C compiler", function()
        check_values(language, cases, { declarations = DECLARATIONS, statements = STATEMENTS })
      end)
    end

    it("fuses a multiply and an add within one expression, and nowhere else", function()
      -- x * x is 1 + 2^-11 + 2^-24, and a float has no room for the last term.
      local kept, lost = 2 ^ -11 + 2 ^ -24, 2 ^ -11
      check_values("cuda", {
        { "x * x + -one", kept },
        { "-one + x * x", kept },
        { "x * x - one", kept },
        { "one - (x * x)", -kept },
        { "added", kept },
        { "taken", -kept },
        { "x * x - x * x", 2 ^ -24 },
        { "square - one", lost },
        { "__fmul_rn(x, x) - one", lost },
        { "__fadd_rn(x * x, -one)", lost },
        { "(make_float2(x, x) * x - one).y", kept },
      }, {
        statements = [[
          float x = F(1 + 0x1p-12f), one = F(1), square = x * x, added = -1, taken = 1;
          added += x * x; taken -= x * x;]],
      })
    end)

    it("defines what C leaves open", function()
      check_values("opencl", {
        { "I(1) << 33", 2 },
        { "I(INT_MAX) + 1", -2 ^ 31 },
        { "I(INT_MIN) / I(-1)", -2 ^ 31 },
        { "(int)F(1e20f)", 2 ^ 31 - 1 },
        { "(uchar)F(-3.f)", 0 },
        { "(int)F(NAN)", 0 },
      })
      check_values("cuda", {
        { "1 << I(33)", 0 }, { "~0u >> I(32)", 0 }, { "-8 >> I(32)", -1 },
        { "1L << I(33)", 2 ^ 33 },
      })
    end)

    it("has the C++ that tutorials use", function()
      check_values("cuda", {
        { "a", 2 }, { "b", 11 }, { "which(1)", 1 }, { "which(1.0f)", 2 }, { "which(&a)", 3 },
        { "which('c')", 1 }, { "scale(I(3))", 6 }, { "scale(3, 5)", 15 }, { "sizeof table", 36 },
        { "table[1]", 40 }, { "sum.re", 4 }, { "(-sum).im", -8 }, { "size(Complex{3, 4})", 5 },
        { "float(I(1)) / 2", 0.5 }, { "(unsigned(I(-1)) + 0.0)", 2 ^ 32 - 1 }, { "sizeof half", 4 },
        { "static_cast<int>(F(2.5f))", 2 }, { "reinterpret_cast<int &>(half)", 0x3f000000 },
        { "none == nullptr", 1 }, { "(int)Mode::Fast", 3 }, { "sizeof(Mode)", 1 },
        { "std::sqrt(F(2.f))", single(math.sqrt(2)) }, { "shape.y * shape.z", 3 },
        { "sizeof(1 < 2)", 1 }, { "Index{I(7)}", 7 }, { "declared_below()", 12 },
      }, {
        declarations = [[
          struct Complex { float re, im; };
          enum class Mode : char { Slow, Fast = 3 };
          using Index = unsigned;
          constexpr int square(int x) { return x * x; }
          constexpr int SIDE = square(3);
          __device__ void swap(int &x, int &y) { int kept = x; x = y; y = kept; }
          __device__ int &element(int *items, int i) { return items[i]; }
          __device__ int which(int) { return 1; }
          __device__ int which(float) { return 2; }
          __device__ int which(const int *) { return 3; }
          __host__ __device__ __forceinline__ int scale(int x, int by = 2) { return x * by; }
          __device__ float size(const Complex &c) { return hypotf(c.re, c.im); }
          __device__ Complex operator-(Complex c) { return {-c.re, -c.im}; }
          __device__ void operator+=(Complex &c, Complex d) { c = {c.re + d.re, c.im + d.im}; }
          __device__ int defined_last();
          __device__ int declared_below() { return undeclared() + 1; }
          __device__ int undeclared() { return 11; }]],
        statements = [[
          int a = I(1), b(2), table[SIDE] = {};
          swap(a, b);
          auto &alias = b; alias += 10;
          element(table, I(1)) = 40;
          Complex sum{1, 2}; sum += Complex{3, 6};
          auto half = F(0.5f);
          const auto *none = (int *)nullptr;
          dim3 shape(2, 3);]],
      })
    end)

    it("takes structs, vectors and pointers within them as parameters", function()
      local data, out = gpu.array({ 1, 2, 3, 4 }, "f32"), gpu.zeros(2, "f32")
      gpu.kernel([[
        struct Matrix { int width; const float *elements; float2 scales[2]; };
        __global__ void __launch_bounds__(32) corner(Matrix m, float *__restrict__ out, bool on) {
          if (on) out[threadIdx.x] = m.elements[m.width + 1] * m.scales[threadIdx.x].y;
        }]]):launch({ grid = 1, block = 2 },
        { width = 2, elements = data, scales = { { 0, 10 }, { x = 0, y = 100 } } }, out, true)
      assert.same({ 40, 400 }, out:totable())
    end)

    it("shares memory within a block, and module variables between kernels", function()
      local module = gpu.module [[
        __constant__ int offsets[2][2] = {{1, 2}, {3, 4}};
        __device__ unsigned launches;
        extern __shared__ int outer[];
        __device__ int *counter() { __shared__ int count; return &count; }
        __global__ void reverse(int *out) {
          extern __shared__ char raw[];
          ((int *)raw)[threadIdx.x] = offsets[threadIdx.x / 2][threadIdx.x % 2];
          if (threadIdx.x == 0) *counter() = 100, launches++;
          int odd = __syncthreads_count(threadIdx.x % 2);
          int votes = __syncthreads_and(threadIdx.x) + 2 * __syncthreads_or(threadIdx.x);
          out[threadIdx.x] = outer[3 - threadIdx.x] + *counter() * odd + 1000 * votes;
        }
        __global__ void count() { launches += 10; }]]
      local out = gpu.zeros(4, "i32")
      module.reverse:launch({ grid = 1, block = 4, shared = 16 }, out)
      module.count:launch { grid = 1, block = 1 }
      assert.same({ 2204, 2203, 2202, 2201 }, out:totable())
      assert.same({ 11 }, module:global("launches"):totable())
      assert.same({ { 1, 2 }, { 3, 4 } }, module:global("offsets"):totable())
    end)

    it("lets an OpenCL kernel call another, and go on after its return", function()
      local out = gpu.zeros(2, "i32")
      gpu.module [[
        __kernel void inner(__global int *out) { if (out[0] == 0) return; out[0] = 1; }
        __kernel void outer(__global int *out) { inner(out); out[1] = 2; }]]
        .outer:launch({ grid = 1, block = 1 }, out)
      assert.same({ 0, 2 }, out:totable())
    end)

    it("reports an assertion by its source, unless NDEBUG is defined", function()
      local source = "#define LIMIT 3\n__global__ void k(int n) {\n assert(n  < LIMIT); }"
      local function launch(options)
        gpu.kernel(source, options):launch({ grid = 1, block = 1 }, 3)
        gpu.synchronize()
      end
      support.raises(launch, ":3:", "n  < LIMIT")
      launch { defines = { NDEBUG = 1 } }
    end)
  end)

  it("prints as C does", function()
    local output = support.run_lua([=[
      local gpu = require "gpu"
      gpu.kernel([[__kernel void k(int n) {
        printf("%d|%5.2f|%-4s|%s|%c|%lu|%hhx|%*d|100%%|%.f\n", n, 2.5f, n ? "ab" : "c", "5%", 'z',
               1ul << 40, 511, 3, n, 2.0);
        printf("%v3d %.1v2hlf %d\n", (int3)(n, 2, 3), (float2)(0.5f), get_global_size(0));
      }]]):launch({ grid = 1, block = 1 }, -7)]=], { LUA_GPU_DEVICE = "cpu" })
    assert.equal("-7| 2.50|ab  |5%|z|1099511627776|ff| -7|100%|2\n-7,2,3 0.5,0.5 1\n", output)
  end)

  it("skips the host code of a whole CUDA program", function()
    gpu.use "cpu"
    local kernel = gpu.kernel [[
      #include <iostream>
      #include <vector>
      using namespace std;
      namespace cg = cooperative_groups;
      namespace util { inline void log(const string &text) { cout << text << endl; } }
      template <typename T, int N = 3> struct Buffer { T items[N]; };
      template <class T> __device__ T unused(T x) { return x; }
      class Timer {
       public:
        Timer() : start{0}, stop{0} {}
        ~Timer();
        float start, stop;
      };
      Timer::~Timer() { cudaEventDestroy(0); }
      ostream &operator<<(ostream &out, const Timer &) { return out; }
      static vector<float> samples{1, 2}, more(3);
      const int N = 4, BYTES = N * sizeof(float);
      const char *title = "demo";
      const dim3 block(N, 1);
      float max(float a, float b) { return 0; }
      struct Pair { float a, b; } host_pair;
      cudaError_t check(cudaError_t);
      extern "C" {
      __global__ void fill(float *out) {
        __shared__ Pair pairs[N];
        pairs[threadIdx.x].a = BYTES;
        out[threadIdx.x] = max(pairs[threadIdx.x].a, 1.0f);
      }
      }
      int main(int argc, char **argv) try {
        fill<<<1, block>>>(nullptr);
        for (auto &x : samples) x = [](float y) { return y; }(x);
      } catch (...) { return 1; }]]
    local out = gpu.zeros(4, "f32")
    kernel:launch({ grid = 1, block = 4 }, out)
    assert.same({ 16, 16, 16, 16 }, out:totable())
  end)
end)
