// complex.cuh: the names of cuComplex.h.
typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

template <class T> T __complex_product(T a, T b) {
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}
// Both are scaled first, so that the divisor's squares stay in range.
template <class T> T __complex_quotient(T a, T b) {
    auto size = fabs(b.x) + fabs(b.y);
    T over = a / size, under = b / size;
    return __complex_product(over, T{under.x, -under.y}) / (under.x * under.x + under.y * under.y);
}

// each float,f,Float double,,Double
$12 make_cu$3Complex($1 real, $1 imaginary) { return {real, imaginary}; }
$1 cuCreal$2($12 a) { return a.x; }
$1 cuCimag$2($12 a) { return a.y; }
$1 cuCabs$2($12 a) { return hypot(a.x, a.y); }
$12 cuConj$2($12 a) { return {a.x, -a.y}; }
$12 cuCadd$2($12 a, $12 b) { return a + b; }
$12 cuCsub$2($12 a, $12 b) { return a - b; }
$12 cuCmul$2($12 a, $12 b) { return __complex_product(a, b); }
$12 cuCdiv$2($12 a, $12 b) { return __complex_quotient(a, b); }
$12 cuCfma$2($12 a, $12 b, $12 c) { return __complex_product(a, b) + c; }

float2 make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
double2 cuComplexFloatToDouble(float2 a) { return {a.x, a.y}; }
float2 cuComplexDoubleToFloat(double2 a) { return {(float)a.x, (float)a.y}; }
