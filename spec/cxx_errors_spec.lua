local gpu = require "gpu"
local support = require "spec.support"

-- Each row has declarations, a kernel's body, and what the error must say.
local function refuses_each(rows)
  for _, row in ipairs(rows) do
    it(row[3], function()
      local source = ("#define D __device__\n%s\n__global__ void k(int *out, int n) {\n%s\n}")
        :format(row[1], row[2])
      support.raises(function() gpu.module(source, { check = true }) end, table.unpack(row, 3))
    end)
  end
end

describe("a mistake in CUDA C++", function()
  describe("is explained:", function()
    refuses_each {
      { "template <class T> D T f(T x) { return x.y; }", "f(n);", "in 'f<int>', which is used" },
      { "template <class T> D T f(T, T);", "f(1, 2.0);", "the arguments disagree" },
      { "template <class T> D T f();", "f();", "nothing gives its parameter 'T'" },
      { "template <int N> D void f() {}", "f<n>();", "at compile time, and 'n' is not" },
      { "template <class T> struct A {};", "A a;", "'A' is a template, so it needs its" },
      { "template <class T> struct A;", "A<int> a;", "'A<int>', whose size is not known" },
      { "template <int N> struct A { static_assert(N, \"none\"); };", "A<0> a;", "failed: none" },
      { "struct S { D void f() {} };", "const S s{}; s.f();", "is not a const method" },
      { "struct S { D void f() {} };", "S::f();", "so it needs an object" },
      { "struct S { int x; };", "*out = S::x;", "there is no object here" },
      { "struct S { void f() {} };", "S s; s.f();", "'f' is a host function" },
      { "struct S { D S(int) {} };", "S s;", "'S' takes 1 argument, but is given 0" },
      { "struct S { D explicit S(int) {} };", "S s = 1;", "cannot convert 'int' to 'S'" },
      { "struct S { D void sum() {} };", "S s; s.sun();", "did you mean 'sum'?" },
      { "struct S { D S(int ::) {} };", "S s(1);", "cannot have a '::'" },
      { "#include <other.h>\nD int x = OTHER;", "n = x;", "that is why 'x' cannot be used" },
      { "const float root = sinf(1);", "n = root;", "that is why 'root' cannot be used" },
      { "struct S {};", "S s; n = s + 1;", "'+' cannot be applied to 'S' and 'int'" },
      { "struct S { MARK union { int a; }; int b; };", "S s;", "unknown type 'MARK'" },
      { "D int f(int); D int f(float);", "n = f;", "'f' may mean several functions" },
      { "", "n = 12_km;", "invalid number '12_km'" },
      { "struct S { D void f() {} };\ntemplate <class, class = void> constexpr bool has = false;\n"
      .. "template <class T> constexpr bool has<T, std::void_t<decltype(&T::f)>> = true;",
        "n = has<S>;", "pointers to methods" },
      { "D void f(int) = delete;", "f(1);", "is deleted" },
      { "namespace a { D void run() {} }", "a::ran();", "'a::ran'; did you mean 'run'?" },
      { "", "[] { return n; }();", "a lambda must capture it" },
      { "", "[=] { n = 1; }();", "it is const" },
      { "", "for (int x : out) {}", "a range must be an array" },
      { "", "auto x;", "needs one value to take its type from" },
      { "", "if constexpr (n) {}", "the condition of 'if constexpr'" },
      { "struct S { D int f() { return lost; } };", "", "unknown name 'lost'" },
    }
  end)

  describe("is not blamed for what is valid but not covered:", function()
    refuses_each {
      { "", "std::vector<int> v;", "'std::vector' is not supported" },
      {
        [[template <class T, class = void> struct Kind { static const int value = 0; };
          template <class T> struct Kind<T, std::enable_if_t<std::is_scalar_v<T>>> {};]],
        "n = Kind<int>::value;",
        "'std::is_scalar_v' is not supported",
      },
      { "", "cooperative_groups::this_grid().sync();", "grid_group::sync' is not supported" },
      { "#pragma pack(push, 2)\nstruct S { short a; int b; };\n#pragma pack(pop)", "S s;",
        ":3:10: packed structs with misaligned members" },
      { '_Pragma("pack(1)") struct P { int a; }; _Pragma("pack()") struct S { P p; char c; };',
        "S s;", "packed structs that would need padding" },
      { "struct S { char a; int b __attribute__((packed)); };", "S s;", "packed structs with" },
      { "#pragma pack(1)\nstruct S { char a : 5, b : 5; };", "S s;", "packed structs with bit-" },
      { "struct S { int *p; D ~S(); };\nD S::~S() { *p = 1; }", "S s{out};", "destructors that" },
      { "enum __attribute__((packed)) E { A };", "E e;", "packed enums" },
      { "", "n = sizeof(long double);", "long doubles in arrays, structs and 'sizeof'" },
      { "struct S { int a; };", "int S::*p;", "pointers to members" },
      { "", "curandStateSobol32 state;", "cuRAND's rarer generators" },
      { "", "nvcuda::wmma::fill_fragment(n, 0);", "tensor-core operations" },
      { "__global__ void child() {}", "child<<<1, 1>>>();", "launches from device code" },
    }
  end)

  describe("that passes a limit is refused:", function()
    refuses_each {
      { "template <int N> D void f() { f<N + 1>(); }", "f<0>();", "the limit is 256 instances" },
      { "template <class T> struct A : A<T *> {};", "A<int> a;", "nested too deeply" },
      {
        [[template <int N, int Path> struct Tree {
            static const int size = Tree<N - 1, 2 * Path>::size + Tree<N - 1, 2 * Path + 1>::size;
          };
          template <int Path> struct Tree<0, Path> { static const int size = 1; };]],
        "n = Tree<30, 0>::size;",
        "the source is too complex",
      },
      { "constexpr int f() { for (;;) {} return 1; }", "int a[f()];", "must be a constant" },
      { "constexpr int f(int n) { return f(n + 1); }", "int a[f(0)];", "known at compile time" },
      { "struct P { D P operator->() { return *this; } };", "P()->x;", "too complex" },
    }
  end)
end)
