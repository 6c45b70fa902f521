// half.cuh: 16-bit floats. Each operation is done in a wider type, and rounded once to 16 bits.

struct __half_format {
    static float widen(unsigned short bits) { return __half_bits_to_float(bits); }
    template <class T> static unsigned short narrow(T x, int rounding) {
        return __to_16_bits(x, 10, rounding);
    }
};

struct __bfloat16_format {
    static float widen(unsigned short bits) { return __uint_as_float((unsigned)bits << 16); }
    template <class T> static unsigned short narrow(T x, int rounding) {
        return __to_16_bits(x, 7, rounding);
    }
};

template <class Format> struct __narrow_raw { unsigned short x; };
template <class T> struct alignas(4) __narrow2_raw { unsigned short x, y; };

template <class Format> struct __narrow {
    unsigned short __bits;

    __narrow() = default;
    __narrow(float x) : __bits(Format::narrow(x, 0)) {}
    __narrow(double x) : __bits(Format::narrow(x, 0)) {}
    __narrow(__narrow_raw<Format> raw) : __bits(raw.x) {}
    template <class Other> explicit __narrow(__narrow<Other> x) : __narrow((float)x) {}

    // each int unsigned long unsigned,long long,long unsigned,long,long
    __narrow($1 $2 $3 x) : __narrow((double)x) {}

    operator float() const { return Format::widen(__bits); }
    operator __narrow_raw<Format>() const { return {__bits}; }

    static __narrow __from(unsigned short bits) { __narrow x; x.__bits = bits; return x; }
    static __narrow __round(float x, int rounding) { return __from(Format::narrow(x, rounding)); }

    friend __narrow operator+(__narrow a) { return a; }
    friend __narrow operator-(__narrow a) { return __from(a.__bits ^ 0x8000); }

    // each + - * /
    friend __narrow operator$1(__narrow a, __narrow b) { return (float)a $1 (float)b; }
    __narrow &operator$1=(__narrow b) { return *this = *this $1 b; }

    // each + -
    __narrow &operator$1$1() { return *this $1= 1; }
    __narrow operator$1$1(int) { __narrow old = *this; *this $1= 1; return old; }

};

template <class T> struct alignas(4) __narrow2 {
    T x, y;

    __narrow2() = default;
    __narrow2(T x, T y) : x(x), y(y) {}
    __narrow2(__narrow2_raw<T> raw) : x(T::__from(raw.x)), y(T::__from(raw.y)) {}
    operator __narrow2_raw<T>() const { return {x.__bits, y.__bits}; }
    friend __narrow2 operator-(__narrow2 a) { return {-a.x, -a.y}; }

    // each + - * /
    friend __narrow2 operator$1(__narrow2 a, __narrow2 b) { return {a.x $1 b.x, a.y $1 b.y}; }
    __narrow2 &operator$1=(__narrow2 b) { return *this = *this $1 b; }

    // each == != < <= > >=
    friend bool operator$1(__narrow2 a, __narrow2 b) { return a.x $1 b.x && a.y $1 b.y; }

};

typedef __narrow<__half_format> __half, half;
typedef __narrow<__bfloat16_format> __nv_bfloat16, nv_bfloat16;
typedef __narrow2<half> __half2, half2;
typedef __narrow2<nv_bfloat16> __nv_bfloat162, nv_bfloat162;

// each half,half nv_bfloat16,bfloat16
typedef __narrow_raw<__$2_format> __$1_raw;
typedef __narrow2_raw<__$1> __$12_raw;

// each half,half bfloat16,nv_bfloat16
float __$12float($2 x) { return x; }
$2 __float2$1(float x) { return x; }
$2 __float2$1_rn(float x) { return x; }
$2 __float2$1_rz(float x) { return $2::__round(x, 1); }
$2 __float2$1_ru(float x) { return $2::__round(x, 2); }
$2 __float2$1_rd(float x) { return $2::__round(x, 3); }
$2 __double2$1(double x) { return x; }
$2 __int2$1_rn(int x) { return x; }
$2 __uint2$1_rn(unsigned x) { return x; }
$2 __short2$1_rn(short x) { return x; }
$2 __ushort2$1_rn(unsigned short x) { return x; }
short __$1_as_short($2 x) { return x.__bits; }
unsigned short __$1_as_ushort($2 x) { return x.__bits; }
$2 __short_as_$1(short bits) { return $2::__from(bits); }
$2 __ushort_as_$1(unsigned short bits) { return $2::__from(bits); }
$22 make_$12($2 x, $2 y) { return {x, y}; }
$22 __halves2$12($2 x, $2 y) { return {x, y}; }
$22 __$12$12($2 x) { return {x, x}; }
$22 __float2$12_rn(float x) { return {x, x}; }
$22 __floats2$12_rn(float x, float y) { return {x, y}; }
$22 __float22$12_rn(float2 v) { return {v.x, v.y}; }
float2 __$122float2($22 v) { return make_float2(v.x, v.y); }
$2 __low2$1($22 v) { return v.x; }
$2 __high2$1($22 v) { return v.y; }
$22 __low2$12($22 v) { return {v.x, v.x}; }
$22 __high2$12($22 v) { return {v.y, v.y}; }
$22 __lows2$12($22 a, $22 b) { return {a.x, b.x}; }
$22 __highs2$12($22 a, $22 b) { return {a.y, b.y}; }

// each int,rn int,rz int,ru int,rd uint,rn uint,rz uint,ru uint,rd
$1 __half2$1_$2(half x) { return __float2$1_$2(x); }
$1 __bfloat162$1_$2(nv_bfloat16 x) { return __float2$1_$2(x); }

template <class T> float __low2float(__narrow2<T> v) { return v.x; }
template <class T> float __high2float(__narrow2<T> v) { return v.y; }
template <class T> __narrow2<T> __lowhigh2highlow(__narrow2<T> v) { return {v.y, v.x}; }

// Only the first argument decides the format, so the others may be plain numbers.
template <class T> struct __same { using type = T; };
template <class F> using __other = typename __same<__narrow<F>>::type;

// each add,+ sub,- mul,* div,/
template <class F> __narrow<F> __h$1(__narrow<F> a, __other<F> b) { return a $2 b; }

// each add sub mul
template <class F> __narrow<F> __h$1_rn(__narrow<F> a, __other<F> b) { return __h$1(a, b); }
template <class F> __narrow<F> __h$1_sat(__narrow<F> a, __other<F> b) {
    return __saturatef(__h$1(a, b));
}

// each min max
template <class F> __narrow<F> __h$1(__narrow<F> a, __other<F> b) { return f$1f(a, b); }
template <class F> __narrow<F> __h$1_nan(__narrow<F> a, __other<F> b) {
    return isunordered((float)a, (float)b) ? a.__from(0x7fff) : __h$1(a, b);
}

// each eq,== lt,< le,<= gt,> ge,>=
template <class F> bool __h$1(__narrow<F> a, __other<F> b) { return a $2 b; }

// each eq,ne ne,eq lt,ge le,gt gt,le ge,lt
template <class F> bool __h$1u(__narrow<F> a, __other<F> b) { return !__h$2(a, b); }
template <class T> bool __hb$12(__narrow2<T> a, __narrow2<T> b) {
    return __h$1(a.x, b.x) && __h$1(a.y, b.y);
}

// each sqrt rsqrt exp exp2 exp10 log log2 log10 sin cos tanh ceil floor rint trunc
template <class F> __narrow<F> h$1(__narrow<F> a) { return $1f(a); }

template <class F> __narrow<F> __hfma(__narrow<F> a, __other<F> b, __other<F> c) {
    // The product is exact. The sum is rounded to odd, so that rounding it again is harmless.
    double product = (double)a * (double)b, sum = __dadd_rn(product, c);
    double part = sum - product, lost = (product - (sum - part)) + ((double)c - part);
    bool is_even = !(__double_as_longlong(sum) & 1);
    return fabs(lost) > 0 && is_even ? nextafter(sum, lost * INFINITY) : sum;
}
template <class F> __narrow<F> __hfma_relu(__narrow<F> a, __other<F> b, __other<F> c) {
    return __hmax_nan(__hfma(a, b, c), 0);
}
template <class F> __narrow<F> __hneg(__narrow<F> a) { return -a; }
template <class F> __narrow<F> __habs(__narrow<F> a) { return a.__from(a.__bits & 0x7fff); }
template <class F> bool __hne(__narrow<F> a, __other<F> b) { return a < b || a > b; }
template <class F> bool __hisnan(__narrow<F> a) { return a != a; }
template <class F> int __hisinf(__narrow<F> a) { return (a == INFINITY) - (a == -INFINITY); }
template <class F> __narrow<F> hrcp(__narrow<F> a) { return 1 / (float)a; }

// each add sub mul min max eq ne lt le gt ge add,_rn sub,_rn mul,_rn add,_sat sub,_sat mul,_sat
template <class T> __narrow2<T> __h$12$2(__narrow2<T> a, __narrow2<T> b) {
    return {__h$1$2(a.x, b.x), __h$1$2(a.y, b.y)};
}

// each neg abs isnan
template <class T> __narrow2<T> __h$12(__narrow2<T> a) { return {__h$1(a.x), __h$1(a.y)}; }

// each sqrt rsqrt rcp exp exp2 exp10 log log2 log10 sin cos tanh ceil floor rint trunc
template <class T> __narrow2<T> h2$1(__narrow2<T> a) { return {h$1(a.x), h$1(a.y)}; }

template <class T> __narrow2<T> __h2div(__narrow2<T> a, __narrow2<T> b) { return a / b; }

// each fma fma,_relu
template <class T> __narrow2<T> __h$12$2(__narrow2<T> a, __narrow2<T> b, __narrow2<T> c) {
    return {__h$1$2(a.x, b.x, c.x), __h$1$2(a.y, b.y, c.y)};
}

// Both change the whole 32-bit word that the number lies in.
template <class F> __narrow<F> atomicAdd(__narrow<F> *p, __other<F> value) {
    int is_high = (size_t)p / 2 % 2;
    unsigned *word = (unsigned *)(p - is_high), found = *word, seen;
    __narrow<F> old;
    do {
        seen = found;
        old.__bits = seen >> 16 * is_high;
        unsigned change = old.__bits ^ (old + value).__bits;
        found = atomicCAS(word, seen, seen ^ change << 16 * is_high);
    } while (found != seen);
    return old;
}
template <class T> __narrow2<T> atomicAdd(__narrow2<T> *p, __narrow2<T> value) {
    return {atomicAdd(&p->x, value.x), atomicAdd(&p->y, value.y)};
}

// each shfl shfl_up shfl_down shfl_xor
template <class F> __narrow<F> __$1_sync(unsigned mask, __narrow<F> x, int lane, int width = 32) {
    return x.__from(__$1_sync(mask, (unsigned)x.__bits, lane, width));
}
template <class T> __narrow2<T> __$1_sync(unsigned mask, __narrow2<T> v, int lane, int width = 32) {
    return {__$1_sync(mask, v.x, lane, width), __$1_sync(mask, v.y, lane, width)};
}
