// std.cuh: the parts of the C++ library that kernels use. It has no preprocessor, and each function
// in it is a device function. A name that is missing here is looked for among the built-ins.
namespace std {

using nullptr_t = decltype(nullptr);

template <class T, T V> struct integral_constant {
    using value_type = T;
    using type = integral_constant;
    static constexpr T value = V;
    constexpr operator T() const { return V; }
    constexpr T operator()() const { return V; }
};
template <bool B> using bool_constant = integral_constant<bool, B>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class T> struct type_identity { using type = T; };
template <bool B, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool B, class T, class F> struct conditional { using type = T; };
template <class T, class F> struct conditional<false, T, F> { using type = F; };
template <class T> struct remove_const { using type = T; };
template <class T> struct remove_const<const T> { using type = T; };
template <class T> struct remove_volatile { using type = T; };
template <class T> struct remove_volatile<volatile T> { using type = T; };
template <class T> struct remove_cv : remove_const<typename remove_volatile<T>::type> {};
template <class T> struct remove_reference { using type = T; };
template <class T> struct remove_reference<T &> { using type = T; };
template <class T> struct remove_reference<T &&> { using type = T; };
template <class T> struct remove_pointer { using type = T; };
template <class T> struct remove_pointer<T *> { using type = T; };
template <class T> struct remove_pointer<T *const> { using type = T; };
template <class T> T &&declval();
template <class T> T __by_value(T);
template <class T> struct decay { using type = decltype(__by_value(declval<T>())); };
template <class A, class... Rest> struct common_type : decay<A> {};
template <class A, class B, class... Rest>
struct common_type<A, B, Rest...>
    : common_type<decltype(true ? __by_value(declval<A>()) : __by_value(declval<B>())), Rest...> {};

template <class... T> using void_t = void;
template <class T> using type_identity_t = typename type_identity<T>::type;
template <bool B, class T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T> using remove_cv_t = typename remove_cv<T>::type;
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> using remove_pointer_t = typename remove_pointer<T>::type;
template <class T> using decay_t = typename decay<T>::type;
template <class... T> using common_type_t = typename common_type<T...>::type;

template <class A, class B> constexpr bool is_same_v = false;
template <class A> constexpr bool is_same_v<A, A> = true;
template <class T, class... Any>
constexpr bool __is_among = (is_same_v<remove_cv_t<T>, Any> || ...);
template <class T> constexpr bool is_void_v = __is_among<T, void>;
template <class T> constexpr bool is_floating_point_v = __is_among<T, float, double>;
template <class T>
constexpr bool is_unsigned_v =
    __is_among<T, bool, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>;
template <class T>
constexpr bool is_signed_v =
    __is_among<T, char, signed char, short, int, long, long long, float, double>;
template <class T> constexpr bool is_arithmetic_v = is_signed_v<T> || is_unsigned_v<T>;
template <class T> constexpr bool is_integral_v = is_arithmetic_v<T> && !is_floating_point_v<T>;
template <class T> constexpr bool is_pointer_v = !is_same_v<T, remove_pointer_t<T>>;
template <class T> constexpr bool is_reference_v = !is_same_v<T, remove_reference_t<T>>;
template <class T> constexpr bool is_lvalue_reference_v = is_same_v<T, T &>;
template <class T> constexpr bool is_rvalue_reference_v = is_reference_v<T> && !is_same_v<T, T &>;
template <class T> constexpr bool is_const_v = !is_same_v<T, remove_const_t<T>>;
template <class B, class T> constexpr bool is_base_of_v = __is_base_of(B, T);
template <class T> constexpr bool is_volatile_v = !is_same_v<T, typename remove_volatile<T>::type>;
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> constexpr size_t extent_v = 0;
template <class T, size_t N> constexpr size_t extent_v<T[N]> = N;
template <class T> constexpr bool is_array_v = extent_v<T> != 0;

// each class union enum empty trivially_copyable
template <class T> constexpr bool is_$1_v = __is_$1(T);

template <class T> void __take(T);
template <class From, class To, class = void> constexpr bool is_convertible_v = false;
template <class From, class To>
constexpr bool is_convertible_v<From, To, decltype(__take<To>(declval<From>()))> = true;
template <class... B> constexpr bool conjunction_v = (B::value && ...);
template <class... B> constexpr bool disjunction_v = (B::value || ...);

template <class... B> struct conjunction : bool_constant<conjunction_v<B...>> {};
template <class... B> struct disjunction : bool_constant<disjunction_v<B...>> {};
template <class B> struct negation : bool_constant<!B::value> {};
template <class A, class B> struct is_convertible : bool_constant<is_convertible_v<A, B>> {};
template <class A, class B> struct is_same : bool_constant<is_same_v<A, B>> {};
template <class B, class T> struct is_base_of : bool_constant<is_base_of_v<B, T>> {};
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> struct extent : integral_constant<size_t, extent_v<T>> {};

// each void floating_point unsigned signed arithmetic integral pointer reference lvalue_reference
//      rvalue_reference const class union enum empty trivially_copyable volatile array
template <class T> struct is_$1 : bool_constant<is_$1_v<T>> {};

template <class T> using underlying_type_t = decltype(__underlying_zero(T));
template <class T> struct underlying_type { using type = underlying_type_t<T>; };
template <class F, class... A> using invoke_result_t = decltype(declval<F>()(declval<A>()...));
template <class F, class... A> struct invoke_result { using type = invoke_result_t<F, A...>; };
template <size_t Size, size_t Alignment = 16> struct aligned_storage {
    struct alignas(Alignment) type { unsigned char __bytes[Size]; };
};
template <size_t Size, size_t Alignment = 16>
using aligned_storage_t = typename aligned_storage<Size, Alignment>::type;

template <class T, class I8, class I16, class I32, class I64, class LongLong>
using __of_size = conditional_t<
    sizeof(T) == 1, I8,
    conditional_t<sizeof(T) == 2, I16,
                  conditional_t<sizeof(T) == 4, I32,
                                conditional_t<__is_among<T, long, unsigned long>, I64, LongLong>>>>;
template <class T> using make_signed_t = __of_size<T, int8_t, short, int, long, long long>;
template <class T>
using make_unsigned_t = __of_size<T, uint8_t, uint16_t, uint32_t, uint64_t, unsigned long long>;
template <class T> struct make_signed { using type = make_signed_t<T>; };
template <class T> struct make_unsigned { using type = make_unsigned_t<T>; };

template <class T, T... I> struct integer_sequence {
    static constexpr size_t size() { return sizeof...(I); }
};
template <class Half, size_t Odd> struct __doubled;
template <class T, T... I> struct __doubled<integer_sequence<T, I...>, 0> {
    using type = integer_sequence<T, I..., (sizeof...(I) + I)...>;
};
template <class T, T... I> struct __doubled<integer_sequence<T, I...>, 1> {
    using type = integer_sequence<T, I..., (sizeof...(I) + I)..., 2 * sizeof...(I)>;
};
template <class T, size_t N>
struct __count_up : __doubled<typename __count_up<T, N / 2>::type, N % 2> {};
template <class T> struct __count_up<T, 0> { using type = integer_sequence<T>; };
template <class T, T N> using make_integer_sequence = typename __count_up<T, N>::type;
template <size_t... I> using index_sequence = integer_sequence<size_t, I...>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;

template <class T> struct numeric_limits {
    static_assert(is_integral_v<T>, "numeric_limits is known only for C's own numbers");
    static constexpr bool is_specialized = true, is_integer = true, is_signed = is_signed_v<T>;
    static constexpr bool has_infinity = false, has_quiet_NaN = false, is_iec559 = false;
    static constexpr int radix = 2;
    static constexpr int digits = __is_among<T, bool> ? 1 : 8 * sizeof(T) - is_signed;
    static constexpr int digits10 = digits * 3 / 10;
    static constexpr T max() { return ~0ULL >> (64 - digits); }
    static constexpr T min() { return is_signed ? -max() - 1 : 0; }
    static constexpr T lowest() { return min(); }
    static constexpr T epsilon() { return 0; }
    static constexpr T infinity() { return 0; }
    static constexpr T quiet_NaN() { return 0; }
};
template <class T> struct __float_limits {
    static constexpr bool is_specialized = true, is_integer = false, is_signed = true;
    static constexpr bool has_infinity = true, has_quiet_NaN = true, is_iec559 = true;
    static constexpr int radix = 2;
    static constexpr int digits = sizeof(T) == 4 ? 24 : 53;
    static constexpr int digits10 = digits == 24 ? 6 : 15, max_digits10 = digits == 24 ? 9 : 17;
    static constexpr int max_exponent = digits == 24 ? 128 : 1024, min_exponent = 3 - max_exponent;
    static constexpr T max() { return digits == 24 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023; }
    static constexpr T min() { return digits == 24 ? 0x1p-126 : 0x1p-1022; }
    static constexpr T denorm_min() { return min() * epsilon(); }
    static constexpr T lowest() { return -max(); }
    static constexpr T epsilon() { return digits == 24 ? 0x1p-23 : 0x1p-52; }
    static constexpr T infinity() { return INFINITY; }
    static constexpr T quiet_NaN() { return NAN; }
};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <> struct numeric_limits<float> : __float_limits<float> {};
template <> struct numeric_limits<double> : __float_limits<double> {};

template <class T> constexpr remove_reference_t<T> &&move(T &&x) {
    return static_cast<remove_reference_t<T> &&>(x);
}
template <class T> constexpr T &&forward(remove_reference_t<T> &x) { return static_cast<T &&>(x); }
template <class T> constexpr void swap(T &a, T &b) { T first = a; a = b; b = first; }
template <class T, class U> constexpr T exchange(T &a, U b) { T old = a; a = b; return old; }
template <class T> constexpr T min(T a, T b) { return b < a ? b : a; }
template <class T> constexpr T max(T a, T b) { return a < b ? b : a; }
template <class T> constexpr T clamp(T x, T low, T high) {
    return x < low ? low : high < x ? high : x;
}

template <class T> struct initializer_list {
    const T *__first;
    size_t __count;
    constexpr const T *begin() const { return __first; }
    constexpr const T *end() const { return __first + __count; }
    constexpr size_t size() const { return __count; }
};

// each min max
template <class T> constexpr T $1(initializer_list<T> list) {
    T best = *list.begin();
    for (size_t i = 1; i < list.size(); i++) best = $1<T>(best, list.begin()[i]);
    return best;
}

template <class T, size_t N> constexpr T *begin(T (&array)[N]) { return array; }
template <class T, size_t N> constexpr T *end(T (&array)[N]) { return array + N; }
template <class T, size_t N> constexpr size_t size(const T (&)[N]) { return N; }

// each begin end size
template <class C> constexpr auto $1(C &range) -> decltype(range.$1()) { return range.$1(); }

// each plus,+ minus,- multiplies,* divides,/ modulus,% bit_and,& bit_or,| bit_xor,^ less,<
//      greater,> less_equal,<= greater_equal,>= equal_to,== not_equal_to,!=
template <class T = void> struct $1 {
    constexpr auto operator()(T a, T b) const {
        return conditional_t<is_same_v<decltype(a $2 b), bool>, bool, T>(a $2 b);
    }
};
template <> struct $1<void> {
    template <class A, class B> constexpr auto operator()(A a, B b) const { return a $2 b; }
};

template <class A, class B> struct pair {
    using first_type = A;
    using second_type = B;
    A first;
    B second;
    constexpr pair() : first(), second() {}
    constexpr pair(const A &a, const B &b) : first(a), second(b) {}
    template <class C, class D>
    constexpr pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
    constexpr bool operator==(pair b) const { return first == b.first && second == b.second; }
    constexpr bool operator!=(pair b) const { return !(*this == b); }
    constexpr bool operator<(pair b) const {
        return first < b.first || (!(b.first < first) && second < b.second);
    }
};
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class... T> struct tuple {};
template <class T, class... Rest> struct tuple<T, Rest...> {
    T __first;
    tuple<Rest...> __rest;
    tuple() : __first(), __rest() {}
    constexpr tuple(T first, Rest... rest) : __first(first), __rest{rest...} {}
    template <class Other> constexpr void __assign(const Other &other) {
        __first = other.__first;
        __rest = other.__rest;
    }
    template <class... U> constexpr void operator=(const tuple<U...> &other) { __assign(other); }
    constexpr void operator=(const tuple &other) { __assign(other); }
    template <class A, class B> constexpr void operator=(const pair<A, B> &other) {
        __first = other.first;
        __rest.__first = other.second;
    }
};
template <class... T> constexpr tuple<T...> make_tuple(T... values) { return {values...}; }
template <class... T> constexpr tuple<T &...> tie(T &...places) { return {places...}; }

template <class T, size_t N> struct array {
    using value_type = T;
    T elements[N];

    // each , const
    constexpr $1 T &operator[](size_t i) $1 { return elements[i]; }
    constexpr $1 T &front() $1 { return elements[0]; }
    constexpr $1 T &back() $1 { return elements[N - 1]; }
    constexpr $1 T *data() $1 { return elements; }
    constexpr $1 T *begin() $1 { return elements; }
    constexpr $1 T *end() $1 { return elements + N; }

    static constexpr size_t size() { return N; }
    constexpr void fill(const T &value) { for (T &element : elements) element = value; }
};

// each , const
template <size_t I, class T, size_t N> constexpr $1 T &get($1 array<T, N> &a) { return a[I]; }

template <size_t I, class Pair, class = decltype(declval<Pair>().first), class = void>
constexpr auto &get(Pair &&pair) {
    if constexpr (I == 0) return pair.first;
    else return pair.second;
}
template <size_t I, class Tuple, class = decltype(declval<Tuple>().__rest)>
constexpr auto &get(Tuple &&tuple) {
    if constexpr (I == 0) return tuple.__first;
    else return get<I - 1>(tuple.__rest);
}

} // namespace std

namespace cuda {
namespace std = std;

// each minimum,min maximum,max
template <class T = void> struct $1 {
    constexpr T operator()(T a, T b) const { return std::$2(a, b); }
};
template <> struct $1<void> {
    template <class A, class B> constexpr auto operator()(A a, B b) const {
        return std::$2<std::common_type_t<A, B>>(a, b);
    }
};

} // namespace cuda
