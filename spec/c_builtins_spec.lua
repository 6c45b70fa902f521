local c_support = require "spec.c_support"
local gpu = require "gpu"
local support = require "spec.support"

local check_values, single = c_support.check_values, c_support.single
local pi, sqrt = math.pi, math.sqrt

-- Calls that the C library has too. `@` is the suffix, f or nothing, and # makes a real.
local LIBRARY = [[
  sin@(#(1.25)); cos@(#(2.5)); tan@(#(0.5)); asin@(#(0.25)); acos@(#(0.25)); atan@(#(3))
  atan2@(#(1), #(-2)); sinh@(#(1)); cosh@(#(1)); tanh@(#(0.5)); asinh@(#(2)); acosh@(#(2))
  atanh@(#(0.5)); exp@(#(1.5)); exp2@(#(1.5)); expm1@(#(0.125)); log@(#(3)); log2@(#(3))
  log10@(#(3)); log1p@(#(0.125)); pow@(#(1.5), #(2.5)); cbrt@(#(-5)); hypot@(#(2), #(3))
  erf@(#(0.5)); erfc@(#(1.5)); tgamma@(#(4.5)); lgamma@(#(4.5)); sqrt@(#(2)); fabs@(#(-2))
  fmod@(#(-7.5), #(2)); remainder@(#(7.5), #(2)); fma@(#(2), #(3), #(4)); copysign@(#(2), #(-1))
  floor@(#(-2.5)); ceil@(#(-2.5)); trunc@(#(-2.5)); round@(#(-2.5)); rint@(#(-2.5))
  nearbyint@(#(3.5)); lrint@(#(2.5)); llround@(#(2.5)); fmin@(#(NAN), #(1)); fmax@(#(1), #(2))
  fdim@(#(5), #(3)); fdim@(#(3), #(5)); fdim@(#(NAN), #(5)); nextafter@(#(1), #(2)) - 1
  ldexp@(#(0.75), I(5)); ldexp@(#(3), I(-150)); ldexp@(#(0x1p-140), I(260)); scalbn@(#(1), I(5000))
  ldexp@(#(3), I(-1075)); ldexp@(#(0), I(9)); ldexp@(#(1), I(INT_MIN)); ldexp@(#(1), I(127))
  frexp@(#(-48), &whole); whole; frexp@(#(0x3p-140), &whole); whole; frexp@(#(0), &whole); whole
  logb@(#(0.3125)); logb@(#(0)); ilogb@(#(1000)); modf@(#(-2.75), &part@); part@
  remquo@(#(-29), #(3), &whole); whole % 8
  !!isnan(#(NAN)); !!isinf(#(-INFINITY)); !!isfinite(#(1)); !!signbit(#(-0.0))
  !!isnormal(#(0x1p-130))
]]

local LOCALS = "int whole; float partf; double part;"

local function library_cases(suffix, real)
  local cases, prints = {}, {}
  for call in LIBRARY:gmatch "[^;\n]*[^;%s]" do
    local expression = call:gsub("@", suffix):gsub("#", ("(%s)F"):format(real))
    cases[#cases + 1] = { expression }
    prints[#prints + 1] = ("put(%s);"):format(expression)
  end
  local output = c_support.run_with_cc(([[
    #include <limits.h>
    #include <math.h>
    #include <stdio.h>
    #define I(x) (x)
    #define F(x) (x)
    void put(double value) { fwrite(&value, sizeof value, 1, stdout); }
    int main(void) { %s %s }]]):format(LOCALS, table.concat(prints, "\n")))
  for i, case in ipairs(cases) do
    case[2] = ("d"):unpack(output, 8 * i - 7)
  end
  return cases
end

local PRECISIONS = {
  { real = "float", suffix = "f", tolerance = 1e-6 },
  { real = "double", suffix = "", tolerance = 4e-15 },
}

describe("the built-in functions", function()
  support.each_device(function()
    for _, precision in ipairs(PRECISIONS) do
      it("agree with the C library on " .. precision.real, function()
        check_values("cuda", library_cases(precision.suffix, precision.real),
          { statements = LOCALS, tolerance = precision.tolerance })
      end)

      it("include the rest of CUDA's math on " .. precision.real, function()
        -- The values of the error functions are from tables and from Python's library.
        check_values("cuda", {
          { "sinpi(R(1000001.25))", -sqrt(0.5) }, { "sinpi(R(3))", 0 }, { "cospi(R(2.5))", 0 },
          { "cospi(R(0.125))", math.cos(pi / 8) }, { "rsqrt(R(4))", 0.5 }, { "rcbrt(R(8))", 0.5 },
          { "exp10(R(2))", 100 }, { "norm3d(R(2), R(3), R(6))", 7 }, { "rhypot(R(3), R(4))", 0.2 },
          { "(sincos(R(1), &sine, &cosine), sine / cosine)", math.tan(1) },
          { "erf(erfinv(R(0.25)))", 0.25 }, { "erf(erfinv(R(-0.875)))", -0.875 },
          { "erfinv(R(1))", math.huge }, { "erfc(erfcinv(R(1.75)))", 1.75 },
          { "normcdfinv(R(0x1p-40))", -7.047700256664409 },
          { "normcdf(R(-6))", 9.86587645037698e-10 },
          { "erfcx(R(2))", 0.2553956763105057 }, { "erfcx(R(9))", 0.06230772403777469 },
        }, {
          declarations = ("#define R(x) (%s)F(x)"):format(precision.real),
          statements = precision.real .. " sine, cosine;",
          tolerance = precision.tolerance,
        })
      end)
    end

    it("choose CUDA's overloads, and include its intrinsics", function()
      check_values("cuda", {
        { "sizeof sqrt(1.0f)", 4 }, { "sizeof sqrt(1)", 8 }, { "sizeof sqrtf(1.0)", 4 },
        { "sizeof pow(1.0f, 2)", 4 }, { "min(I(-1), 1u)", 1 }, { "max(I(-1), 1)", 1 },
        { "max(F(1.5f), 1)", 1.5 }, { "abs(I(-3))", 3 }, { "abs(F(-2.5f))", 2.5 },
        { "llabs(I(-1L << 40))", 2 ^ 40 }, { "__expf(F(0.f))", 1 },
        { "__fdividef(F(1.f), 4)", 0.25 },
        { "__saturatef(F(7.f))", 1 }, { "__popc(I(0xF0F0))", 8 }, { "__popcll(I(-1L))", 64 },
        { "__clz(I(1))", 31 }, { "__clzll(I(0))", 64 }, { "__ffs(I(0))", 0 }, { "__ffs(I(24))", 4 },
        { "__brev(I(0x12345678))", 0x1e6a2c48 }, { "__brevll(I(2))", 2 ^ 62 },
        { "__byte_perm(I(0x33221100), 0x77665544, 0x1745)", 0x11774455 },
        { "__funnelshift_l(I(0x80000000), 1, 33)", 3 }, { "__funnelshift_rc(I(1), 5, 99)", 5 },
        { "__mul24(I(0x1ffffff), 2)", -2 }, { "__umulhi(I(~0u), 16)", 15 },
        { "__mul64hi(I(-1L), 5)", -1 }, { "__sad(I(-3), 4, 1)", 8 },
        { "__hadd(I(INT_MAX), 3)", 2 ^ 30 + 1 },
        { "__dp4a(I(0x01ff0203), 0x02020202, 1)", 11 }, { "__float_as_int(F(-2.f))", -2 ^ 30 },
        { "__int_as_float(I(0x3fc00000))", 1.5 }, { "__hiloint2double(I(0x40040000), 0)", 2.5 },
        { "__float2int_rn(F(2.5f))", 2 }, { "__float2int_ru(F(2.25f))", 3 },
        { "__float2uint_rd(F(-1.f))", 0 }, { "__double2ll_rz(F(-2.75))", -2 },
        { "__int2float_ru(I(16777217))", 16777218 }, { "__int2float_rz(I(INT_MAX))", 2 ^ 31 - 128 },
        { "__double2float_rd(F(0.1))", single(0.1) - 2 ^ -27 }, { "__ldg(&pair).y", 2 },
        { "sizeof(float3)", 12 }, { "alignof(float3)", 4 }, { "alignof(double4)", 16 },
        { "sizeof(uchar3)", 3 }, { "make_uchar4(1, 2, I(259), 4).z", 3 }, { "warpSize", 32 },
        { "dot(pair, pair * 2)", 10 }, { "(memcpy(&bits, &pair.y, 4), bits)", 0x40000000 },
      }, { statements = "float2 pair = make_float2(F(1.f), 2); int bits;" })
    end)

    it("give OpenCL's vectors their operators and components", function()
      check_values("opencl", {
        { "sizeof(float3)", 16 }, { "vec_step(int3)", 4 }, { "sizeof(double16)", 128 },
        { "v.wzyx.y", 3 }, { "v.hi.lo", 3 }, { "v.odd.s1", 4 }, { "v.S3", 4 }, { "v.rgb.b", 3 },
        { "v[I(1)]", 2 }, { "wide.s7", 9 }, { "wide.even.hi.x", 2 }, { "(2 * v - v.x).w", 7 },
        { "(v > 2).z", -1 }, { "(v > 2).y", 0 }, { "(!whole).x", -1 }, { "(whole && 1).y", -1 },
        { "(v < 3 ? v : -v).w", -4 }, { "sizeof((double2)(0) == 0)", 16 }, { "changed.x", 20 },
        { "changed.w", 11 }, { "(bytes + (uchar)200).y", 44 }, { "(bytes << 9).x", 2 },
        { "(-bytes).x", 255 }, { "(whole % 4).w", -3 }, { "((float2)(F(5.f))).y", 5 },
        { "convert_int4(v * 0.5f).z", 1 }, { "convert_int4_rte(v * 0.5f).z", 2 },
        { "convert_uchar4_sat(whole).z", 255 }, { "convert_uchar4_sat(whole).w", 0 },
        { "convert_uchar4(whole).w", 249 }, { "convert_char_sat(I(200u))", 127 },
        { "convert_uint_sat(I(-1L))", 0 }, { "convert_long_sat(I(~0ul))", 2 ^ 63 },
        { "convert_short_sat(I(-99999))", -32768 }, { "convert_int_sat_rtn(F(-0.5f))", -1 },
        { "convert_float_rtz(I(~0ul))", 2 ^ 64 - 2 ^ 40 },
        { "convert_float_rtn(I(-16777217))", -16777218 },
        { "as_uint(bytes)", 0x04036401 }, { "as_char4(I(0x80ff0102)).z", -1 },
        { "as_int4(v).x", 0x3f800000 }, { "as_uint2(F(1.0)).y", 0x3ff00000 },
        { "as_double((uint2)(0, I(0x40000000)))", 2 }, { "vload3(I(1), items).z", 5 },
        { "items[6]", 1 }, { "items[7]", 2 }, { "sqrt(v).w", 2 }, { "fmax(v, 2.5f).x", 2.5 },
        { "ldexp(v, 2).z", 12 }, { "isnan(v / 0 * 0).x", -1 }, { "isnan(F(NAN))", 1 },
        { "fract(v * 0.75f, &floors).z", 0.25 }, { "floors.w", 3 },
      }, {
        statements = [[
          float4 v = (float4)(F(1.f), (float2)(2, 3), 4), changed = v, floors;
          float8 wide = (float8)(v, v.yx, 8, 9);
          int4 whole = {I(0), 1, 300, -7};
          uchar4 bytes = (uchar4)(I(1), 100, 3, 4);
          changed.wx = (float2)(10, 20); changed.hi++;
          float items[8] = {0, 1, 2, 3, 4, 5};
          vstore2(v.xy, I(3), items);]],
      })
    end)

    it("include OpenCL's common, geometric, integer and relational ones", function()
      check_values("opencl", {
        { "clamp(I(9), 0, 5)", 5 }, { "clamp(v, 2.5f, 5.f).x", 2.5 },
        { "mix(F(2.f), 4.f, 0.25f)", 2.5 },
        { "step(3.f, v).y", 1 }, { "smoothstep(0.f, 4.f, F(1.f))", 0.15625 },
        { "sign(F(-3.f))", -1 },
        { "degrees(F(M_PI_F))", 180 }, { "radians(F(90.f))", pi / 2 },
        { "mad(F(2.f), 3.f, 4.f)", 10 },
        { "native_divide(F(1.f), 8.f)", 0.125 }, { "half_recip(F(4.f))", 0.25 },
        { "native_powr(F(2.f), 3.f)", 8 }, { "powr(F(-1.f), 2.f)", 0 / 0 },
        { "pown(F(-2.f), 3)", -8 },
        { "rootn(F(-27.f), 3)", -3 }, { "tanpi(F(0.25f))", 1 }, { "atan2pi(F(1.f), 1.f)", 0.25 },
        { "maxmag(F(-3.f), 2.f)", -3 }, { "dot(v, v)", 49 }, { "length(v)", 7 },
        { "length(v * 1e30f)", 7e30 }, { "length(v * 1e-30f)", 7e-30 }, { "distance(v, -v)", 14 },
        { "normalize(v).z", 6 / 7 }, { "normalize(v * 0).x", 0 }, { "fast_normalize(v).x", 2 / 7 },
        { "cross(v, (float3)(1, 0, 0)).y", 6 }, { "abs(I(INT_MIN))", 2 ^ 31 },
        { "abs_diff((char)I(-128), (char)127)", 255 },
        { "add_sat((uchar)I(200), (uchar)100)", 255 },
        { "add_sat(I(INT_MIN), -1) == INT_MIN", 1 }, { "sub_sat(I(3u), 5u)", 0 },
        { "rhadd(I(1), 2)", 2 },
        { "clz((ushort)I(1))", 15 }, { "ctz(I(8))", 3 }, { "popcount((char)I(-1))", 8 },
        { "rotate((uchar)I(0x81), (uchar)1)", 3 }, { "rotate(I(1u), 32u)", 1 },
        { "mul_hi((ushort)I(65535), (ushort)65535)", 65534 }, { "mad_hi(I(1 << 30), 8, 1)", 3 },
        { "mad_sat(I(1 << 20), 1 << 20, 0) == INT_MAX", 1 }, { "mad_sat(I(-5), 4, 3)", -17 },
        { "mad_sat((uchar)I(16), (uchar)15, (uchar)16)", 255 }, { "mad24(I(3), 4, 5)", 17 },
        { "upsample((char)I(-1), (uchar)2)", -254 }, { "any(v > 5)", 1 }, { "all(v > 2)", 0 },
        { "all((short16)(I(-1)))", 1 }, { "select(1, 2, I(4))", 2 },
        { "select(v, -v, v > 2).y", -3 },
        { "select(v, -v, (uint3)(I(1))).x", 2 }, { "bitselect(I(0xf0), 0x0f, 0x3c)", 0xcc },
        { "isgreater(v, (float3)(2)).y", -1 }, { "get_global_size(I(7))", 1 },
        { "get_work_dim()", 1 },
      }, { statements = "float3 v = (float3)(F(2.f), 3, 6);", tolerance = 1e-6 })
    end)

    local function run_atomics(source)
      local ints = gpu.array({ 0, 0, 99, -99, -1, 0, 0, 0, 0 }, "i32")
      local longs, reals = gpu.zeros(2, "i64"), gpu.zeros(1, "f32")
      gpu.kernel(source):launch({ grid = 2, block = 10 }, ints, longs, reals)
      assert.same({ 190, -20, -5, 14, ~((1 << 20) - 1), (1 << 20) - 1, 20, 20, 1 }, ints:totable())
      assert.same({ 20 << 40, 19 << 33 }, longs:totable())
      assert.same({ 10 }, reals:totable())
    end

    it("include CUDA's atomics", function()
      run_atomics [[__global__ void k(int *ints, long long *longs, float *reals) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        atomicAdd(ints, i); atomicSub(ints + 1, 1); atomicMin(ints + 2, i - 5);
        atomicMax_system(ints + 3, i - 5); atomicAnd(ints + 4, ~(1 << i));
        atomicOr(ints + 5, 1 << i);
        atomicXor(ints + 6, i + 1); atomicInc((unsigned *)ints + 7, 100); atomicCAS(ints + 8, 0, 1);
        __threadfence();
        atomicAdd((unsigned long long *)longs, 1ull << 40);
        atomicMax(longs + 1, (long long)i << 33);
        atomicAdd(reals, 0.5f);
      }]]
    end)

    it("include OpenCL's atomics", function()
      run_atomics [[__kernel void k(volatile __global int *ints, __global long *longs,
                                    __global float *reals) {
        int i = get_global_id(0);
        atomic_add(ints, i); atom_dec(ints + 1); atomic_min(ints + 2, i - 5);
        atom_max(ints + 3, i - 5); atomic_and(ints + 4, ~(1 << i)); atomic_or(ints + 5, 1 << i);
        atomic_xor(ints + 6, i + 1); atomic_inc(ints + 7); atomic_cmpxchg(ints + 8, 0, 1);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atom_add(longs, 1L << 40); atom_max(longs + 1, (long)i << 33);
        atomic_fetch_add_explicit(reals, 0.5f, memory_order_relaxed);
      }]]
    end)

    it("copy to and from a __local parameter as a work-group", function()
      local data = gpu.range(1, 6, "i32")
      gpu.kernel([[__kernel __attribute__((reqd_work_group_size(4, 1, 1)))
        void k(__global int *data, __local int *tile) {
          event_t copied = async_work_group_copy(tile, data, 6, 0);
          wait_group_events(1, &copied);
          data[get_local_id(0)] = tile[5 - get_local_id(0)];
        }]]):launch({ grid = 1, block = 4 }, data, 6)
      assert.same({ 6, 5, 4, 3, 5, 6 }, data:totable())
    end)
  end)
end)
