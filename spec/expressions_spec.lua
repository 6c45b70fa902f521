local gpu = require "gpu"
local support = require "spec.support"
local cpu, raises = support.on_cpu, support.raises

describe("expressions", function()
  support.each_device(function()
    it("fuse through views, broadcasting and map", function()
      local m = gpu.range(1, 12, "i32"):reshape { 3, 4 }
      local offset = 100
      local shifted = gpu.map(function(v) return v + offset end, (m * 2):transpose())
      local result = shifted:slice { 1, -1, 2 } - gpu.array { 1, 2, 3 }
      offset = 0
      assert.same({ { 101, 108, 115 }, { 105, 112, 119 } }, result:totable())
    end)

    it("keep their meaning when a kernel writes an input", function()
      local x = gpu.array({ 1, 2, 3 }, "f32")
      local doubled = x * 2
      local clear = gpu.kernel "__global__ void clear(float *x) { x[threadIdx.x] = 0; }"
      clear(x)
      assert.same({ 2, 4, 6 }, doubled:totable())
      assert.same({ 0, 0, 0 }, x:totable())
      assert.is_true(gpu.allclose(cpu { 2, 4, 6 }, doubled))
    end)

    it("report an integer division by zero", function()
      raises(function() return (gpu.array { 1, 2 } // gpu.array { 1, 0 }):totable() end,
        "division by zero")
    end)
  end)

  it("promote as NumPy 2 does, but widen narrow integers", function()
    for _, case in ipairs {
      { "u8", "u8", "i32" }, { "i16", "u32", "i64" }, { "i64", "u64", "f64" },
      { "i16", "f32", "f32" }, { "i32", "f32", "f64" }, { "bool", "u32", "u32" },
    } do
      assert.equal(case[3], (cpu({ 1 }, case[1]) + cpu({ 1 }, case[2])).dtype)
    end
    assert.equal("f32", (cpu({ 1 }, "f32") * 0.1).dtype)
    assert.equal("f64", (cpu({ 1 }, "i32") * 0.1).dtype)
    assert.equal("f64", (cpu({ 1 }, "i32") / 2).dtype)
    assert.same({ 510 }, (cpu({ 255 }, "u8") * 2):totable())
    assert.same({ true }, cpu({ 255 }, "u8"):lt(1000):totable())
  end)

  it("divide, take remainders and shift as Lua does", function()
    local operators = {
      function(a, b) return a // b end, function(a, b) return a % b end,
      function(a, b) return a << b end, function(a, b) return a >> b end,
    }
    local left = { 7, -7, 7, -7, math.mininteger, 1 }
    local right = { 2, 2, -2, -2, -1, 64 }
    for _, operator in ipairs(operators) do
      for i, value in ipairs(operator(cpu(left), cpu(right)):totable()) do
        assert.equal(operator(left[i], right[i]), value)
      end
    end
    assert.same({ -5.5 % 2, 5.5 % -2 }, (cpu { -5.5, 5.5 } % cpu { 2, -2 }):totable())
  end)

  it("take tables, and give a Lua value for Lua values", function()
    assert.same({ 11, 22 }, (cpu { 1, 2 } + { 10, 20 }):totable())
    assert.equal(3, gpu.sqrt(9))
    assert.equal(3, gpu.max(1, 3, 2))
    assert.same({ 2, 3, 4 }, cpu { 1, 3, 9 }:clip(2, 4):totable())
  end)

  it("clip to a new array, and pass over a bound that the type cannot reach", function()
    local a = cpu({ 1, 200 }, "u8")
    local clipped = a:clip(-5, 1000)
    a[1] = 7
    assert.same({ 1, 200 }, clipped:totable())
    assert.same({ 7, 9 }, a:clip(-5, 9):totable())
  end)

  it("name what is wrong", function()
    local a = cpu { 1.5, 2, 3 }
    raises(function() return a + cpu { 1, 2 } end, "{3}", "{2}")
    raises(function() return a & cpu({ 1 }, "i32") end, "f64", "i32")
    raises(function() return a < a end, "a:lt(b)")
    raises(function() return a + "1" end, "the string")
    raises(function() return cpu({ 1 }, "i32") + (1 << 40) end, "out of range for i32")
    raises(function() return gpu.sin(a, a) end, "takes 1 argument")
    raises(function() return gpu.map(function(_) return "x" end, a) end, "must return a number")
    a:free()
    raises(function() return a + 1 end, "freed")
  end)

  it("are not changed by any later write", function()
    local clear = gpu.kernel(function(a) a[gpu.index()] = 0 end)
    local writes = {
      function(a) a[1] = 9 end,
      function(a) a:assign(9) end,
      function(a) a:assign(a * 3) end,
      function(a) a:assign(a:slice { -1, 1, -1 }) end,
      function(a) a:slice { 1, 2 }:assign { 8, 9 } end,
      function(a) a:slice { 2, -1 }:assign(a:slice { 1, -2 } + 1) end,
      function(a) a:assign(("\0"):rep(a.nbytes)) end,
      function(a) a:free() end,
      clear,
    }
    for _, length in ipairs { 4, 1 << 20 } do
      for _, write in ipairs(writes) do
        local a = gpu.range(1, length, { device = "cpu" })
        local whole, part = a * 2 + 1, a:slice { 1, 2 } * 2
        write(a)
        assert.same({ 3, 5, 7, 9 }, whole:slice { 1, 4 }:totable())
        assert.same({ 2, 4 }, part:totable())
      end
    end
  end)

  it("can be written, as can their views", function()
    local doubled = cpu { 1, 2, 3 } * 2
    local tail, later = doubled:slice { 2, 3 }, doubled + 1
    tail[1] = 0
    assert.same({ 2, 0, 6 }, doubled:totable())
    assert.same({ 3, 5, 7 }, later:totable())
  end)

  it("may overlap their target", function()
    for _, length in ipairs { 5, 1 << 22 } do
      local a = gpu.range(1, length, { device = "cpu" })
      a:assign(a:slice { -1, 1, -1 } + a * 2)
      assert.same({ length + 2, 2 * length + 1 }, { a[1], a[length] })
      a:slice { 2, -1 }:assign(a:slice { 1, -2 } * 1)
      assert.same({ length + 2, length + 2, 2 * length }, { a[1], a[2], a[length] })
    end
  end)

  it("read a module's variable and a captured array as they were", function()
    local module = gpu.module "__device__ int n[1] = {1}; __global__ void bump(int *a) { n[0]++; }"
    local doubled = module:global("n", "cpu") * 2
    module.bump(cpu({ 0 }, "i32"))
    assert.same({ 2 }, doubled:totable())
    local names = cpu { 10, 20 }
    local looked_up = gpu.map(function(i) return names[i] end, cpu { 2, 1 })
    names:assign(0)
    assert.same({ 20, 10 }, looked_up:totable())
  end)

  it("need memory only for their inputs and output", function()
    assert.same({ "", 0 }, { support.run_lua([[
      local gpu = require "gpu"
      local n = 1 << 20
      gpu.configure { memory_limit = 9 * n }
      local x, y = gpu.ones(n, "f32"), gpu.ones(n, "f32")
      for _ = 1, 20 do
        y:assign(y + gpu.sqrt(x) * 2)
        assert((x * y + 1):sum() == (y[1] + 1) * n)
      end
      assert(y[n] == 41)]], { LUA_GPU_DEVICE = "cpu" }) })
  end)

  it("update in place beside a large heap", function()
    assert.same({ "", 0 }, { support.run_lua([[
      local gpu = require "gpu"
      local ballast = ("x"):rep(64 << 20)
      collectgarbage "incremental"
      collectgarbage "generational"
      local y = gpu.ones(1 << 20)
      y:assign(y * 2 + 1)
      local memory = y.device:memory()
      assert(y[1] == 3 and memory.used + memory.cached < 1.5 * y.nbytes and ballast)]],
      { LUA_GPU_DEVICE = "cpu" }) })
  end)

  it("chain ten thousand times in flat memory", function()
    assert.same({ "", 0 }, { support.run_lua([[
      local gpu = require "gpu"
      local n, most = 1 << 16, 0
      local x = gpu.zeros(n)
      for _ = 1, 10000 do
        x = x + 1
        most = math.max(most, x.device:memory().used)
      end
      assert(x[n] == 10000 and most < 16 << 20, most)
      for _ = 1, 200 do
        x = (x + x) / 2
      end
      assert(x[1] == 10000)]], { LUA_GPU_DEVICE = "cpu" }) })
  end)

  it("follow a loop over several arrays", function()
    local function orbit(x, v)
      for _ = 1, 300 do
        x = x + v * 0.01
        v = v - x * 0.01
      end
      return x * v
    end
    assert.same({ orbit(1.0, 0.0), orbit(2.0, 1.0) },
      orbit(cpu { 1.0, 2.0 }, cpu { 0.0, 1.0 }):totable())
  end)

  -- In a process of its own, whose small heap lets the larger arrays be assigned in place.
  it("mean what computing at once would, in random programs", function()
    assert.same({ "", 0 }, { support.run_lua([[
      local run = dofile "spec/lazy_programs.lua"
      for seed = 1, 20 do
        run(seed, 6, 200)
      end
      run(21, 600, 300)]], { LUA_GPU_DEVICE = "cpu", LUA_GPU_NATIVE = "never" }) })
  end)

  it("compare within a tolerance", function()
    assert.is_true(gpu.allclose(cpu { 1, math.huge }, cpu { 1 + 1e-6, math.huge }))
    assert.is_false(gpu.allclose(cpu { 1, 2 }, cpu { 1, 2.001 }))
    assert.is_true(gpu.allclose(cpu { 1, 2 }, { 1, 2.001 }, { rtol = 1e-2 }))
    assert.is_false(gpu.allclose(cpu { 1 }, math.huge))
    assert.is_false(gpu.allclose(cpu { 0 / 0 }, 0 / 0))
    assert.is_true(gpu.allclose(cpu { 0 / 0 }, 0 / 0, { equal_nan = true }))
  end)
end)
