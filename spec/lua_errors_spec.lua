local gpu = require "gpu"
local support = require "spec.support"

describe("A Lua kernel is refused, with its line and what to write, for", function()
  local globals = setmetatable({ gpu = gpu, settings = { size = 1 }, names = { "a" } },
    { __index = _G })
  function globals.factorial(n) return n < 2 and 1 or n * globals.factorial(n - 1) end

  for _, case in ipairs {
    { "a[i] = 'text'", "a string", "use numbers" },
    { "print('i = ' .. i)", "`..`", "separate arguments" },
    { "a[i] = ('x'):len()", "a string", "use numbers" },
    { "local t = { 1, 2 }", "table constructor", "gpu.private" },
    { "local f = function() return i end", "closure", "define the function outside" },
    { "for _, v in pairs(a) do end", "'pairs'", "for i = 1, #a" },
    { "for _, v in ipairs(a) do end", "'ipairs'", "for i = 1, #a" },
    { "for v in factorial do end", "generic", "for i = 1, #a" },
    { "a[i] = missing * 2", "nil (the global 'missing')", "give it a value" },
    { "a[i] = settings.sise", "nil (the field 'settings.sise')" },
    { "missing(i)", "nil (the global 'missing')", "define the function" },
    { "a[i] = math.sine(i)", "'math.sine'" },
    { "a[i] = os.time()", "'os.time' is a C function", "before the launch" },
    { "a[i] = math.random()", "math.random", "gpu.random" },
    { "local v = i > 1 if i > 2 then v = 3 end a[i] = v", "'v' mixes types", "separate variable" },
    { "local v = a if i > 2 then v = 3 end a[i] = v", "'v' mixes types", "an array of f64" },
    { "a[i] = (i > 1) + 1", "a boolean", "c and 1 or 0" },
    { "a[i] = m[i]", "an array of f64 with 1 axis", "a subscript for each axis" },
    { "m[i] = 0", "a whole row of 'm'", "a subscript for each" },
    { "a[i][1] = 0", "index a number", "one subscript for each axis" },
    { "a[i] = a:sum()", "no 'sum' in a kernel" },
    { "total = i", "global", "'total'", "local" },
    { "outer = i", "upvalue", "store the result in an array" },
    { "settings.size = i", "write to a table", "gpu.array" },
    { "a[i] = #names[i]", "indexed by a variable", "gpu.array" },
    { "return i", "cannot return a value", "store it in an array" },
    { "local p = gpu.private('f32', i)", "must be known before the kernel runs" },
    { "local p = gpu.private('float', 2)", "element type", '"float"' },
    { "local p = gpu.private('f32', 0)", "cannot have 0 elements" },
    { "local p, q = gpu.index()", "2 results", "one for each axis" },
    { "gpu.atomic_add(a, 1)", "gpu.atomic_add takes at least 3 arguments" },
    { "a[i] = math.sin(true)", "math.sin", "a boolean" },
  } do
    it(case[1], function()
      local source = "local outer return function(a, m)\nlocal i = gpu.index()\n%s\nend"
      local kernel = gpu.kernel(assert(load(source:format(case[1]), "=k.lua", "t", globals))())
      local options = { device = "cpu" }
      support.raises(function() kernel(gpu.zeros(3, options), gpu.zeros({ 3, 2 }, options)) end,
        "k.lua:3:", table.unpack(case, 2))
    end)
  end

  it("recursion", function()
    local kernel = gpu.kernel(function(a) a[gpu.index()] = globals.factorial(a[1]) end)
    support.raises(function() kernel(gpu.ones(1)) end, "spec.lua:7:", "recursion", "loop")
  end)

  it("a mistake on the line of its launch, which is named once", function()
    local launch = load("local gpu = ... gpu.kernel(function() return 1 end)()", "=stdin")
    assert.matches("^stdin:1: a kernel cannot", support.raises(function() launch(gpu) end))
  end)

  it("a mistake in a string", function()
    support.raises(function() gpu.kernel "function(a)\n  a[1] = = 2\nend" end, ":2:", "near '='")
  end)

  it("helpers that multiply without end", function()
    local function helper(x) return math.sin(x) end
    for _ = 1, 40 do
      local inner = helper
      helper = function(x) return inner(inner(x)) end
    end
    local kernel = gpu.kernel(function(a) a[gpu.index()] = helper(a[1]) end)
    support.raises(function() kernel(gpu.ones(1)) end, "too large")
  end)
end)

describe("A thread's function, outside a kernel,", function()
  it("says where it belongs", function()
    support.raises(gpu.index, "gpu.index works only inside a kernel")
  end)
end)

describe("A fault in a Lua kernel", function()
  support.each_device(function()
    local kernel = gpu.kernel([[function(data, grid, done, kind, at, real)
      local own = gpu.private("i32", 5)
      if kind == 2 then done[2] = data[at] end
      if kind == 3 then data[at] = -1 end
      if kind == 4 then grid[at][1] = -1 end
      if kind == 5 then grid[1][at] = -1 end
      if kind == 6 then gpu.atomic_add(grid[2], at, 1) end
      if kind == 7 then own[at] = 1 done[2] = own[at % 2 + 1] end
      if kind == 8 then done[2] = 100 // at end
      if kind == 9 then done[2] = 100 % at end
      if kind == 10 then assert(at > 3, "too few") end
      if kind == 11 then error("gave up") end
      if kind == 12 then data[1] = real end
      if kind == 13 then done[2] = data[real] end
      if kind == 14 then done[2] = real | 1 end
      if kind == 15 then for i = 1, 2, at do done[2] = i end end
      if kind == 16 then done[2] = math.tointeger(real) + 1 end
      if kind == 17 and data[at] then done[2] = 1 end
      if kind == 18 then while data[at] ~= nil do at = at + 1 end end
      done[1] = 1
    end]], { name = "poke" })

    it("names the line, the array and its index from 1, and writes nothing", function()
      local whole = gpu.range(1, 20, "i32")
      local data, grid = whole:slice { 3, 7 }, whole:slice { 9, 14 }:reshape { 2, 3 }
      local done = gpu.zeros(2, "i32")
      for _, case in ipairs {
        { 2, 6, "index 6 of 'data', which has 5 elements" },
        { 2, 0, "index 0 of 'data'" },
        { 3, -1, "index -1 of 'data'" },
        { 3, (1 << 32) + 1, "index 4294967297 of 'data'" },
        { 3, math.mininteger, "index -9223372036854775808 of 'data'" },
        { 4, 3, "index 3 of 'grid', which has 2 elements along axis 1" },
        { 5, 4, "index 4 of 'grid', which has 3 elements along axis 2" },
        { 5, (1 << 32) + 1, "index 4294967297 of 'grid'" },
        { 6, 0, "index 0 of 'grid'" },
        { 7, 6, "index 6 of 'own', which has 5 elements" },
        { 8, 0, "division by zero" },
        { 9, 0, "division by zero" },
        { 10, 3, "assertion failed: too few" },
        { 11, 0, "gave up" },
        { 12, 0, "'data'", "no integer representation" },
        { 13, 0, "index 'data'", "no integer representation" },
        { 13, 0, "or beyond of 'data'", real = 1e12 },
        { 13, 0, "index -3 of 'data'", real = -3.0 },
        { 14, 0, "bitwise", "no integer representation" },
        { 17, 6, "index 6 of 'data'" },
        { 18, 1, "index 6 of 'data'" },
        { 15, 0, "'for' step is zero" },
        { 16, 0, "nil" },
      } do
        support.raises(function()
          kernel:launch({ shape = 1 }, data, grid, done, case[1], case[2], case.real or 1.5)
          gpu.synchronize()
        end, "'poke'", (":%d:"):format(case[1] + 1), "thread (1, 1, 1)", table.unpack(case, 3))
        assert.same(gpu.range(1, 20):totable(), whole:totable())
        assert.same({ 0, 0 }, done:totable())
      end
      kernel:launch({ shape = 1 }, data, grid, done, 13, 0, 5.0)
      assert.same({ 1, 7 }, done:totable())
    end)

    it("is raised for a rounded number that a variable of integers cannot hold", function()
      local out = gpu.zeros(1)
      local grow = gpu.kernel(function(x, turns, most)
        local n = turns
        for _ = 1, turns do n = math.floor(x) end
        if most > 0 and n > most then n = most end
        out[gpu.index()] = n
      end)
      local function grown(...)
        grow(...)
        return out[1]
      end
      assert.same({ 2, 0, 9, 9 },
        { grown(2.5, 2, 0), grown(1e30, 0, 0), grown(1e30, 2, 9), grown(math.huge, 2, 9) })
      support.raises(function() grown(1e30, 2, 0) end, "no integer can hold")
      support.raises(function() grown(0 / 0, 2, 9) end, "no integer can hold")
    end)

    it("is raised when a shape is larger than an array that the index subscripts", function()
      local fill = gpu.kernel(function(grid)
        local row, column = gpu.index()
        grid[row][column] = 1
      end)
      local whole = gpu.zeros({ 3, 4 }, "i32")
      support.raises(function()
        fill:launch({ shape = { 2, 3 } }, whole:slice({ 1, 2 }, { 1, 2 }))
        gpu.synchronize()
      end, "index 3 of 'grid', which has 2 elements along axis 2")
      assert.same({ 0, 0, 0 }, whole:slice({}, 3):totable())
    end)
  end)
end)
