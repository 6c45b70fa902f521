// complex.cuh: the names of cuComplex.h.
typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

// each float,f,Float double,,Double
std::complex<$1> __complex($12 a) { return {a.x, a.y}; }
$12 __vector(std::complex<$1> z) { return {z.real(), z.imag()}; }
$12 make_cu$3Complex($1 real, $1 imaginary) { return {real, imaginary}; }
$1 cuCreal$2($12 a) { return a.x; }
$1 cuCimag$2($12 a) { return a.y; }
$1 cuCabs$2($12 a) { return hypot(a.x, a.y); }
$12 cuConj$2($12 a) { return {a.x, -a.y}; }
$12 cuCadd$2($12 a, $12 b) { return a + b; }
$12 cuCsub$2($12 a, $12 b) { return a - b; }
$12 cuCmul$2($12 a, $12 b) { return __vector(__complex(a) * __complex(b)); }
$12 cuCdiv$2($12 a, $12 b) { return __vector(__complex(a) / __complex(b)); }
$12 cuCfma$2($12 a, $12 b, $12 c) { return cuCmul$2(a, b) + c; }

float2 make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
double2 cuComplexFloatToDouble(float2 a) { return {a.x, a.y}; }
float2 cuComplexDoubleToFloat(double2 a) { return {(float)a.x, (float)a.y}; }
