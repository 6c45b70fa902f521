local c_support = require "spec.c_support"
local support = require "spec.support"

-- Rules of C++ that a compiler can break without a word. The expected values are C++17's.
local check = c_support.check_cxx

describe("The meaning of CUDA C++", function()
  support.on_interpreter(function()
    it("chooses methods by whether their object is temporary or volatile", function()
      check([[
        struct S {
          D int kind() const & { return 1; }  D int kind() && { return 2; }
          D operator int() const & { return 1; }  D operator int() && { return 2; }
          D int shaky() { return 1; }  D int shaky() volatile { return 2; }
        };
        D int to(int *) { return 1; }  D int to(const volatile int *) { return 2; }
        D int least(const int *) { return 1; }  D int least(const volatile int *) { return 2; }
      ]], "S s; volatile S v; int n = 0; volatile int m = 0;", {
        { "s.kind()", 1 }, { "S().kind()", 2 }, { "int(s)", 1 }, { "int(S())", 2 },
        { "s.shaky()", 1 }, { "v.shaky()", 2 }, { "to(&n)", 1 }, { "to(&m)", 2 },
        { "least(&n)", 1 },
      })
    end)

    it("moves members and returned locals", function()
      check([[
        struct Part {
          int how;
          D Part() : how(0) {}
          D Part(const Part &) : how(1) {}  D Part(Part &&) : how(2) {}
          D void operator=(const Part &) { how = 3; }  D void operator=(Part &&) { how = 4; }
        };
        struct Whole { Part one, row[2]; };
        struct Greedy {
          int how;
          D Greedy() : how(0) {}
          template <class T> D Greedy(T &&) : how(1) {}
        };
        D Part pass(Part part) { return part; }
      ]], [[
        Whole a, b(a), c(std::move(a)), d, e; d = a; e = std::move(a);
        Greedy plain; const Greedy fixed;
      ]], {
        { "Greedy(plain).how", 1 }, { "Greedy(fixed).how", 0 },
        { "b.one.how", 1 }, { "c.one.how", 2 }, { "c.row[1].how", 2 }, { "d.one.how", 3 },
        { "e.row[0].how", 4 }, { "pass(Part()).how", 2 }, { "Part((0, Part())).how", 0 },
      })
    end)

    it("orders templates that differ in their references", function()
      check([[
        template <class T> D int f(T &) { return 1; }
        template <class T> D int f(const T &) { return 2; }
        template <class T> D int g(T &&) { return 1; }
        template <class T> D int g(T &) { return 2; }
        template <class T> constexpr int kind = 0;
        template <class T> constexpr int kind<const T> = 1;
        template <class T> constexpr int kind<T &> = 2;
      ]], "int n = 0; const int c = 1;", {
        { "f(n)", 1 }, { "f(c)", 2 }, { "g(n)", 2 }, { "g(1)", 1 }, { "kind<const int &>", 2 },
        { "std::is_lvalue_reference_v<int &>", 1 }, { "std::is_rvalue_reference_v<int &>", 0 },
      })
    end)

    it("lets no conversion that only C has win a call or suit a template", function()
      check([[
        enum Plain { P };  enum class Scoped { S };  enum Byte : unsigned char { B };
        struct Number { D Number(int) {} };
        D int f(Plain) { return 1; }  D int f(Number) { return 2; }
        D int g(int *) { return 1; }  D int g(bool) { return 2; }
        D int h(int) { return 1; }    D int h(unsigned char) { return 2; }
        template <class T, class = void> constexpr bool adds = false;
        template <class T> constexpr bool adds<T, std::void_t<decltype(T() + 1)>> = true;
      ]], "int n = 0; void *p = &n;", {
        { "f(n)", 2 }, { "g(p)", 2 }, { "h(B)", 2 }, { "adds<Plain>", 1 }, { "adds<Scoped>", 0 },
        { "std::is_convertible_v<Scoped, int>", 0 }, { "std::is_convertible_v<void *, int *>", 0 },
      })
    end)

    it("settles a name where it is written", function()
      check([[
        constexpr int N = 1;
        namespace inner { D int early() { return N; } constexpr int N = 2; }
        D int pick(double) { return 1; }
        template <class T> D int picked(T x) { return pick(x); }
        D int pick(int) { return 2; }
        D int who() { return 1; }
        template <class T> struct Base { D int who() { return 2; } };
        template <class T> struct Open : Base<T> { D int ask() { return who(); } };
        template <class T> struct Fixed : Base<int> { D int ask() { return who(); } };
        namespace late { D int choose(int) { return 2; } }
        D int choose(double) { return 1; }
        D int chosen() { return choose(1); }
        using namespace late;
        namespace far { struct Tag {}; template <class T> D int found(T) { return 7; } }
      ]], "auto add = [&](auto x) { return x + N; }; const int N = 50;", {
        { "chosen()", 1 }, { "choose(1)", 2 },
        { "inner::early()", 1 }, { "picked(1)", 1 }, { "Open<int>().ask()", 1 },
        { "Fixed<int>().ask()", 2 }, { "add(1)", 2 }, { "found(Base<far::Tag>())", 7 },
      })
    end)

    it("binds references, and casts them, to the right object", function()
      check([[
        struct A { int a; }; struct B { int b; }; struct Both : A, B {};
        struct Counter { mutable int count; };
      ]], [[
        long n = 1; const long long &copy = n; decltype(auto) same = (n); decltype(n = 0) too = n;
        n = 5;
        Both both; both.a = 1; both.b = 2; Both *none = I(0) ? &both : nullptr, *some = &both;
        const Counter counter{1}; counter.count++;
      ]], {
        { "copy", 1 }, { "same", 5 }, { "too", 5 }, { "reinterpret_cast<B &>(both).b", 1 },
        { "(B *)none == nullptr", 1 }, { "((B *)some)->b", 2 }, { "counter.count", 2 },
      })
    end)

    it("gives bit-fields and enumerators their own types", function()
      check([[
        struct Bits { unsigned three : 3; unsigned char two : 2; };
        enum Wide { LOW = -1, HIGH = 1u << 31 };  enum Mask { ALL = ~0ull };
        template <class T> D int size(T) { return sizeof(T); }
        D int f(int) { return 1; }  D int f(unsigned) { return 2; }
      ]], "Bits bits{1, 1}; auto x = bits.three;", {
        { "x - 2 > 0", 1 }, { "bits.three - 2 > 0", 0 }, { "size(bits.two)", 1 },
        { "f(bits.three)", 2 }, { "f(bits.two)", 1 }, { "sizeof(Wide)", 8 }, { "LOW < HIGH", 1 },
        { "ALL >> 60", 15 },
      })
    end)

    it("evaluates all that an expression has, in order", function()
      check([[
        struct S {
          enum { N = 3 };
          static D int n() { return 4; }
          D int operator,(int) { return 9; }
          D void operator+=(int) {}
        };
        D S &note(S &s, int &log, int digit) { log = log * 10 + digit; return s; }
      ]], [[
        S s; int seen = 0, order = 0;
        int sum = note(s, seen, 1).N + note(s, seen, 1).n();
        note(s, order, 1) += (order = order * 10 + 2);
      ]], { { "sum", 7 }, { "seen", 11 }, { "order", 21 }, { "(s, 1)", 9 } })
    end)

    it("runs methods that only their definitions put on the device", function()
      check([[
        class Lock { int held; public: Lock(); int take(); };
        inline D Lock::Lock() { held = 4; }
        inline D int Lock::take() { return ++held; }
      ]], "Lock lock;", { { "lock.take()", 5 } })
    end)

    -- An empty list of arguments has no memory, so UBSan sees any offset into it.
    it("chooses among overloads for a call with no arguments", function()
      check("D int count() { return 0; }  D int count(int) { return 1; }", "", { { "count()", 0 } })
    end)

    it("makes a new object with each cast", function()
      check([[
        struct Base { int x; D int bump() { return ++x; } };
        struct S : Base {
          D S &operator+=(S other) { x += other.x; return *this; }
          D S operator+(S other) const { return S(*this) += other; }
        };
      ]], [[
        S a; a.x = 1;
        int n = 1;
        const S &copy = S(a);
        const int &kept = int{n};
        S(a).bump(); S{a}.bump(); static_cast<S>(a).bump(); Base(a).bump();
        S sum = a + a;
        a.x *= 7; n = 5;
      ]], { { "a.x", 7 }, { "copy.x", 1 }, { "kept", 1 }, { "sum.x", 2 } })
    end)

    it("builds results and arguments in their final place", function()
      check([[
        struct S {
          int value, copies, *own;
          D S(int x) : value(x), copies(0), own(&value) {}
          D S(const S &other) : value(other.value), copies(other.copies + 1), own(&value) {}
        };
        D S fresh() { return S(1); }
        D S named(int x) { S s(x); if (x) return s; s.value = 9; return s; }
        D S either(int x) { S s(1), t(2); if (x) return s; return t; }
        D int through(S s) { s.value = 6; return *s.own; }
      ]], "S a = fresh(), b = named(zero), c = zero ? S(1) : S(2); a.value = 5; c.value = 7;", {
        { "*a.own", 5 }, { "*b.own", 9 }, { "b.copies", 0 }, { "*c.own", 7 }, { "through(a)", 6 },
        { "either(zero).value", 2 }, { "either(zero).copies", 1 },
      })
    end)

    it("evaluates the right side of a compound assignment first", function()
      check("D int set(int &i) { i = 2; return 3; }  D int step(int *&p) { p++; return 1; }", [[
        int row[3] = {10, 20, 30}, i = 0, bits = 1, *p = row;
        row[i] += set(i); bits <<= set(bits); p += step(p);
      ]], { { "row[0]", 10 }, { "row[2]", 33 }, { "bits", 16 }, { "p - row", 2 } })
    end)

    it("gives ?: and nullptr their own types", function()
      check([[
        enum A { X }; enum B { Y };
        D int kind(A) { return 1; }  D int kind(int) { return 2; }  D int kind(char) { return 3; }
        D int to(void *) { return 1; }  D int to(std::nullptr_t) { return 2; }
        template <class T> D bool is_null(T null) { float *p = null; return !p; }
      ]], "int a[3], b[3] = {4}; char c = 1; signed char s = 1;", {
        { "kind(zero ? X : X)", 1 }, { "kind(zero ? X : Y)", 2 }, { "kind(zero ? c : s)", 2 },
        { "sizeof(zero ? a : b)", 12 }, { "*(zero ? a : b)", 4 },
        { "to(nullptr)", 2 }, { "to(a)", 1 }, { "is_null(nullptr)", 1 },
      })
    end)

    it("lays out enums in bit-fields, and alignments with no number", function()
      check([[
        enum Way { UP, DOWN, LEFT, RIGHT };  enum Sign { MINUS = -1, PLUS = 1 };
        struct Move { Way way : 2; Sign sign : 2; };
        struct __attribute__((aligned)) Wide { char c; };
        #pragma pack(push, 1)
        struct Pixel { char r, g, b; };
        #pragma pack(pop)
        struct Padded { char c; int i; };
      ]], "Move move = {RIGHT, MINUS};", {
        { "move.way", 3 }, { "move.sign", -1 }, { "sizeof(Wide)", 16 }, { "sizeof(Pixel)", 3 },
        { "sizeof(Padded)", 8 },
      })
    end)

    it("declares variables in conditions", function()
      check("constexpr int sum(int n) { int s = 0; while (int k = n--) s += k; return s; }", [[
        int chosen = 0, n = I(3), total = 0, row[sum(2)];
        switch (int k = I(2); k + 1) { case 3: chosen = k; }
        switch (int k = I(4)) { case 4: chosen += 10 * k; }
        for (; int k = n--; total += k) continue;
      ]], { { "chosen", 42 }, { "total", 6 }, { "sum(I(4))", 10 }, { "sizeof row", 12 } })
    end)

    it("passes lists in braces as std::initializer_list", function()
      check([[
        struct Row {
          int n;
          D Row(std::initializer_list<int> all) : n(all.size()) {}
          D Row(int, int) : n(100) {}
        };
        template <class T> D T sum(const std::initializer_list<T> &all) {
          T total = 0;
          for (T x : all) total += x;
          return total;
        }
      ]], "Row listed{7, 8}, called(7, 8);", {
        { "listed.n", 2 }, { "called.n", 100 }, { "sum({0.5, 2.0})", 2.5 },
        { "std::max({1, I(7), 3})", 7 }, { "std::min({4, I(2), 9})", 2 },
      })
    end)

    it("has tuples", function()
      check("", [[
        auto three = std::make_tuple(1, 2.5, 'a');
        auto [first, second, third] = three;
        int a, b;
        std::tie(a, b) = std::make_pair(3, 4);
        std::tie(a, b) = std::make_tuple(b, a);
      ]], { { "std::get<1>(three)", 2.5 }, { "first + third", 98 }, { "10 * a + b", 43 } })
    end)

    it("answers questions about types and functions", function()
      check([[
        struct Base {};  struct Derived : Base { int x; };  enum Small : char {};
        D int safe() noexcept { return 1; }  D int risky() { return 1; }
        template <class T> D int wide(T) noexcept(sizeof(T) > 4) { return 1; }
        template <class F> struct Sizes;
        template <class R, class A> struct Sizes<R(A)> {
          enum { both = 10 * sizeof(R) + sizeof(A) };
        };
      ]], "", {
        { "noexcept(safe() + 1)", 1 }, { "noexcept(safe() + risky())", 0 },
        { "noexcept(wide(1.0))", 1 }, { "noexcept(wide(1))", 0 },
        { "Sizes<char(double)>::both", 18 }, { "std::is_base_of_v<Base, Derived>", 1 },
        { "std::is_base_of_v<Derived, Base>", 0 }, { "std::is_class<Small>::value", 0 },
        { "sizeof(std::common_type_t<char &, const short &, float>)", 4 },
        { "std::is_enum_v<Small>", 1 }, { "std::is_empty_v<Base>", 1 },
        { "sizeof(std::underlying_type_t<Small>)", 1 }, { "std::extent_v<int[4]>", 4 },
      })
    end)

    it("has literal operators, placement new and lambdas as function pointers", function()
      check([[
        D constexpr float operator"" _f(long double x) { return x; }
        D constexpr int operator""_k(unsigned long long x) { return x * 1024; }
        struct S { int x; D S(int x) : x(x) {} };
      ]], [[
        alignas(S) char room[sizeof(S)];
        S *placed = new (room) S(I(4));
        int (*next)(int) = [](int x) { return x + 1; };
      ]], { { "1.5_f + 2_k", 2049.5 }, { "placed->x", 4 }, { "next(I(2))", 3 } })
    end)

    it("chooses an overload or a built-in by the pointer that it becomes", function()
      check([[
        D int kind(int) { return 1; }  D int kind(float) { return 2; }
        template <class T> D T twice(T x) { return 2 * x; }
        template <class T> D T apply(T (*f)(T), T x) { return f(x); }
        template <class F> D float call(F f, float x) { return f(x); }
        namespace math {
          using std::sqrt;
          struct Unit {};
          D int sqrt(Unit) { return 7; }
        }
      ]], "int (*real)(float) = kind, (*whole)(int) = &kind;", {
        { "real(1)", 2 }, { "whole(1)", 1 }, { "apply(twice, 2.5)", 5 },
        { "apply(std::floor, F(2.5f))", 2 }, { "call(sqrtf, 9)", 3 }, { "(std::max)(1, I(2))", 2 },
        { "math::sqrt(F(4.f))", 2 }, { "math::sqrt(math::Unit())", 7 },
      })
    end)

    it("finds a range's ends by argument, and offsets in arrays", function()
      check([[
        struct Row { int size, values[3]; __extension__ union { int last; float real; }; };
        D int *begin(Row &row) { return row.values; }
        D int *end(Row &row) { return row.values + row.size; }
      ]], "Row row = {2, {1, 2, 4}}; int sum = 0; for (int x : row) sum += x;", {
        { "sum", 3 }, { "offsetof(Row, values[2])", 12 }, { "sizeof(Row)", 20 },
      })
    end)

    it("keeps a specialisation to the defaults that it leaves out", function()
      check([[
        template <class T, int N = 2> D int width(T) { return N; }
        template <> D int width<int>(int) { return 7; }
        template <> D int width(float) { return 8; }
      ]], "", {
        { "width(1)", 7 }, { "width<int, 3>(1)", 3 }, { "width(1.f)", 8 },
        { "width<float, 4>(1)", 4 },
      })
    end)

    it("inherits constructors through another name for the base", function()
      check([[
        struct Base { int x; D Base(int x) : x(x) {} };
        template <class Parent> struct Child : Parent { using Parent::Parent; };
      ]], "", { { "Child<Base>(4).x", 4 } })
    end)

    it("finds a template's friend by the argument that first needs the class", function()
      check("template <int N> struct S { friend D int size(S) { return N; } };", "",
        { { "size(S<3>())", 3 } })
    end)

    it("takes an empty destructor outside its class, and members named as in std", function()
      check([[
        D int same(bool holds = std::is_same<int, int>::value) { return holds; }
        using Row = std::array<int, 2>;
        struct S { int size = 1, end = 2; bool fits = size < end, has_room = end > size; D ~S(); };
        D S::~S() {}
      ]], "S s; const Row row = {3, 4};", {
        { "s.fits + s.has_room", 2 }, { "row.back() + std::get<0>(row)", 7 }, { "same()", 1 },
      })
    end)

    it("takes dot products of small vectors", function()
      check('#include "nvToolsExt.h"', "char4 bytes = make_char4(1, -2, 3, 4);", {
        { "__dp4a(bytes, bytes, 100)", 130 },
        { "__dp4a(make_uchar4(200, 0, 0, 1), make_uchar4(2, 0, 0, 5), 1u)", 406 },
        { "__dp2a_lo(make_short2(1000, 10), bytes, 0)", 980 },
        { "__dp2a_hi(make_short2(1000, 10), bytes, 0)", 3040 },
      })
    end)

    it("takes an array for a kernel's reference", function()
      local gpu = require "gpu"
      local total = gpu.zeros(1, "i32")
      gpu.kernel("__global__ void count(int &total) { atomicAdd(&total, 1); }")
        :launch({ grid = 1, block = 5 }, total)
      assert.same({ 5 }, total:totable())
    end)
  end)
end)
