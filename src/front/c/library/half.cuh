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

template <class Format> struct __narrow {
    unsigned short __bits;

    __narrow() = default;
    __narrow(float x) : __bits(Format::narrow(x, 0)) {}
    __narrow(double x) : __bits(Format::narrow(x, 0)) {}
    __narrow(int x) : __narrow((double)x) {}
    __narrow(unsigned x) : __narrow((double)x) {}
    __narrow(long x) : __narrow((double)x) {}
    __narrow(unsigned long x) : __narrow((double)x) {}
    __narrow(long long x) : __narrow((double)x) {}
    __narrow(unsigned long long x) : __narrow((double)x) {}
    template <class Other> explicit __narrow(__narrow<Other> x) : __narrow((float)x) {}
    operator float() const { return Format::widen(__bits); }

    static __narrow __from(unsigned short bits) { __narrow x; x.__bits = bits; return x; }
    static __narrow __round(float x, int rounding) { return __from(Format::narrow(x, rounding)); }

    friend __narrow operator+(__narrow a, __narrow b) { return (float)a + (float)b; }
    friend __narrow operator-(__narrow a, __narrow b) { return (float)a - (float)b; }
    friend __narrow operator*(__narrow a, __narrow b) { return (float)a * (float)b; }
    friend __narrow operator/(__narrow a, __narrow b) { return (float)a / (float)b; }
    friend __narrow operator-(__narrow a) { return __from(a.__bits ^ 0x8000); }
    __narrow &operator+=(__narrow b) { return *this = *this + b; }
    __narrow &operator-=(__narrow b) { return *this = *this - b; }
    __narrow &operator*=(__narrow b) { return *this = *this * b; }
    __narrow &operator/=(__narrow b) { return *this = *this / b; }
};

template <class T> struct alignas(4) __narrow2 {
    T x, y;

    __narrow2() = default;
    __narrow2(T x, T y) : x(x), y(y) {}

    friend __narrow2 operator+(__narrow2 a, __narrow2 b) { return {a.x + b.x, a.y + b.y}; }
    friend __narrow2 operator-(__narrow2 a, __narrow2 b) { return {a.x - b.x, a.y - b.y}; }
    friend __narrow2 operator*(__narrow2 a, __narrow2 b) { return {a.x * b.x, a.y * b.y}; }
    friend __narrow2 operator/(__narrow2 a, __narrow2 b) { return {a.x / b.x, a.y / b.y}; }
    friend __narrow2 operator-(__narrow2 a) { return {-a.x, -a.y}; }
    __narrow2 &operator+=(__narrow2 b) { return *this = *this + b; }
    __narrow2 &operator-=(__narrow2 b) { return *this = *this - b; }
    __narrow2 &operator*=(__narrow2 b) { return *this = *this * b; }
    __narrow2 &operator/=(__narrow2 b) { return *this = *this / b; }
};

typedef __narrow<__half_format> __half, half;
typedef __narrow<__bfloat16_format> __nv_bfloat16, nv_bfloat16;
typedef __narrow2<half> __half2, half2;
typedef __narrow2<nv_bfloat16> __nv_bfloat162, nv_bfloat162;

float __half2float(half x) { return x; }
half __float2half(float x) { return x; }
half __float2half_rn(float x) { return x; }
half __float2half_rz(float x) { return half::__round(x, 1); }
half __float2half_ru(float x) { return half::__round(x, 2); }
half __float2half_rd(float x) { return half::__round(x, 3); }
half __double2half(double x) { return x; }
half __int2half_rn(int x) { return x; }
half __uint2half_rn(unsigned x) { return x; }
int __half2int_rn(half x) { return __float2int_rn(x); }
int __half2int_rz(half x) { return __float2int_rz(x); }
short __half_as_short(half x) { return x.__bits; }
unsigned short __half_as_ushort(half x) { return x.__bits; }
half __short_as_half(short bits) { return half::__from(bits); }
half __ushort_as_half(unsigned short bits) { return half::__from(bits); }
half2 make_half2(half x, half y) { return {x, y}; }
half2 __halves2half2(half x, half y) { return {x, y}; }
half2 __half2half2(half x) { return {x, x}; }
half2 __float2half2_rn(float x) { return {x, x}; }
half2 __floats2half2_rn(float x, float y) { return {x, y}; }
half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
float2 __half22float2(half2 v) { return make_float2(v.x, v.y); }
half __low2half(half2 v) { return v.x; }
half __high2half(half2 v) { return v.y; }

float __bfloat162float(nv_bfloat16 x) { return x; }
nv_bfloat16 __float2bfloat16(float x) { return x; }
nv_bfloat16 __float2bfloat16_rn(float x) { return x; }
nv_bfloat16 __float2bfloat16_rz(float x) { return nv_bfloat16::__round(x, 1); }
nv_bfloat16 __float2bfloat16_ru(float x) { return nv_bfloat16::__round(x, 2); }
nv_bfloat16 __float2bfloat16_rd(float x) { return nv_bfloat16::__round(x, 3); }
nv_bfloat16 __double2bfloat16(double x) { return x; }
short __bfloat16_as_short(nv_bfloat16 x) { return x.__bits; }
unsigned short __bfloat16_as_ushort(nv_bfloat16 x) { return x.__bits; }
nv_bfloat16 __short_as_bfloat16(short bits) { return nv_bfloat16::__from(bits); }
nv_bfloat16 __ushort_as_bfloat16(unsigned short bits) { return nv_bfloat16::__from(bits); }
nv_bfloat162 make_bfloat162(nv_bfloat16 x, nv_bfloat16 y) { return {x, y}; }
nv_bfloat162 __halves2bfloat162(nv_bfloat16 x, nv_bfloat16 y) { return {x, y}; }
nv_bfloat162 __bfloat162bfloat162(nv_bfloat16 x) { return {x, x}; }
nv_bfloat162 __float2bfloat162_rn(float x) { return {x, x}; }
nv_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }
nv_bfloat162 __float22bfloat162_rn(float2 v) { return {v.x, v.y}; }
float2 __bfloat1622float2(nv_bfloat162 v) { return make_float2(v.x, v.y); }
nv_bfloat16 __low2bfloat16(nv_bfloat162 v) { return v.x; }
nv_bfloat16 __high2bfloat16(nv_bfloat162 v) { return v.y; }

int __half2int_ru(half x) { return __float2int_ru(x); }
int __half2int_rd(half x) { return __float2int_rd(x); }
unsigned __half2uint_rn(half x) { return __float2uint_rn(x); }
unsigned __half2uint_rz(half x) { return __float2uint_rz(x); }
unsigned __half2uint_ru(half x) { return __float2uint_ru(x); }
unsigned __half2uint_rd(half x) { return __float2uint_rd(x); }
int __bfloat162int_rn(nv_bfloat16 x) { return __float2int_rn(x); }
int __bfloat162int_rz(nv_bfloat16 x) { return __float2int_rz(x); }
int __bfloat162int_ru(nv_bfloat16 x) { return __float2int_ru(x); }
int __bfloat162int_rd(nv_bfloat16 x) { return __float2int_rd(x); }
unsigned __bfloat162uint_rn(nv_bfloat16 x) { return __float2uint_rn(x); }
unsigned __bfloat162uint_rz(nv_bfloat16 x) { return __float2uint_rz(x); }
unsigned __bfloat162uint_ru(nv_bfloat16 x) { return __float2uint_ru(x); }
unsigned __bfloat162uint_rd(nv_bfloat16 x) { return __float2uint_rd(x); }
nv_bfloat16 __int2bfloat16_rn(int x) { return x; }
nv_bfloat16 __uint2bfloat16_rn(unsigned x) { return x; }
half2 __low2half2(half2 v) { return {v.x, v.x}; }
half2 __high2half2(half2 v) { return {v.y, v.y}; }
half2 __lows2half2(half2 a, half2 b) { return {a.x, b.x}; }
half2 __highs2half2(half2 a, half2 b) { return {a.y, b.y}; }

template <class T> float __low2float(__narrow2<T> v) { return v.x; }
template <class T> float __high2float(__narrow2<T> v) { return v.y; }
template <class T> __narrow2<T> __lowhigh2highlow(__narrow2<T> v) { return {v.y, v.x}; }

// Only the first argument decides the format, so the others may be plain numbers.
template <class T> struct __same { using type = T; };
template <class F> using __other = typename __same<__narrow<F>>::type;

template <class F> __narrow<F> __hadd(__narrow<F> a, __other<F> b) { return a + b; }
template <class F> __narrow<F> __hsub(__narrow<F> a, __other<F> b) { return a - b; }
template <class F> __narrow<F> __hmul(__narrow<F> a, __other<F> b) { return a * b; }
template <class F> __narrow<F> __hdiv(__narrow<F> a, __other<F> b) { return a / b; }
template <class F> __narrow<F> __hfma(__narrow<F> a, __other<F> b, __other<F> c) {
    // The product is exact. The sum is rounded to odd, so that rounding it again is harmless.
    double product = (double)a * (double)b, sum = __dadd_rn(product, c);
    double part = sum - product, lost = (product - (sum - part)) + ((double)c - part);
    bool is_even = !(__double_as_longlong(sum) & 1);
    return fabs(lost) > 0 && is_even ? nextafter(sum, lost * INFINITY) : sum;
}
template <class F> __narrow<F> __hneg(__narrow<F> a) { return -a; }
template <class F> __narrow<F> __habs(__narrow<F> a) { return a.__from(a.__bits & 0x7fff); }
template <class F> __narrow<F> __hmin(__narrow<F> a, __other<F> b) { return fminf(a, b); }
template <class F> __narrow<F> __hmax(__narrow<F> a, __other<F> b) { return fmaxf(a, b); }
template <class F> bool __heq(__narrow<F> a, __other<F> b) { return a == b; }
template <class F> bool __hne(__narrow<F> a, __other<F> b) { return a < b || a > b; }
template <class F> bool __hlt(__narrow<F> a, __other<F> b) { return a < b; }
template <class F> bool __hle(__narrow<F> a, __other<F> b) { return a <= b; }
template <class F> bool __hgt(__narrow<F> a, __other<F> b) { return a > b; }
template <class F> bool __hge(__narrow<F> a, __other<F> b) { return a >= b; }
template <class F> bool __hisnan(__narrow<F> a) { return a != a; }
template <class F> int __hisinf(__narrow<F> a) { return (a == INFINITY) - (a == -INFINITY); }
template <class F> __narrow<F> hsqrt(__narrow<F> a) { return sqrtf(a); }
template <class F> __narrow<F> hrsqrt(__narrow<F> a) { return rsqrtf(a); }
template <class F> __narrow<F> hrcp(__narrow<F> a) { return 1 / (float)a; }
template <class F> __narrow<F> hexp(__narrow<F> a) { return expf(a); }
template <class F> __narrow<F> hexp2(__narrow<F> a) { return exp2f(a); }
template <class F> __narrow<F> hlog(__narrow<F> a) { return logf(a); }
template <class F> __narrow<F> hlog2(__narrow<F> a) { return log2f(a); }
template <class F> __narrow<F> hsin(__narrow<F> a) { return sinf(a); }
template <class F> __narrow<F> hcos(__narrow<F> a) { return cosf(a); }
template <class F> __narrow<F> htanh(__narrow<F> a) { return tanhf(a); }
template <class F> __narrow<F> hceil(__narrow<F> a) { return ceilf(a); }
template <class F> __narrow<F> hfloor(__narrow<F> a) { return floorf(a); }
template <class F> __narrow<F> hrint(__narrow<F> a) { return rintf(a); }
template <class F> __narrow<F> htrunc(__narrow<F> a) { return truncf(a); }

template <class T> __narrow2<T> __hadd2(__narrow2<T> a, __narrow2<T> b) { return a + b; }
template <class T> __narrow2<T> __hsub2(__narrow2<T> a, __narrow2<T> b) { return a - b; }
template <class T> __narrow2<T> __hmul2(__narrow2<T> a, __narrow2<T> b) { return a * b; }
template <class T> __narrow2<T> __h2div(__narrow2<T> a, __narrow2<T> b) { return a / b; }
template <class T> __narrow2<T> __hneg2(__narrow2<T> a) { return -a; }
template <class T> __narrow2<T> __habs2(__narrow2<T> a) { return {__habs(a.x), __habs(a.y)}; }
template <class T> __narrow2<T> __hfma2(__narrow2<T> a, __narrow2<T> b, __narrow2<T> c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <class T> __narrow2<T> __hmin2(__narrow2<T> a, __narrow2<T> b) {
    return {__hmin(a.x, b.x), __hmin(a.y, b.y)};
}
template <class T> __narrow2<T> __hmax2(__narrow2<T> a, __narrow2<T> b) {
    return {__hmax(a.x, b.x), __hmax(a.y, b.y)};
}
template <class T> __narrow2<T> __heq2(__narrow2<T> a, __narrow2<T> b) {
    return {__heq(a.x, b.x), __heq(a.y, b.y)};
}
template <class T> __narrow2<T> __hne2(__narrow2<T> a, __narrow2<T> b) {
    return {__hne(a.x, b.x), __hne(a.y, b.y)};
}
template <class T> __narrow2<T> __hlt2(__narrow2<T> a, __narrow2<T> b) {
    return {__hlt(a.x, b.x), __hlt(a.y, b.y)};
}
template <class T> __narrow2<T> __hle2(__narrow2<T> a, __narrow2<T> b) {
    return {__hle(a.x, b.x), __hle(a.y, b.y)};
}
template <class T> __narrow2<T> __hgt2(__narrow2<T> a, __narrow2<T> b) {
    return {__hgt(a.x, b.x), __hgt(a.y, b.y)};
}
template <class T> __narrow2<T> __hge2(__narrow2<T> a, __narrow2<T> b) {
    return {__hge(a.x, b.x), __hge(a.y, b.y)};
}
template <class T> __narrow2<T> h2exp(__narrow2<T> a) { return {hexp(a.x), hexp(a.y)}; }
template <class T> __narrow2<T> h2log(__narrow2<T> a) { return {hlog(a.x), hlog(a.y)}; }
template <class T> __narrow2<T> h2sqrt(__narrow2<T> a) { return {hsqrt(a.x), hsqrt(a.y)}; }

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

template <class F> __narrow<F> __shfl_sync(unsigned, __narrow<F> x, int lane, int width = 32) {
    return x.__from(__shfl(x.__bits, lane, width));
}
template <class T> __narrow2<T> __shfl_sync(unsigned, __narrow2<T> v, int lane, int width = 32) {
    return {__shfl_sync(0, v.x, lane, width), __shfl_sync(0, v.y, lane, width)};
}
template <class F> __narrow<F> __shfl_up_sync(unsigned, __narrow<F> x, int lane, int width = 32) {
    return x.__from(__shfl_up(x.__bits, lane, width));
}
template <class T> __narrow2<T> __shfl_up_sync(unsigned, __narrow2<T> v, int lane, int width = 32) {
    return {__shfl_up_sync(0, v.x, lane, width), __shfl_up_sync(0, v.y, lane, width)};
}
template <class F> __narrow<F> __shfl_down_sync(unsigned, __narrow<F> x, int lane, int width = 32) {
    return x.__from(__shfl_down(x.__bits, lane, width));
}
template <class T>
__narrow2<T> __shfl_down_sync(unsigned, __narrow2<T> v, int lane, int width = 32) {
    return {__shfl_down_sync(0, v.x, lane, width), __shfl_down_sync(0, v.y, lane, width)};
}
template <class F> __narrow<F> __shfl_xor_sync(unsigned, __narrow<F> x, int lane, int width = 32) {
    return x.__from(__shfl_xor(x.__bits, lane, width));
}
template <class T>
__narrow2<T> __shfl_xor_sync(unsigned, __narrow2<T> v, int lane, int width = 32) {
    return {__shfl_xor_sync(0, v.x, lane, width), __shfl_xor_sync(0, v.y, lane, width)};
}
