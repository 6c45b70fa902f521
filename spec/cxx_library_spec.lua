local c_support = require "spec.c_support"
local gpu = require "gpu"
local support = require "spec.support"

--- Runs `statements` in one block, and compares each expression with `expected(t)` in each thread.
local function check_threads(threads, statements, cases)
  local lines = {}
  for i, case in ipairs(cases) do
    lines[i] = ("out[%d + t] = (%s);"):format((i - 1) * threads, case[1])
  end
  local out = gpu.zeros({ #cases, threads }, "f64")
  gpu.kernel(([[
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    struct Pair { short a; double b; };
    __device__ int count(cg::thread_group group) { group.sync(); return group.size(); }
    __global__ void k(double *out) { const unsigned ALL = ~0u; int t = threadIdx.x; %s %s }
  ]]):format(statements, table.concat(lines, "\n")), { check = true })
    :launch({ grid = 1, block = threads }, out)
  for i, row in ipairs(out:totable()) do
    for t = 0, threads - 1 do
      assert.equal(cases[i][2](t, t % 32), row[t + 1], ("%s in thread %d"):format(cases[i][1], t))
    end
  end
end

local function total(first, last, step)
  local sum = 0
  for value = first, last, step or 1 do
    sum = sum + value
  end
  return sum
end

describe("CUDA's library", function()
  support.each_device(function()
    it("shuffles and votes within warps", function()
      check_threads(64, "int agree;", {
        { "__shfl_sync(ALL, t * 0.5, 3)", function(t, lane) return (t - lane + 3) / 2 end },
        { "__shfl_up_sync(ALL, t, 2)", function(t, lane) return lane < 2 and t or t - 2 end },
        { "__shfl_down_sync(ALL, 1L * t, 3, 8)", function(t) return t % 8 > 4 and t or t + 3 end },
        { "__shfl_xor((char)t, 5)", function(t) return t ~ 5 end },
        { "__ballot_sync(0xff, t % 2)", function() return 0xaa end },
        { "t % 4 ? 0 : __activemask()", function(t) return t % 4 == 0 and 0x11111111 or 0 end },
        { "__any_sync(ALL, t == 40)", function(t) return t // 32 end },
        { "__all_sync(ALL, t != 40)", function(t) return 1 - t // 32 end },
        { "__match_any_sync(ALL, t / 4)", function(_, lane) return 0xf << (lane & ~3) end },
        { "__match_all_sync(ALL, t / 40, &agree) & agree", function(t) return 1 - t // 32 end },
        { "__reduce_add_sync(ALL, t)", function(t, lane) return total(t - lane, t | 31) end },
        { "__reduce_min_sync(ALL, -t)", function(t) return -(t | 31) end },
      })
    end)

    it("has blocks, tiles and coalesced groups", function()
      check_threads(64, [[
        auto block = cg::this_thread_block();
        cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
        int among_odd = -1;
        if (t % 2) among_odd = cg::exclusive_scan(cg::coalesced_threads(), t);
      ]], {
        { "block.thread_rank() + cg::this_grid().size()", function(t) return t + 64 end },
        { "tile.meta_group_rank() * 8 + tile.thread_rank()", function(t) return t end },
        { "cg::reduce(tile, t, cg::plus<int>())", function(t) return total(t & ~7, t | 7) end },
        { "cg::reduce(tile, t, cg::greater<int>())", function(t) return t | 7 end },
        { "cg::inclusive_scan(tile, t)", function(t) return total(t & ~7, t) end },
        { "tile.ballot(t % 8 < 3)", function() return 7 end },
        { "tile.shfl(Pair{1, t + 0.5}, 2).b", function(t) return (t & ~7) + 2.5 end },
        { "count(block) + count(tile)", function() return 72 end },
        { "among_odd", function(t, lane)
          return t % 2 == 0 and -1 or total(t - lane + 1, t - 2, 2)
        end },
      })
    end)

    it("has CUB's reductions and scans", function()
      check_threads(80, [[
        using Reduce = cub::BlockReduce<int, 80>;
        __shared__ Reduce::TempStorage room;
        __shared__ cub::WarpScan<int, 16>::TempStorage scan_room[5];
        __shared__ cub::WarpReduce<int, 8>::TempStorage reduce_room[10];
        int sum = Reduce(room).Sum(t), pair[2] = {2 * t, 2 * t + 1}, all, in_tile;
        int most = cub::BlockReduce<long, 80>().Reduce(t, cuda::maximum<>(), 40);
        auto later = [](short, short b) { return b; };
        int last = cub::BlockReduce<short, 80>().Reduce(t, later);
        cub::BlockScan<int, 80>().ExclusiveSum(pair, pair, all);
        cub::WarpScan<int, 16>(scan_room[t / 16]).InclusiveSum(t, in_tile);
        int of_eight = cub::WarpReduce<int, 8>(reduce_room[t / 8]).Sum(t);
      ]], {
        { "t ? 3160 : sum", function() return total(0, 79) end },
        { "t ? 39 : most", function() return 39 end },
        { "t ? 79 : last", function() return 79 end },
        { "pair[1]", function(t) return total(0, 2 * t) end },
        { "all", function() return total(0, 159) end },
        { "in_tile", function(t) return total(t - t % 16, t) end },
        { "t % 8 ? 0 : of_eight", function(t) return t % 8 == 0 and total(t, t + 7) or 0 end },
      })
    end)

    it("has libcu++'s atomics", function()
      check_threads(40, [[
        __shared__ cuda::atomic<int, cuda::thread_scope_block> count;
        __shared__ double sum, most;
        if (t == 0) count = 5, sum = most = 0;
        __syncthreads();
        count++;
        cuda::atomic_ref<double, cuda::thread_scope_device> shared_sum(sum), shared_most(most);
        shared_sum.fetch_sub(t, cuda::std::memory_order_relaxed);
        for (double seen = shared_most.load(); seen < t;)
          if (shared_most.compare_exchange_weak(seen, t)) break;
        __syncthreads();
      ]], {
        { "count", function() return 45 end },
        { "sum", function() return -total(0, 39) end },
        { "most", function() return 39 end },
      })
    end)

    it("has Thrust's and libcu++'s complex numbers", function()
      c_support.check_cxx("", [[
        thrust::complex<float> z(F(3), 4);
        cuda::std::complex<double> w = z;
      ]], {
        { "abs(z)", 5 }, { "thrust::norm(z)", 25 }, { "(z * z + 1.f).real()", -6 },
        { "(2.0 * w / decltype(w)(0, 2)).imag()", -3 }, { "sqrt(-w).imag()", -2 },
        { "(w *= 2.0).imag()", 8 }, { "std::abs(-2)", 2 },
      })
    end)

    it("has a clock that a kernel can wait on", function()
      check_threads(2, "long long start = clock64(); while (clock64() < start + 1000) {}", {
        { "clock64() - start >= 1000", function() return 1 end },
      })
    end)
  end)

  support.on_interpreter(function()
    it("computes with 16-bit floats", function()
      c_support.check_values("cuda", {
        { "__half_as_ushort(__float2half(F(1.5f)))", 0x3e00 },
        { "__half2float(h * h + half(1))", 3.25 }, { "h > 1 && h < 2.0f", 1 },
        { "(float)(half(2048) + half(1))", 2048 }, { "(float)half(65520.0f)", math.huge },
        { "(float)__float2half_rz(F(1e6f))", 65504 }, { "(float)half(0x1.8p-24f)", 0x1p-23 },
        { "(float)__float2half_ru(F(1e-30f))", 0x1p-24 }, { "(float)half(NAN)", 0 / 0 },
        { "(float)half(1 + 0x1p-11 + 0x1p-40)", 1 + 0x1p-10 },
        { "(float)__hfma(half(0x1.004p0f), half(0x1.004p0f), half(-1))", 0x1p-9 },
        { "__high2float(__hadd2(__floats2half2_rn(1, 2), make_half2(h, h)))", 3.5 },
        { "(float)__nv_bfloat16(F(3.14159f))", 3.140625 }, { "(float)(nv_bfloat16)h", 1.5 },
        { "(float)__float2bfloat16(0x1p-133f)", 0x1p-133 }, { "(int)hsqrt(half(49))", 7 },
        { "(float)atomicAdd(&pair[1], h) + (float)pair[1] * 10 + (float)pair[0]", 38 },
        { "__hadd(3, 8)", 5 }, { "sizeof(half2)", 4 },
      }, { statements = "half h = F(1.5f); __shared__ half pair[2]; pair[0] = 1; pair[1] = 2;" })
    end)

    it("compares pairs of 16-bit floats, and shows their bits", function()
      c_support.check_cxx("", [[
        half2 a = __floats2half2_rn(F(1), 2), b = __floats2half2_rn(1, 3);
        half h = CUDART_ONE_FP16, nan = CUDART_NAN_FP16;
        h++;
        __half_raw raw = h;
      ]], {
        { "a == a", 1 }, { "a != b", 0 }, { "a <= b", 1 }, { "__hblt2(a, b)", 0 },
        { "raw.x", 0x4000 }, { "(float)half(raw)", 2 }, { "(float)__hadd_sat(h, h)", 1 },
        { "__hltu(h, nan)", 1 }, { "__hisnan(__hmax_nan(h, nan))", 1 },
        { "__high2float(__hfma2_relu(a, -b, a))", 0 },
      })
    end)

    it("rounds in the direction that is asked for", function()
      c_support.check_values("cuda", {
        { "__fadd_ru(F(1), 1e-30f)", 1 + 0x1p-23 }, { "__fadd_rd(F(1), 1e-30f)", 1 },
        { "__fsub_rz(F(1), 1e-30f)", 1 - 0x1p-24 }, { "1 / __fsub_rd(F(1), 1)", -math.huge },
        { "__fmul_rz(F(3e38f), 2)", 0x1.fffffep127 }, { "__fmul_ru(F(1e-30f), 1e-30f)", 0x1p-149 },
        { "__fdiv_rd(F(1), 3)", 0x1.555554p-2 }, { "__fdiv_ru(F(-1), 3)", -0x1.555554p-2 },
        { "__dadd_rd(I(1), -1e-300)", 1 - 0x1p-53 }, { "__drcp_ru(I(3))", 0x1.5555555555556p-2 },
        { "__dsqrt_rd(I(2))", 0x1.6a09e667f3bccp0 }, { "__dsqrt_ru(I(2))", 0x1.6a09e667f3bcdp0 },
        { "__dmul_rd(I(3), 0.5)", 1.5 }, { "__fsqrt_ru(F(4))", 2 },
      })
    end)

    it("works on the bytes and halves of a word", function()
      c_support.check_values("cuda", {
        { "__vadd4(I(0x01ff7f10), 0x01010101)", 0x02008011 },
        { "__vaddus4(I(0x01ff7f10), 0x01010101)", 0x02ff8011 },
        { "__vsubss4(I(0x80007f10), 0x0101ff01)", 0x80ff7f0f },
        { "__vabsss2(I(0x8000fffe))", 0x7fff0002 }, { "__vsadu4(I(0x0aff0000), 0x00000102)", 268 },
        { "__vcmplts2(I(0xffff0001), 0)", 0xffff0000 },
        { "__vsetgtu4(I(0xff000100), 0)", 0x1000100 },
        { "__dp2a_hi(I(0x0002ffff), 0x03040000, 10)", 12 },
      })
    end)

    -- The values are those of cuRAND 10.4's own header, built by NVRTC.
    it("draws cuRAND's numbers", function()
      local draws = {
        { "sizeof state", 48, 64 },
        { "curand(&state)", 26805179, 2757476469 },
        { "curand_uniform(&state)", 0.58980399370193481, 0.47046235203742981 },
        { "curand_uniform_double(&state)", 0.032090101517514402, 0.34754367987625301 },
        { "curand_normal(&state)", -1.0107420682907104, 0.82700949907302856 },
        { "curand_normal_double(&state)", 0.26428535988392077, 1.0067466947566805 },
        { "curand_normal(&state)", 0.077218882739543915, 0.5277666449546814 },
      }
      for column, state in ipairs { "curandState", "curandStatePhilox4_32_10_t" } do
        local cases = {}
        for i, draw in ipairs(draws) do
          cases[i] = { draw[1], draw[column + 1] }
        end
        c_support.check_values("cuda", cases, {
          statements = state .. " state; curand_init(0x123456789abd, I(27027), 0, &state);",
          tolerance = 1e-5,
        })
      end
    end)

    it("skips cuRAND's numbers as if it had drawn them", function()
      c_support.check_cxx([[
        template <class State> D bool agree(int count) {
          State drawn, skipped;
          curand_init(7, 3, 0, &drawn);
          curand_init(7, 3, count, &skipped);
          for (int i = 0; i < count; i++) curand(&drawn);
          return curand(&drawn) == curand(&skipped);
        }
      ]], "", { { "agree<curandState>(1001)", 1 }, { "agree<curandStatePhilox4_32_10_t>(7)", 1 } })
    end)

    it("has complex numbers, and a memcpy between types", function()
      c_support.check_values("cuda", {
        { "cuCrealf(cuCmulf(z, z))", -7 }, { "cuCimagf(cuCdivf(cuConjf(z), z))", -24 / 25 },
        { "cuCabs(cuComplexFloatToDouble(z))", 5 }, { "halves[3]", 0x4080 },
        { "__fns(0xf0, 0, 2)", 5 }, { "make_int2(make_float3(1.5f, 2.5f, 0)).y", 2 },
        { "atomicCAS(pair + 1, 7, 9) + atomicCAS(pair, 7, 9) + pair[0] * pair[1]", 17 },
      }, {
        statements = [[
          cuComplex z = make_cuComplex(F(3), 4);
          __shared__ unsigned short pair[2]; pair[0] = 1; pair[1] = 7;
          unsigned short halves[4]; memcpy(halves, &z, sizeof z);
        ]],
        tolerance = 1e-6,
      })
    end)
  end)
end)

describe("OpenCL C's library", function()
  support.on_interpreter(function()
    it("shuffles vectors, and stores them as halves", function()
      c_support.check_values("opencl", {
        { "shuffle(v, (uint2)(I(7), 0)).x", 4 }, { "shuffle2(v, -v, (uint8)(I(5))).s7", -2 },
        { "vload_half(1, (half *)bits)", 0x1.554p-2 }, { "bits[4]", 0x3556 },
        { "vloada_half3(1, (half *)bits).z", 1 }, { "vload_half3(1, (half *)bits).y", 0x1.558p-2 },
      }, {
        statements = [[
          float4 v = (float4)(1, 2, 3, 4); ushort bits[8] = {0};
          vstore_half(F(1) / 3, 1, (half *)bits);
          vstorea_half3_rtp(v.xyz / 3, 1, (half *)bits);
        ]],
      })
    end)

    it("fills a vector with -1 for true", function()
      c_support.check_values("opencl", {
        { "((int4)yes).w", -1 }, { "((char2)(yes)).y", -1 }, { "filled.x", -1 },
        { "((int2)(yes, yes)).x", 1 }, { "(filled + yes).x", 0 }, { "((int2)(zero == 0)).x", 1 },
      }, { statements = "bool yes = !zero; int4 filled = yes;" })
    end)

    it("fuses nothing where FP_CONTRACT is off", function()
      c_support.check_values("opencl", { { "apart(x)", 0 }, { "together(x)", 2 ^ -24 } }, {
        declarations = [[
          float apart(float x) {
            #pragma OPENCL FP_CONTRACT OFF
            return x * x - (1 + 0x1p-11f);
          }
          float together(float x) { return x * x - (1 + 0x1p-11f); }]],
        statements = "float x = F(1 + 0x1p-12f);",
      })
    end)

    it("chooses only among the overloads that come before a call", function()
      c_support.check_values("opencl", { { "early()", 1 }, { "size(0)", 4 } }, {
        declarations = [[
          __attribute__((overloadable)) int size(char x) { return 1; }
          int early(void) { return size(0); }
          __attribute__((overloadable)) int size(int x) { return 4; }]],
      })
    end)

    it("copies with a stride on the global side", function()
      local data = gpu.range(1, 9, "i32")
      gpu.kernel [[
        __kernel void k(__global int *data) {
          __local int kept[3];
          event_t event = async_work_group_strided_copy(kept, data, 3, 4, 0);
          wait_group_events(1, &event);
          event = async_work_group_strided_copy(data + 1, kept, 3, 2, 0);
          wait_group_events(1, &event);
        }]]:launch({ grid = 1, block = 2 }, data)
      assert.same({ 1, 1, 3, 5, 5, 9, 7, 8, 9 }, data:totable())
    end)

    it("has constant pointers to strings and tables", function()
      c_support.check_values("opencl", { { "names[I(1)][2]", 111 }, { "rest[I(1)]", 9 } }, {
        declarations = [[
          __constant char *__constant names[] = {"one", "two"};
          __constant int squares[] = {1, 4, 9};
          __constant int *__constant rest = squares + 1;
        ]],
      })
    end)
  end)
end)
