local gpu = require "gpu"
local support = require "spec.support"
local cpu, raises = support.on_cpu, support.raises

local function noise(length)
  return gpu.map(function(i) return gpu.f32(gpu.random(1, i) - 0.5) end,
    gpu.range(1, length, { device = "cpu" })):eval()
end

describe("reductions", function()
  support.each_device(function(device)
    it("give the same bits on every device", function()
      local here = noise(300 * 200):reshape { 300, 200 }
      local there = here:to(device)
      assert.equal(here:sum(), there:sum())
      assert.equal(here:sum(1):tobytes(), there:sum(1):tobytes())
    end)

    it("find the first of equal extremes", function()
      local a = gpu.zeros(40000, "f32")
      a[777], a[30000] = 5, 5
      assert.equal(777, a:argmax())
      a[20001], a[39000] = 0 / 0, 0 / 0
      assert.equal(20001, a:argmax())
    end)
  end)

  it("do not drift, whatever the number of threads", function()
    local tenths = gpu.full(1 << 22, 0.1, { dtype = "f32", device = "cpu" })
    assert.near(1, tenths:sum() / (gpu.f32(0.1) * (1 << 22)), 3e-7)
    assert.near(1, tenths:reshape { -1, 32 }:mean(1)[32] / gpu.f32(0.1), 3e-7)
    local a = noise(1e6)
    for threads = 1, 3 do
      assert.equal(a:sum(), support.with_settings({ threads = threads }, function()
        return a:sum()
      end))
    end
    assert.near(math.sqrt(2 / 3), cpu { 1e9 + 1, 1e9 + 2, 1e9 + 3 }:std(), 1e-12)
  end)

  -- On cpu an expression is reduced by a kernel, and an array in memory by plain loops.
  it("agree between an array and an expression of the same elements", function()
    local SPECIALS = { 0 / 0, -(0 / 0), math.huge, -math.huge, 0.0, -0.0 }
    math.randomseed(1)
    for dtype in ("bool i8 u8 i16 u16 i32 u32 i64 u64 f32 f64"):gmatch "%S+" do
      for _, shape in ipairs { { 3, 1 }, { 5, 7 }, { 70, 1100 }, { 2, 540001 } } do
        local a = gpu.rand(shape, { seed = shape[2], device = "cpu" }) - 0.5
        a = dtype == "bool" and a:gt(0.4999) or dtype:find "f" and a or (a * 2 ^ 64):astype "i64"
        a = a:clone(dtype)
        a[1] = a[1][1]
        for _ = 1, dtype:find "f" and shape[1] or 0 do
          a[math.random(2, shape[1])][math.random(shape[2])] = SPECIALS[math.random(#SPECIALS)]
        end
        for name in ("min max argmin argmax sum any all"):gmatch "%S+" do
          local rows, whole = a[name](a, 2), a[name](a)
          local expected = a[name](a:astype(dtype), 2)
          local agree = rows:eq(expected) | (rows:isnan() & expected:isnan())
          assert(agree:all(), dtype .. " " .. name)
          expected = a[name](a:astype(dtype))
          assert(whole == expected or whole ~= whole and expected ~= expected, dtype .. " " .. name)
        end
      end
    end
  end)

  it("widen integers", function()
    assert.equal(255 * 300, gpu.full(300, 255, { dtype = "u8", device = "cpu" }):sum())
    assert.equal(1 << 32, cpu({ 1 << 16, 1 << 16 }, "i32"):prod())
    assert.equal(2, cpu { true, false, true }:sum())
  end)

  it("handle empty arrays as NumPy does", function()
    local none = gpu.zeros({ 0, 2 }, { device = "cpu" })
    assert.same({ 0, 1, false, true }, { none:sum(), none:prod(), none:any(), none:all() })
    assert.same({ 0, 0 }, none:sum(1):totable())
    assert.same({ 0 }, none:max(2).shape)
    assert.is_true(none:mean() ~= none:mean())
    raises(function() return none:min() end, "empty", "{0, 2}")
    raises(function() return none:sum(3) end, "no axis 3")
  end)

  it("fold as a loop does, for any function", function()
    local functions = {
      function(s, x) return s + x * x end,
      function(s, x) return s - x end,
      function(s, x) return x - s end,
      function(s, x) return s * 3 + x end,
      function(s, x) return s * (x | 1) end,
      function(s, x) return s ~ x end,
      function(s, x) return s & (x | 6) end,
      function(s, x) return x > 0 and s + 1 or s end,
      function(s, x) return s > 100 and s or s + x end,
      function(s, x) return x > s and x or s end,
      function(s, x) return math.max(s + 1, x) end,
      function(s, x) return s + x / 4 end,
      function(_, x) return x end,
      function(s, _) return s end,
      math.min,
    }
    local matrix = (noise(30 * 40) * 200):astype "i16":reshape { 30, 40 }:transpose()
    local elements = matrix:clone():reshape(-1):totable()
    for i, fold in ipairs(functions) do
      local expected = 7
      for _, element in ipairs(elements) do
        expected = fold(expected, element)
      end
      assert.equal(expected, matrix:reduce(fold, 7), "function " .. i)
    end
    assert.equal(2, cpu { 5, 0 / 0, 2 }:reduce(function(s, x) return s > x and s or x end, 0))
    assert.equal(7, cpu {}:reduce(math.max, 7))
    assert.is_true(cpu { 1, 5 }:reduce(function(s, x) return s or x > 4 end, false))
  end)

  it("fold in parallel what is said to be associative", function()
    local function gcd(a, b)
      while b ~= 0 do
        a, b = b, a % b
      end
      return a
    end
    local multiples = gpu.range(12, 6e5, 6, { dtype = "i32", device = "cpu" })
    assert.equal(6, multiples:reduce(gcd, 0, { associative = true }))
  end)
end)
