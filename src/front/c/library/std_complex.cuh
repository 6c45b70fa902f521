// std_complex.cuh: cuda::std::complex, which Thrust has too.
namespace std {

template <class T> struct alignas(2 * sizeof(T)) complex {
    using value_type = T;
    T __re, __im;

    constexpr complex(T real = 0, T imaginary = 0) : __re(real), __im(imaginary) {}
    template <class U> constexpr complex(const complex<U> &z) : __re(z.__re), __im(z.__im) {}
    constexpr T real() const { return __re; }
    constexpr T imag() const { return __im; }
    void real(T x) { __re = x; }
    void imag(T x) { __im = x; }

    friend constexpr complex operator+(complex a) { return a; }
    friend constexpr complex operator-(complex a) { return {-a.__re, -a.__im}; }
    friend constexpr bool operator==(complex a, complex b) {
        return a.__re == b.__re && a.__im == b.__im;
    }
    friend constexpr bool operator!=(complex a, complex b) { return !(a == b); }
    friend constexpr complex operator*(T a, complex b) { return b * a; }
    friend constexpr complex operator*(complex a, complex b) {
        return {a.__re * b.__re - a.__im * b.__im, a.__re * b.__im + a.__im * b.__re};
    }
    // Both are scaled first, so that the divisor's squares stay in range.
    friend complex operator/(complex a, complex b) {
        T size = fabs(b.__re) + fabs(b.__im);
        return a / size * conj(b / size) / norm(b / size);
    }

    // each + -
    friend constexpr complex operator$1(complex a, complex b) {
        return {a.__re $1 b.__re, a.__im $1 b.__im};
    }

    // each * /
    friend constexpr complex operator$1(complex a, T b) { return {a.__re $1 b, a.__im $1 b}; }

    // each + - * /
    template <class U> constexpr complex &operator$1=(U b) { return *this = *this $1 b; }

};

template <class T> constexpr T real(complex<T> z) { return z.__re; }
template <class T> constexpr T imag(complex<T> z) { return z.__im; }
template <class T> constexpr T norm(complex<T> z) { return z.__re * z.__re + z.__im * z.__im; }
template <class T> constexpr complex<T> conj(complex<T> z) { return {z.__re, -z.__im}; }
template <class T> T abs(complex<T> z) { return hypot(z.__re, z.__im); }
template <class T> T arg(complex<T> z) { return atan2(z.__im, z.__re); }
template <class T> complex<T> polar(T size, T angle = 0) {
    return {size * cos(angle), size * sin(angle)};
}
template <class T> complex<T> exp(complex<T> z) { return polar(exp(z.__re), z.__im); }
template <class T> complex<T> log(complex<T> z) { return {log(abs(z)), arg(z)}; }
template <class T> complex<T> sqrt(complex<T> z) {
    T larger = sqrt(abs(z) / 2 + fabs(z.__re) / 2);
    T smaller = larger ? fabs(z.__im) / larger / 2 : 0;
    if (z.__re < 0) swap(larger, smaller);
    return {larger, copysign(smaller, z.__im)};
}

} // namespace std

namespace thrust {
using namespace std;
}
