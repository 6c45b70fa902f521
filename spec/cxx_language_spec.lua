local c_support = require "spec.c_support"
local support = require "spec.support"

-- `D` is short for __device__. The expected values are what C++17 defines.
local check = c_support.check_cxx

-- C++ ends in the front end, so the CPU's interpreter is enough to show what it means.
describe("CUDA C++", function()
  support.on_interpreter(function()
    it("deduces, orders and specialises function templates", function()
      check([[
        template <class T> D int kind(T) { return 1; }
        template <class T> D int kind(T *) { return 2; }
        template <class T> D int kind(const T *) { return 3; }
        template <> D int kind<char>(char) { return 4; }
        D int kind(const double &) { return 5; }
        template <class T, int N> D int length(T (&)[N]) { return N; }
        template <class T> D int same(T, T) { return 1; }
        template <class T, class U> D int same(T, U) { return 0; }
        template <class To, class From = int> D To as(From x = 7) { return To(x) / 2; }
        template <int N> D int triangle() { return N + triangle<N - 1>(); }
        template <> D int triangle<0>() { return 0; }
        template <class T> D T later(T x, T y = 2);
        template <class U> D U later(U a, U b) { return a * b; }
        template <class A, class B> D auto add(A a, B b) -> decltype(a + b) { return a + b; }
        template <class T> D auto twice(T x) { return x + x; }
        template <bool B> D int flag() { return B ? 10 : 20; }
      ]], "int n = 1, row[5]; const int c = 2;", {
        { "kind(n)", 1 }, { "kind(&n)", 2 }, { "kind(&c)", 3 }, { "kind('a')", 4 },
        { "kind(1.0)", 5 }, { "kind(1.0f)", 1 }, { "kind<>(1.0)", 1 }, { "length(row)", 5 },
        { "same(1, 2)", 1 }, { "same(1, 2.0)", 0 }, { "as<float>(3)", 1.5 }, { "as<int>()", 3 },
        { "triangle<100>()", 5050 }, { "later(I(4))", 8 }, { "later(1.5, 3.0)", 4.5 },
        { "add(1, 0.5)", 1.5 }, { "sizeof(twice('a'))", 4 }, { "flag<(3 > 2)>()", 10 },
        { "flag<(8 >> 4)>()", 20 }, { "I(64) >> 2 > 15", 1 },
      })
    end)

    it("chooses among overloads as C++ does", function()
      check([[
        enum Colour { RED, GREEN };
        enum class Size : unsigned char { Small = 1, Large = 200 };
        struct Base {}; struct Middle : Base {}; struct Leaf : Middle {};
        D int f(int) { return 1; }        D int f(Colour) { return 2; }
        D int f(long) { return 3; }       D int f(long long) { return 4; }
        D int f(double) { return 5; }     D int f(Size) { return 6; }
        D int f(void *) { return 7; }     D int f(bool) { return 8; }
        D int g(Base &) { return 1; }     D int g(Middle &) { return 2; }
        D int h(int &) { return 1; }      D int h(const int &) { return 2; }
        D int h(int &&) { return 3; }
        D Size operator|(Size a, Size b) { return Size(int(a) | int(b)); }
      ]], "int n = 0; const int c = 1; Leaf leaf;", {
        { "f('a')", 1 }, { "f(GREEN)", 2 }, { "f(GREEN + 1)", 1 }, { "f(1L)", 3 },
        { "f(1LL + n)", 4 }, { "f(1.0f)", 5 }, { "f(Size::Small)", 6 }, { "f(&n)", 7 },
        { "f(n < 1)", 8 }, { "f((Colour)n)", 2 }, { "g(leaf)", 2 }, { "h(n)", 1 }, { "h(c)", 2 },
        { "h(n + 1)", 3 }, { "h(static_cast<int &&>(n))", 3 },
        { "int(Size::Small | Size::Large)", 201 }, { "sizeof(Size)", 1 },
      })
    end)

    it("prefers no overload that is declared after the call", function()
      check([[
        D int f(double) { return 1; }
        D int early() { return f(1.0f); }
        D int f(float) { return 2; }
        struct Any { template <class T> D operator T() const & { return T(2.5); } };
        struct Packet { int count; int rest[]; };
        D auto next(auto x) { return x + 1; }
      ]], "int whole = Any(); double real = Any(); int words[] = {1, 2, 3};", {
        { "early()", 1 }, { "f(1.0f)", 2 }, { "whole + real", 4.5 }, { "next(0.5)", 1.5 },
        { "((Packet *)words)->rest[1] + sizeof(Packet)", 7 },
      })
    end)

    it("treats ?:, commas and assignments as lvalues", function()
      check([[
        D int &pick(bool first, int &a, int &b) { return first ? a : b; }
        D float &bump(float &x) { return x += 1; }
      ]], [[
        int a = 1, b = 2, c = 0; float x = 1;
        pick(zero, a, b) = 20; (zero ? b : a) += 5; (c = 3) *= 2; ++++c; (a++, b)++;
        bump(bump(x));
      ]], { { "a", 7 }, { "b", 21 }, { "c", 8 }, { "x", 3 } })
    end)

    it("runs constructors, methods and operators", function()
      check([[
        struct Vec {
          float x, y = x + 1;
          static constexpr int axes = 2;
          D Vec() : x(1) {}
          D Vec(float x, float y) : y(y), x(x) {}
          D explicit Vec(float both) : Vec(both, both) {}
          D float &operator[](int i) { return i ? y : x; }
          D float operator[](int i) const { return -(i ? y : x); }
          D Vec &operator+=(const Vec &o) { x += o.x; this->y += o.y; return *this; }
          D Vec operator-() const { return {-x, -y}; }
          D friend Vec operator*(float k, Vec v) { return Vec(k * v.x, k * v.y); }
          D Vec operator++(int) { Vec old = *this; x++; return old; }
          D float operator()(float k) const;
          D static Vec unit() { return Vec(1, 0); }
          D explicit operator bool() const { return x != 0; }
          void print() { std::cout << x; }
        };
        D float Vec::operator()(float k) const { return k * x + y; }
        D Vec operator+(Vec a, const Vec &b) { return a += b; }
        struct Metres {
          float m; D Metres(float m) : m(m) {} D operator float() const { return m; }
        };
        struct Handle { Vec *p; D Vec *operator->() const { return p; } };
        D float sum(Vec v) { return v.x + v.y; }
        D float twice(const Metres &m) { return m * 2; }
      ]], [[
        Vec a, b(I(3), 4), many[100], few[3] = {{5, 6}}; const Vec c{7};
        b[1] = 10; Vec old = a++; Handle handle{&b}; Metres m = 2; m = 9;
      ]], {
        { "a.x", 2 }, { "old.y", 2 }, { "b.y", 10 }, { "c[0]", -7 }, { "(a + b).x", 5 },
        { "(-b).y", -10 }, { "(2 * b)(10)", 80 }, { "Vec::unit().x + a.axes", 3 },
        { "many[I(99)].y", 2 }, { "few[0].y + few[2].y", 8 }, { "sum({1, 2})", 3 },
        { "b ? 1 : 2", 1 }, { "!Vec(0)", 1 }, { "handle->x", 3 }, { "twice(I(4))", 8 },
        { "sqrtf(m)", 3 }, { "m < 10", 1 },
      })
    end)

    it("copies through the constructors and assignments that a class defines", function()
      check([[
        struct Counted {
          int copies = 0, assigned = 0;
          Counted() = default;
          D Counted(const Counted &o) : copies(o.copies + 1) {}
          D Counted &operator=(const Counted &o) { assigned = o.assigned + 1; return *this; }
          D ~Counted() {}
        };
        struct Holder { int plain; Counted parts[2]; };
        struct Options { int a = 1, b = 2; float c; };
        D int passed(Counted c) { return c.copies; }
      ]], [[
        Counted one, two = one; Holder h{5}, copy = h, target{}; target = copy;
        Options o = {7}, list[2] = {{3, 4}};
      ]], {
        { "two.copies", 1 }, { "passed(two)", 2 }, { "passed(Counted())", 0 },
        { "copy.parts[1].copies", 1 }, { "target.parts[0].assigned", 1 }, { "target.plain", 5 },
        { "o.a * 100 + o.b * 10 + o.c", 720 }, { "list[0].b * 10 + list[1].b", 42 },
      })
    end)

    it("lays out and reaches base classes", function()
      check([[
        struct Empty {};
        struct A { int a; D A(int a) : a(a) {} D int get() const { return a; } };
        struct B { double b = 0.5; int tail = 6; D double half() const { return b; } };
        struct C : Empty, A, B {
          int c;
          D C() : A(3), c(a + 1) {}
          D int get() const { return A::get() * 10; }
        };
        template <class Self> struct Shape {
          D int doubled() { return 2 * static_cast<Self *>(this)->area(); }
        };
        struct Square : A, Shape<Square> {
          using A::A; D int area() { return a * a; }
        };
      ]], "C c; B *b = &c; A sliced = c; Square square(I(3));", {
        { "c.get()", 30 }, { "c.A::get()", 3 }, { "c.c", 4 }, { "b->half()", 0.5 },
        { "static_cast<C *>(b)->c", 4 }, { "(char *)b - (char *)&c", 8 }, { "sizeof(C)", 24 },
        { "sliced.get()", 3 }, { "square.doubled()", 18 },
      })
    end)

    it("packs bit-fields", function()
      check([[
        struct Flags {
          unsigned low : 3, : 2; int sign : 4; bool on : 1; char whole; long big : 45;
        };
        struct Made { unsigned a : 4, b : 4 = 9; D Made(int a) : a(a) {} };
        D Flags stored = {5, -3, true, 'x', 1L << 40};
        D int same(const int &x) { return x; }
      ]], "Flags f = stored; f.low += I(4); int kept = f.sign = 9; Made m(I(19));", {
        { "f.low", 1 }, { "f.low - 2", -1 }, { "kept", -7 }, { "f.on", 1 }, { "f.whole", 120 },
        { "f.big", 1 << 40 }, { "sizeof(Flags)", 16 }, { "*(unsigned short *)&stored", 0x3a5 },
        { "same(f.sign)", -7 }, { "m.a * 10 + m.b", 39 },
      })
    end)

    it("instantiates and specialises class, alias and variable templates", function()
      check([[
        template <class T, int N = 2> struct Array {
          T items[N];
          using Item = T;
          enum { bytes = N * sizeof(T) };
          D T total() const;
          template <class U> D Array<U, N> as() const;
          D T broken() const { return items[0].missing(); }
        };
        template <class V, int M> D V Array<V, M>::total() const {
          V sum{}; for (const V &item : items) sum += item; return sum;
        }
        template <class T, int N> template <class U> D Array<U, N> Array<T, N>::as() const {
          Array<U, N> r; for (int i = 0; i < N; i++) r.items[i] = items[i]; return r;
        }
        template <> D char Array<char, 1>::total() const { return 42; }
        template <class T> struct Rank { static const int value = 0; };
        template <class T> struct Rank<T *> { static const int value = 1 + Rank<T>::value; };
        template <class T, int N> struct Rank<Array<T, N>> { static const int value = 10 * N; };
        template <class T> struct Rank<Array<T, 3>> { static const int value = -3; };
        template <> struct Rank<bool> { static const int value = 100; };
        template <class T> using Triple = Array<T, 3>;
        template <class T> constexpr T third = T(1) / 3;
        template <class T> D T first(const Triple<T> &t) { return t.items[0]; }
        template <template <class, int> class Box> D int boxed() { return Box<short, 4>::bytes; }
        template <class T> D typename T::Item last(T a) { return a.template as<int>().items[1]; }
      ]], "Array<float> a{{1.5f, 2.75f}}; Triple<int> t = {I(4), 5, 6};", {
        { "a.total()", 4.25 }, { "a.as<int>().total()", 3 }, { "(Array<char, 1>().total())", 42 },
        { "Rank<int **>::value", 2 }, { "Rank<bool *>::value", 101 },
        { "Rank<Array<Array<int>>>::value", 20 }, { "Rank<Triple<int>>::value", -3 },
        { "third<int>", 0 }, { "third<double>", 1 / 3 }, { "first(t)", 4 },
        { "boxed<Array>()", 8 }, { "last(a)", 2 },
      })
    end)

    it("expands packs and folds", function()
      check([[
        D int count() { return 0; }
        template <class T, class... Rest> D int count(T, Rest... rest) {
          return 1 + count(rest...);
        }
        template <class... T> D auto from_left(T... x) { return (... - x); }
        template <class... T> D auto from_right(T... x) { return (x - ... - 0); }
        template <class... T> D int bytes(const T &...) { return (0 + ... + sizeof(T)); }
        template <int... N> D int weigh(int k) {
          int all[] = {N * k...}, sum = 0;
          ((sum = sum * 10 + N), ...);
          return sum + all[sizeof...(N) - 1];
        }
        template <class... T> struct List { static const int size = sizeof...(T); };
        template <class H, class... T> D int tail(List<H, T...>) { return List<T...>::size; }
        template <class... T> D int nested(T... x) { return from_left((count(x...) * x)...); }
      ]], "", {
        { "count(1, 2.0, 'c')", 3 }, { "from_left(10, 3, 2)", 5 }, { "from_right(10, 3, 2)", 9 },
        { "bytes()", 0 }, { "bytes('a', 1.0)", 9 }, { "(weigh<1, 2, 3>(I(1000)))", 3123 },
        { "tail(List<int, char, float>())", 2 }, { "nested(5, 2)", 6 },
      })
    end)

    it("drops templates and branches that make no sense for a type", function()
      check([[
        #include <type_traits>
        template <class T, std::enable_if_t<std::is_integral<T>::value, int> = 0> D int f(T) {
          return 1;
        }
        template <class T> D typename std::enable_if<std::is_floating_point_v<T>, int>::type f(T) {
          return 2;
        }
        template <class T, class = void> struct HasX : std::false_type {};
        template <class T>
        struct HasX<T, std::void_t<decltype(std::declval<T>().x)>> : std::true_type {};
        template <class T> D auto x_of(T v) {
          if constexpr (HasX<T>::value) return v.x;
          else if constexpr (std::is_pointer_v<T>) return *v;
          else return v;
        }
      ]], "int n = 6;", {
        { "f(1u)", 1 }, { "f(1.f)", 2 }, { "HasX<int>::value", 0 }, { "x_of(int2{4, 5})", 4 },
        { "x_of(&n)", 6 }, { "x_of(0.5)", 0.5 },
      })
    end)

    it("runs constexpr functions at compile time", function()
      check([[
        constexpr int log2_of(int n) { return n < 2 ? 0 : 1 + log2_of(n / 2); }
        constexpr unsigned round_up(unsigned n) { unsigned p = 1; while (p < n) p *= 2; return p; }
        constexpr int days(int month) {
          switch (month) { case 2: return 28; case 4: break; default: return 31; } return 30;
        }
        struct Tile {
          int w, h;
          constexpr Tile(int w) : w(w), h(2 * w) {}
          constexpr int area() const { return w * h; }
        };
        struct Squares { int of[8]; };
        constexpr Squares make_squares() {
          Squares s{}; for (int i = 0; i < 8; i++) s.of[i] = i * i; return s;
        }
        constexpr Tile tile(3);
        constexpr int primes[] = {2, 3, 5};
        D constexpr Squares squares = make_squares();
        template <int N> struct Is { static const int value = N; };
      ]], "char room[tile.area()];", {
        { "Is<log2_of(1024)>::value", 10 }, { "log2_of(64)", 6 },
        { "Is<round_up(100)>::value", 128 },
        { "round_up(I(5))", 8 }, { "Is<days(2) + days(4) + days(5)>::value", 89 },
        { "sizeof room", 18 }, { "Is<primes[2]>::value", 5 }, { "squares.of[I(7)]", 49 },
      })
    end)

    it("finds names in namespaces", function()
      check([[
        constexpr int level = 0;
        namespace outer { constexpr int level = 1;
          namespace inner {
            struct P { int v; }; D int read(P p) { return p.v + level; } D int late();
          }
          inline namespace v2 { D int version() { return 2; } }
        }
        namespace outer::inner { D P operator+(P a, P b) { return {a.v + b.v}; } }
        D int outer::inner::late() { return level + ::level + 10; }
        namespace other { D int read(float) { return -1; } }
        namespace short_name = outer::inner;
        using other::read;
      ]], "short_name::P p{5}; using namespace outer::v2; int outer = 0;", {
        { "read(p)", 6 }, { "read(1.0f)", -1 }, { "(p + p).v", 10 }, { "short_name::late()", 11 },
        { "outer::version() + version()", 4 },
      })
    end)

    it("calls lambdas and function pointers", function()
      check([[
        template <class F> D int thrice(F f, int x) { return f(f(f(x))); }
        D int negate(int x) { return -x; }
        D int square(int x) { return x * x; }
        typedef int (*Unary)(int);
        template <Unary Op> D int with() { return Op(3); }
        D Unary table[] = {negate, &square};
        struct Scaler { int k; D int run(int x) { return [=] { return k * x; }(); } };
      ]], [[
        int n = I(1), total = 0, pair[2] = {1, 2};
        auto by_copy = [=](int x) { return x + n + pair[1]; };
        auto by_reference = [&](auto x) { total += x; return [&] { return n; }(); };
        auto counter = [count = 10]() mutable { return ++count; };
        n = 100; pair[1] = 50; by_reference(2); by_reference(3.5f); counter();
        Unary chosen = zero ? negate : square;
      ]], {
        { "thrice(by_copy, 0)", 9 }, { "total", 5 }, { "by_reference(0)", 100 },
        { "counter()", 12 },
        { "thrice(square, I(2))", 256 }, { "with<negate>()", -3 }, { "table[I(1)](5)", 25 },
        { "(*chosen)(4)", 16 }, { "chosen == square", 1 }, { "Scaler{6}.run(7)", 42 },
      })
    end)

    it("has the statements that C++ adds", function()
      check([[
        #include <array>
        #include <utility>
        D std::pair<int, float> split(float x) { return {(int)x, x - (int)x}; }
      ]], [[
        std::array<int, 3> a = {1, 2, 3}; int sum = 0, found = 0;
        for (auto &x : a) x *= 2;
        for (int x : a) { if (x == 4) continue; sum += x; }
        for (int step : {100, 200}) sum += step;
        auto [whole, part] = split(F(2.25f));
        if (int k = I(3); k > 5) found = 1; else if (int j = k + 1) found = j;
        union { float real; unsigned bits; }; real = 1;
      ]], {
        { "sum", 308 }, { "whole", 2 }, { "part", 0.25 }, { "found", 4 }, { "bits", 0x3f800000 },
        { "({ int t = sum; t + 1; })", 309 },
      })
    end)

    it("has the parts of the standard library that kernels use", function()
      check([[
        #include <algorithm>
        #include <limits>
        #include <utility>
        using namespace std;
        template <size_t... I> D int digits(index_sequence<I...>) {
          int n = 0; ((n = n * 10 + I), ...); return n;
        }
      ]], "int a = 1, b = 2; swap(a, b); float room[std::max(3, 4)];", {
        { "a * 10 + b", 21 }, { "sizeof room", 16 }, { "std::min<float>(1, 0.5)", 0.5 },
        { "numeric_limits<short>::min()", -32768 },
        { "numeric_limits<unsigned>::max()", 0xffffffff },
        { "numeric_limits<float>::lowest()", -0x1.fffffep127 },
        { "numeric_limits<double>::infinity()", math.huge }, { "std::sqrt(F(4))", 2 },
        { "digits(make_index_sequence<6>{})", 12345 }, { "(make_unsigned_t<char>)-1", 255 },
        { "(is_same<decay_t<const int &>, int>::value)", 1 }, { "sizeof(std::uint16_t)", 2 },
        { "(is_convertible_v<int, float> - is_convertible<int *, float>::value)", 1 },
      })
    end)
  end)
end)
