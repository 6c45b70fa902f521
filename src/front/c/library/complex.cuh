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

float2 make_cuFloatComplex(float real, float imaginary) { return {real, imaginary}; }
float2 make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
float cuCrealf(float2 a) { return a.x; }
float cuCimagf(float2 a) { return a.y; }
float cuCabsf(float2 a) { return hypot(a.x, a.y); }
float2 cuConjf(float2 a) { return {a.x, -a.y}; }
float2 cuCaddf(float2 a, float2 b) { return a + b; }
float2 cuCsubf(float2 a, float2 b) { return a - b; }
float2 cuCmulf(float2 a, float2 b) { return __complex_product(a, b); }
float2 cuCdivf(float2 a, float2 b) { return __complex_quotient(a, b); }
float2 cuCfmaf(float2 a, float2 b, float2 c) { return __complex_product(a, b) + c; }

double2 make_cuDoubleComplex(double real, double imaginary) { return {real, imaginary}; }
double cuCreal(double2 a) { return a.x; }
double cuCimag(double2 a) { return a.y; }
double cuCabs(double2 a) { return hypot(a.x, a.y); }
double2 cuConj(double2 a) { return {a.x, -a.y}; }
double2 cuCadd(double2 a, double2 b) { return a + b; }
double2 cuCsub(double2 a, double2 b) { return a - b; }
double2 cuCmul(double2 a, double2 b) { return __complex_product(a, b); }
double2 cuCdiv(double2 a, double2 b) { return __complex_quotient(a, b); }
double2 cuCfma(double2 a, double2 b, double2 c) { return __complex_product(a, b) + c; }

double2 cuComplexFloatToDouble(float2 a) { return {a.x, a.y}; }
float2 cuComplexDoubleToFloat(double2 a) { return {(float)a.x, (float)a.y}; }
