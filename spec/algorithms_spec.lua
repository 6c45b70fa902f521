local gpu = require "gpu"
local support = require "spec.support"
local cpu, raises = support.on_cpu, support.raises

local function small_integers(shape, seed)
  return (gpu.floor(gpu.rand(shape, { seed = seed, device = "cpu" }) * 19) - 9):eval()
end

describe("array algorithms", function()
  support.each_device(function(device)
    it("scan and select across tiles", function()
      local a = gpu.range(1, 200000, "f32") / 7
      local sums = a:cumsum()
      assert.equal(a:to "cpu":cumsum():tobytes(), sums:tobytes())
      assert.near(200000 * 200001 / 14, sums[200000], 512)
      local integers = gpu.range(1, 200000)
      local chosen = integers:select((integers & 3):eq(3))
      assert.equal(gpu.range(3, 200000, 4):tobytes(), chosen:tobytes())
    end)

    it("take, and report an index that is outside", function()
      local a = gpu.array { 10, 20, 30 }
      assert.same({ 30, 10, 30 }, a:take { 3, 2 ^ 0, -1 }:totable())
      raises(function() return a:take { 1, 4 }:totable() end, "index 4", "3 elements")
      raises(function() return a:take { 1, 0 }:totable() end, "index 0")
    end)

    it("count in bins", function()
      local a = gpu.array { 0, 0.5, 1, 2, 2.5, -1, 0 / 0 }
      assert.same({ 2, 2 }, a:histogram(2, 0, 2):totable())
    end)

    it("multiply matrices", function()
      local left, right = small_integers({ 21, 130 }, 1), small_integers({ 130, 70 }, 2)
      local expected = (left:reshape { 21, 130, 1 } * right):sum(2)
      local product = gpu.matmul(left:to(device), right:to(device), { blas = false })
      assert.equal(expected:tobytes(), product:tobytes())
    end)

    it("draw the numbers that kernels do", function()
      local drawn = gpu.rand({ 2, 3 }, { seed = 5 })
      assert.same({ gpu.random(5, 1), gpu.random(5, 6) }, { drawn[1][1], drawn[2][3] })
      local singles = { seed = 5, dtype = "f32" }
      assert.equal(gpu.rand(99, singles):slice { 1, 40 }:tobytes(), gpu.rand(40, singles):tobytes())
    end)
  end)

  support.each_backend(function(device)
    it("sort stably, with NaNs last", function()
      local a = gpu.array({ 2, 0 / 0, 0.0, -1 / 0, 2, -0.0, -(0 / 0), 1 }, "f32")
      assert.same({ 4, 3, 6, 8, 1, 5, 2, 7 }, a:argsort():totable())
      local rows = small_integers({ 3, 1001 }, 3):astype "f32"
      assert.equal(rows:argsort():tobytes(), rows:to(device):argsort():tobytes())
      assert.equal(string.pack("ffffff", -1 / 0, -0.0, 0.0, 1, 2, 2),
        a:sort():slice { 1, 6 }:tobytes())
    end)
  end)

  for _, isa in ipairs { "portable", "avx2", "avx512" } do
    it("sort any pattern with " .. isa, function()
      local output, status = support.run_lua([[
        local gpu = require "gpu"
        gpu.configure { threads = 3 }
        for _, n in ipairs { 1, 2, 15, 17, 63, 129, 257, 300, 1000, 5003, 150001 } do
          local i, noise = gpu.range(1, n), gpu.rand(n, { seed = n })
          for _, a in ipairs {
            i, -i, i % 3, gpu.min(i, n - i), gpu.full(n, math.maxinteger),
            i % 5 + (math.maxinteger - 2), (noise * 255):astype "u8",
            (i % 50 << 57) + i * 77 % 9, noise - 0.5, noise:astype "f32",
            (noise * 2 ^ 32):astype "u32", (noise * 2 ^ 64):astype "u64",
          } do
            local sorted, order = a:sort(), a:argsort()
            local earlier, later = sorted:slice { 1, -2 }, sorted:slice { 2, -1 }
            assert(order:histogram(n, 0.5, n + 0.5):eq(1):all() and a:take(order):eq(sorted):all())
            local kept_order = order:slice { 1, -2 }:lt(order:slice { 2, -1 })
            assert((earlier:lt(later) | earlier:eq(later) & kept_order):all())
          end
        end]], { LUA_GPU_DEVICE = "cpu", LUA_GPU_ISA = isa })
      if support.lacks_isa(output) then
        pending("this processor lacks " .. isa)
      end
      assert.same({ "", 0 }, { output, status })
    end)
  end

  it("give cuBLAS its matrices by columns #cuda", function()
    local device, reason = gpu.device "cuda"
    if not device then
      pending("cannot run: " .. reason)
    end
    local folder <close> = support.temporary_folder()
    local library = support.quote(folder.path .. "/libcublas.so.13")
    assert.same({ "", 0 },
      { support.run("cc -O2 -shared -fPIC spec/cublas_mock.c -ldl -o " .. library) })
    local output = support.run_lua([[
      local gpu = require "gpu"
      local a = (gpu.rand({ 200, 190 }, { device = "cpu" }) * 9):floor():astype "f32"
      for _, multiply in ipairs {
        function(m) return gpu.matmul(m:slice({ 2, -1 }, { 1, 180 }), m:slice { 3, 182 }) end,
        function(m) return gpu.matmul(m:slice { 2, -1 }, m:transpose()) end,
      } do
        assert(multiply(a):tobytes() == multiply(a:to "cuda"):tobytes())
      end
      print(select(2, pcall(gpu.matmul, gpu.ones { 200, 200 }, gpu.ones { 200, 200 })))]], {
      LUA_GPU_DEVICE = "cuda",
      LD_LIBRARY_PATH = folder.path .. ":" .. (os.getenv "LD_LIBRARY_PATH" or ""),
    })
    assert.matches("^sgemm 0 0\nsgemm 1 0\ncuBLAS's matrix product failed with status 15", output)
  end)

  it("do not drift in a running sum", function()
    local tenths = gpu.full(1 << 22, 0.1, { dtype = "f32", device = "cpu" })
    local tenth = gpu.f32(0.1)
    assert.near(tenth * (1 << 22), tenths:cumsum()[1 << 22], 0.1)
    assert.equal(tenth * (1 << 17), tenths:reshape { -1, 32 }:cumsum(1)[1 << 17][32])
  end)

  it("draw other numbers each time, unless seeded", function()
    local options = { device = "cpu", dtype = "f32" }
    assert.are_not.equal(gpu.rand(8, options):tobytes(), gpu.rand(8, options):tobytes())
    local normal = gpu.randn(1e5, { device = "cpu", seed = 1 })
    assert.near(gpu.normal(1, 7), normal[7], 1e-12)
    assert.near(0, normal:mean(), 0.02)
    assert.near(1, normal:std(), 0.02)
    assert.same({ 0, 2 }, gpu.rand({ 0, 2 }, options).shape)
  end)

  it("multiply a large matrix by a vector, however they lie", function()
    local m, v = small_integers({ 300, 260 }, 1), small_integers({ 600, 2 }, 2)
    for _, matrix in ipairs { m, m:transpose(), m:slice({ 2, -1 }, { 3, -1 }), m:clone "f32" } do
      local rows, columns = table.unpack(matrix.shape)
      for _, vector in ipairs { v:slice({}, 1):clone(matrix.dtype), v:slice({ 1, -1, 2 }, 2),
        v:slice({ -1, 1, -1 }, 1) } do
        local left, right = vector:slice { 1, rows }, vector:slice { 1, columns }
        assert.same((matrix * right):sum(2):totable(), gpu.matmul(matrix, right):totable())
        assert.same((matrix:transpose() * left):sum(2):totable(),
          gpu.matmul(left, matrix):totable())
      end
    end
  end)

  it("multiply by a vector to the same bits on any number of threads", function()
    local output = support.run_lua([[
      local gpu = require "gpu"
      for _, shape in ipairs { { 517, 1003 }, { 1500, 6001 } } do
        local m, seen = gpu.randn(shape, { seed = 1, dtype = "f32" }), {}
        for threads = 1, 3 do
          gpu.configure { threads = threads }
          seen[threads] = gpu.matmul(m:slice({}, 1), m):tobytes() .. gpu.matmul(m, m[1]):tobytes()
        end
        print(seen[1] == seen[2] and seen[1] == seen[3])
      end]], { LUA_GPU_DEVICE = "cpu" })
    assert.equal("true\ntrue\n", output)
  end)

  it("take no memory for an expression that multiplies a vector", function()
    local output = support.run_lua([[
      local gpu = require "gpu"
      gpu.configure { memory_limit = 4 << 20 }
      local x = gpu.ones(1000)
      print(gpu.matmul(x:reshape(-1, 1) + x, x)[1], gpu.matmul(x, x:reshape(-1, 1) + x)[1])]],
      { LUA_GPU_DEVICE = "cpu" })
    assert.equal("2000.0\t2000.0\n", output)
  end)

  it("do not drift in a product with a long vector", function()
    local options = { device = "cpu", dtype = "f32" }
    local sums = gpu.matmul(gpu.ones(1 << 20, options), gpu.full({ 1 << 20, 2 }, 0.1, options))
    assert.near(gpu.f32(0.1) * (1 << 20), sums[1], 0.1)
  end)

  it("give a Lua value for the product of two vectors", function()
    assert.equal(32, cpu { 1, 2, 3 }:dot { 4, 5, 6 })
    assert.equal(1 << 41, cpu({ 1 << 20, 1 << 20 }, "i32"):dot(cpu({ 1 << 20, 1 << 20 }, "i32")))
  end)

  it("find a histogram's bounds, and join arguments or a list", function()
    assert.same({ 2, 0, 1 }, cpu { 1, 1, 4 }:histogram(3):totable())
    assert.same({ 1, 2, 3.5 }, gpu.concat(cpu { 1, 2 }, cpu { 3.5 }):totable())
    assert.same({ { 1, 2 } }, gpu.concat({ cpu { { 1 } }, { { 2 } } }, 2):totable())
  end)

  it("name what is wrong", function()
    local a, m = cpu { 1, 2, 3 }, cpu { { 1, 2 } }
    raises(function() return gpu.matmul(m, a) end, "{1, 2}", "{3}")
    raises(function() return gpu.concat(a, m) end, "{3}", "{1, 2}")
    raises(function() return gpu.concat {} end, "at least one")
    raises(function() return a:select { true } end, "{3}", "{1}")
    raises(function() return a:select(a) end, "bool", "i64")
    raises(function() return a:take(a / 2) end, "integers", "f64")
    raises(function() return a:histogram(0) end, "at least 1")
    raises(function() return a:histogram(2, 3, 1) end, "low bound")
    raises(function() return cpu { 0 / 0 }:histogram(2) end, "finite")
    raises(function() return gpu.rand(2, "i32") end, "f32 or f64")
    raises(function() return gpu.rand(2, { sed = 1 }) end, "seed")
  end)

  it("stop sorting at the timeout, and leave the array as it was", function()
    local a = gpu.rand(1 << 23, { seed = 1, device = "cpu" })
    local first = a[1]
    for _, sort in ipairs { a.sort, a.argsort } do
      -- The shortest timeouts stop the copy that comes first.
      local timeout = 1e-3
      repeat
        local _, message = pcall(support.with_settings, { timeout = timeout }, function()
          sort(a)
        end)
        timeout = timeout * 1.2
        assert(timeout < 2, "the sort was never stopped")
      until message and message:find "'sort' timed out"
    end
    assert.equal(first, a[1])
  end)

  it("take and select alike from few elements and from many", function()
    for _, length in ipairs { 9, 70000 } do
      local a = gpu.range(1, length, { dtype = "i32", device = "cpu" })
      local picks = gpu.range(-length, -1, { device = "cpu" })
      assert.same(a:totable(), a:take(picks):totable())
      assert.same({ length, 1 }, a:slice { -1, 1, -1 }:take { 1, -1 }:totable())
      for _, outside in ipairs { 0, length + 1, -length - 1, math.mininteger } do
        picks[5] = outside
        support.raises(function() a:take(picks) end, "out of bounds")
      end
      assert.same(gpu.range(2, length, 3):totable(), a:select((a % 3):eq(2)):totable())
      assert.same({}, a:select(a:lt(0)):totable())
    end
  end)
end)
