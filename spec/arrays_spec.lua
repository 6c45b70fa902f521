local gpu = require "gpu"
local support = require "spec.support"

local raises = support.raises

-- Each type's string.pack format, and values at its ends.
local TYPES = {
  i8 = { "i1", { -128, 0, 127 } },
  u8 = { "I1", { 0, 1, 255 } },
  i16 = { "i2", { -32768, 0, 32767 } },
  u16 = { "I2", { 0, 1, 65535 } },
  i32 = { "i4", { -(1 << 31), 0, (1 << 31) - 1 } },
  u32 = { "I4", { 0, 1, (1 << 32) - 1 } },
  i64 = { "i8", { math.mininteger, 0, math.maxinteger } },
  u64 = { "I8", { 0, math.maxinteger, -1 } },
  f32 = { "f", { -0.375, 2.0 ^ -149, math.huge } },
  f64 = { "d", { math.pi, 2.0 ^ -1074, -math.huge } },
}

support.each_backend(function()
  it("elements that are written in any order reach all that reads them", function()
    math.randomseed(1)
    local length, stream = 90000, gpu.stream()
    local a, model = gpu.zeros(length, "i32"), {}
    for round = 1, 40 do
      local place, step, before = math.random(length), math.random(-9, 9), a * 1
      local total_before = a:sum()
      for _ = 1, math.random(900) do
        place = math.random(100) == 1 and math.random(length) or (place + step - 1) % length + 1
        a[place], model[place] = round, round
        local seen = math.random(50) == 1 and math.random(length) or place
        assert(round % 2 == 0 or a[seen] == (model[seen] or 0))
      end
      local total, copy = 0, gpu.zeros(round % 4 == 0 and length or 0, "i32")
      for _, value in pairs(model) do total = total + value end
      if #copy > 0 then stream:copy(copy, a) end
      assert.equal(total, (#copy > 0 and copy or round % 4 == 1 and a:to "cpu" or a):sum())
      assert.equal(total_before, before:sum())
      local reused <close> = gpu.zeros(999, "u8")
      assert.equal(0, reused:sum())
      for i = 1, 99 do reused[i] = 1 end
    end
  end)

  it("written elements are not sent to an array that only a stream still holds", function()
    local slow = gpu.kernel [[
      __global__ void k(const unsigned *a, unsigned *total) {
        unsigned hash = 0;
        for (int i = 0; i < 1000000; i++) hash = (hash * 31 + a[hash & 63]) % 1000003;
        *total = hash;
      }]]
    local a, other, total = gpu.ones(99, "u32"), gpu.zeros(99), gpu.zeros(1, "u32")
    local stream <close> = gpu.stream()
    slow:launch({ grid = 1, block = 1, stream = stream }, a, total)
    for i = 1, 40 do other[i] = i end
    a[1] = a[1] + 1
    a:free()
    for _, row in ipairs(gpu.profile(gpu.synchronize)) do
      assert.are_not.equal("upload", row.name)
    end
    assert.equal(820, other:sum())
  end)

  it("a loop over elements sees every write", function()
    local a, b = gpu.range(1, 3000), gpu.range(3000, 1, -1)
    for i = 1, #a do
      assert.equal(3001, a[i] + b[i])
    end
    a[2999] = a[2999] + 10
    assert.equal(3009, a[2999])
    a:assign(b)
    assert.equal(2, a[2999])
    a:assign(a + 1)
    assert.equal(3, a[2999])
  end)
end)

support.each_device(function(device)
  describe("making arrays", function()
    it("keeps every type's extremes through tables, bytes and indexing", function()
      for dtype, facts in pairs(TYPES) do
        local format, values = table.unpack(facts)
        local bytes = string.pack("<" .. format:rep(3), table.unpack(values))
        assert.equal(bytes, gpu.array(values, dtype):tobytes())
        assert.same(values, gpu.frombytes(bytes, dtype):totable())
        local array = gpu.zeros(3, dtype)
        for i, value in ipairs(values) do
          array[i] = value
          assert.equal(value, array[i])
          assert.equal(math.type(value), math.type(array[i]))
          assert.same({ value, value }, gpu.full(2, value, dtype):totable())
        end
        assert.equal(bytes, array:tobytes())
      end
    end)

    it("holds booleans", function()
      local flags = gpu.array { true, false }
      assert.same({ "bool", "\1\0" }, { flags.dtype, flags:tobytes() })
      flags[2] = true
      assert.same({ true, true }, flags:totable())
      assert.same({ false, true }, gpu.frombytes("\0\7", "bool"):totable())
      assert.same({ true }, gpu.ones(1, "bool"):totable())
    end)

    it("chooses a type that loses nothing", function()
      assert.equal("i64", gpu.array({ { 1, 2 }, { 3, 4 } }).dtype)
      local mixed = gpu.array { { 1, 2 }, { 3.5, 4 } }
      assert.same({ "f64", { { 1, 2 }, { 3.5, 4 } } }, { mixed.dtype, mixed:totable() })
      assert.equal("f64", gpu.array({}).dtype)
      assert.equal("f64", gpu.zeros(1).dtype)
      assert.equal("i64", gpu.full(1, 7).dtype)
      assert.equal("f64", gpu.full(1, 7.0).dtype)
      assert.equal("u8", gpu.frombytes("ab").dtype)
      raises(function() gpu.array { (1 << 53) + 1, 0.5 } end, "9007199254740993", "dtype")
      raises(function() gpu.array { 0.5, math.maxinteger } end, "would round")
      raises(function() gpu.array { true, 1 } end, "[2]", "expected a boolean")
    end)

    it("answers questions", function()
      local array = gpu.zeros({ 2, 3.0, 2 ^ 2 }, { dtype = "i16", device = device.id })
      assert.same({ 2, 3, 4 }, array.shape)
      assert.same({ 3, 24, 48, 2 }, { array.ndim, array.size, array.nbytes, #array })
      assert.equal(device, array.device)
      assert.is_true(array.contiguous)
      assert.is_nil(array.nothing)
    end)

    it("gives the integers of a numeric for", function()
      local top, bottom = math.maxinteger, math.mininteger
      local ranges = {
        { 1, 5, 1 },
        { 5, 1, 1 },
        { 1, 10, 4 },
        { 3, -4, -3 },
        { top - 2, top, 1 },
        { bottom, top, top },
        { top, bottom, bottom },
      }
      for _, range in ipairs(ranges) do
        local expected = {}
        for value = range[1], range[2], range[3] do
          expected[#expected + 1] = value
        end
        assert.same(expected, gpu.range(table.unpack(range)):totable())
      end
      assert.equal("f32", gpu.range(1, 3, "f32").dtype)
      assert.same({ { 1, 3 }, { 5, 7 } }, gpu.range(1, 7, 2, { shape = { 2, 2 } }):totable())
      raises(function() gpu.range(1, 5, 0) end, "step")
      raises(function() gpu.range(0, 1, 0.25) end, "integer", "0.25")
      raises(function() gpu.range(250, 260, "u8") end, "260 is out of range for u8")
      raises(function() gpu.range(bottom, top) end, "too large")
    end)

    it("spaces numbers evenly, with exact ends", function()
      assert.same({ 0, 0.25, 0.5, 0.75, 1 }, gpu.linspace(0, 1, 5):totable())
      assert.equal(0.3, gpu.linspace(0.1, 0.3, 50)[50])
      assert.same({ 2 }, gpu.linspace(2, 3, 1):totable())
      assert.same({}, gpu.linspace(2, 3, 0):totable())
      assert.same({ -1e308, 0, 1e308 }, gpu.linspace(-1e308, 1e308, 3):totable())
      raises(function() gpu.linspace(0, 1, -1) end, "count")
      raises(function() gpu.linspace(0, 1, 3, "i32") end, "0.5 is not an integer")
    end)

    it("takes arrays and proxies as contents", function()
      local row = gpu.array({ 1, 2 }, "u8")
      assert.same({ { 1, 2 }, { 3, 4 } }, gpu.array({ row, { 3, 4 } }):totable())
      local copy = gpu.array(row)
      copy[1] = 9
      assert.same({ "u8", 1 }, { copy.dtype, row[1] })
      local squares = setmetatable({}, {
        __len = function() return 3 end,
        __index = function(_, i) return i * i end,
      })
      assert.same({ 1, 4, 9 }, gpu.array(squares):totable())
    end)

    it("has arrays with no axes, and with eight", function()
      local single = gpu.array(2.5)
      assert.same({ {}, 1 }, { single.shape, single.size })
      assert.same({ 2.5, 2.5 }, { single:item(), single:totable() })
      assert.is_nil(single[1])
      raises(function() return #single end, "no axes")
      raises(function() gpu.zeros(2):item() end, "one element")
      assert.equal(1, gpu.ones({ 1, 1, 1, 1, 1, 1, 1, 2 })[1][1][1][1][1][1][1][2])
      raises(function() gpu.ones { 1, 1, 1, 1, 1, 1, 1, 1, 1 } end, "9 axes", "at most 8")
    end)
  end)

  describe("bad input", function()
    it("is never mangled into an element", function()
      local cases = {
        { "i32", 1.5, "1.5 is not an integer" },
        { "i32", 2 ^ 40, "out of range for i32" },
        { "i8", 128, "out of range for i8" },
        { "u16", -1, "out of range for u16" },
        { "i64", 2.0 ^ 63, "out of range for i64" },
        { "u64", -1.0, "out of range for u64" },
        { "i64", 0 / 0, "not an integer" },
        { "f32", 1e300, "out of range for f32" },
        { "f64", true, "expected a number" },
        { "f64", "1", "expected a number" },
        { "bool", 2, "expected a boolean" },
      }
      for _, case in ipairs(cases) do
        local dtype, value, message = table.unpack(case)
        local array = gpu.zeros(1, dtype)
        raises(function() array[1] = value end, message)
        raises(function() array:assign { value } end, message)
        raises(function() gpu.full(1, value, dtype) end, message)
        assert.equal(("\0"):rep(array.nbytes), array:tobytes())
      end
    end)

    it("names the place in a ragged or cyclic table", function()
      raises(function() gpu.array { { 1, 2 }, { 3 } } end, "ragged", "[2]", "length 2, got 1")
      raises(function() gpu.array { { 1, 2 }, 3 } end, "ragged", "[2]")
      raises(function() gpu.array { { 1, 2 }, { 3, { 4 } } } end, "ragged", "[2][2]")
      raises(function() gpu.array { 1, nil, 3 } end, "[2]", "nil")
      raises(function() gpu.array { x = 1 } end, "lists")
      local cycle = {}
      cycle[1] = cycle
      raises(function() gpu.array(cycle) end, "cyclic")
    end)

    it("refuses absurd shapes at once", function()
      raises(function() gpu.zeros(-1) end, "negative")
      raises(function() gpu.zeros(1.5) end, "shape", "1.5")
      raises(function() gpu.zeros { 2, "3" } end, "item 2")
      raises(function() gpu.zeros { 1 << 40, 1 << 40 } end, "too large")
      raises(function() gpu.zeros { 1 << 40, 0, 1 << 40 } end, "too large")
      raises(function() gpu.zeros(1 << 50) end, "out of memory", "8.0 PiB")
      raises(function() gpu.zeros({ 1 << 30, 0 }):totable() end, "too large for a table")
      local shared = {}
      for _ = 1, 7 do
        local rows = {}
        for i = 1, 100 do
          rows[i] = shared
        end
        shared = rows
      end
      raises(function() gpu.array(shared) end, "too large")
    end)

    it("suggests what was meant", function()
      raises(function() gpu.zeros(1, "f23") end, "unknown dtype 'f23'", "f32")
      raises(function() gpu.zeros(1, { dtpye = "f32" }) end, "did you mean 'dtype'")
      raises(function() gpu.zeros(2, 3) end, "options")
      raises(function() gpu.frombytes("12345", "f32") end, "5 bytes", "f32")
      raises(function() gpu.frombytes("1234", { shape = 3 }) end, "4 elements", "{3}")
      raises(function() gpu.zeros(1).totable() end, "gpu.array expected")
    end)
  end)

  describe("indexing", function()
    it("reads nil outside, and raises on writing there", function()
      local array = gpu.array { 10, 20, 30 }
      local seen = {}
      for i, value in ipairs(array) do
        seen[i] = value
      end
      assert.same({ 10, 20, 30 }, seen)
      assert.equal(20, array[2.0])
      for _, key in ipairs { 0, -1, 4, 1.5, "1", math.mininteger } do
        assert.is_nil(array[key])
        raises(function() array[key] = 1 end, "index")
      end
      raises(function() array[4] = 1 end, "index 4 is out of bounds for shape {3}")
    end)

    it("writes through rows, and assigns to them", function()
      local matrix = gpu.zeros({ 4, 2 }, "i32")
      matrix[1][2] = 5
      matrix[2] = { 6, 7 }
      matrix[3] = 8
      matrix[4] = matrix[2]
      assert.same({ { 0, 5 }, { 6, 7 }, { 8, 8 }, { 6, 7 } }, matrix:totable())
    end)
  end)

  describe("copying", function()
    it("converts as C does, but saturates floats", function()
      local floats = gpu.array { -1e30, -200.9, -1.9, 0 / 0, 0.9, 200.9, 1e30 }
      assert.same({ -128, -128, -1, 0, 0, 127, 127 }, floats:astype("i8"):totable())
      assert.same({ 0, 0, 0, 0, 0, 200, (1 << 32) - 1 }, floats:astype("u32"):totable())
      local integers = gpu.array({ -1, 0, 256, 300 }, "i32")
      assert.same({ 255, 0, 0, 44 }, integers:astype("u8"):totable())
      assert.same({ true, false, true, true }, integers:astype("bool"):totable())
      assert.same({ 0, 1 }, gpu.frombytes("\0\7", "bool"):astype("f32"):totable())
      assert.same({ 2.0 ^ 64 }, gpu.array({ -1 }, "u64"):astype("f64"):totable())
      raises(function() floats:astype() end, "dtype")
    end)

    it("makes copies that are their own", function()
      local original = gpu.array { 1, 2 }
      for _, copy in ipairs { original:clone(), original:astype "i64", original:to(device) } do
        copy[1] = 9
        assert.same({ 9, 2 }, copy:totable())
      end
      assert.same({ 1, 2 }, original:totable())
    end)

    it("crosses to and from every other device", function()
      local matrix = gpu.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "i32")
      for _, other in ipairs(gpu.devices()) do
        local there = matrix:transpose():to(other)
        assert.equal(other, there.device)
        assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, there:totable())
        local back = gpu.zeros({ 2, 3 }, "i32")
        back:transpose():assign(there)
        assert.same(matrix:totable(), back:totable())
      end
    end)

    it("assigns numbers, bytes, tables and arrays, with broadcasting", function()
      local matrix = gpu.zeros({ 2, 3 }, "u8")
      assert.same({ { 7, 7, 7 }, { 7, 7, 7 } }, matrix:assign(7):totable())
      assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, matrix:assign("\1\2\3\4\5\6"):totable())
      assert.same({ { 1, 2, 3 }, { 1, 2, 3 } }, matrix:assign({ 1, 2, 3 }):totable())
      assert.same({ { 8, 8, 8 }, { 9, 9, 9 } },
        matrix:assign(gpu.array { { 8.5 }, { 9.5 } }):totable())
      matrix:transpose():assign "\1\2\3\4\5\6"
      assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, matrix:totable())
      raises(function() matrix:assign { 1, 2 } end, "broadcast", "{2}", "{2, 3}")
      raises(function() matrix:assign "\1" end, "1 bytes", "takes 6")
      raises(function() matrix:assign { { 9, 9, 9 }, { 9, 9, 256 } } end, "[2][3]")
      assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, matrix:totable())
    end)
  end)

  it("prints its device unless that is the CPU", function()
    local place = device.backend == "cpu" and "" or ", on " .. device.id
    assert.equal("array({1, 2}, i64" .. place .. ")", tostring(gpu.array { 1, 2 }))
  end)
end)

describe("printing", function()
  local function text(contents, dtype)
    return tostring(gpu.array(contents, { dtype = dtype, device = "cpu" }))
  end

  it("aligns columns, and parts blocks with a blank line", function()
    assert.equal("array({{  1, -20},\n       {300,   4}}, i64)", text { { 1, -20 }, { 300, 4 } })
    assert.equal("array({{{1}},\n\n       {{2}}}, i64)", text { { { 1 } }, { { 2 } } })
    assert.equal("array({ true, false}, bool)", text { true, false })
  end)

  it("shows the digits that the type holds", function()
    assert.equal("array({ 0.10, 12.25}, f32)", text({ 0.1, 12.25 }, "f32"))
    assert.equal("array({3.14159265}, f64)", text { math.pi })
    assert.equal("array({ 1.0,  nan, -inf}, f64)", text { 1, 0 / 0, -math.huge })
    assert.equal("array({1.5e-07, 2.0e+10}, f64)", text { 1.5e-7, 2e10 })
    assert.equal("array({1.7976931e+308}, f64)", text { 1.7976931e308 })
    assert.equal("array({3.4028235e+38}, f32)", text({ 3.4028234e38 }, "f32"))
    assert.equal("array({18446744073709551615}, u64)", text({ -1 }, "u64"))
  end)

  it("wraps long rows, and elides large arrays", function()
    for line in tostring(gpu.range(1, 200, { device = "cpu" })):gmatch "[^\n]+" do
      assert.is_true(#line <= 86, line)
    end
    assert.equal(
      "array({   1,    2,    3, ..., 1998, 1999, 2000}, i64, shape {2000})",
      tostring(gpu.range(1, 2000, { device = "cpu" }))
    )
    local _, breaks = tostring(gpu.zeros({ 500, 500 }, { device = "cpu" })):gsub("\n", "")
    assert.equal(6, breaks)
  end)

  it("shows empty arrays and single values", function()
    assert.equal("array({}, f64)", text {})
    assert.equal("array({}, f64, shape {2, 0})", text { {}, {} })
    assert.equal("array(7, i64)", text(7))
  end)
end)

describe("habits from NumPy", function()
  it("get an error that says what to write", function()
    local a = gpu.zeros { 3, 4 }
    support.raises(function() return a[{ 1, 2 }] end, "a[i][j]")
    support.raises(function() return a[a:gt(0)] end, "a:select(mask)")
    support.raises(function() a[a:gt(0)] = 1 end, "gpu.where(mask, value, a)")
    support.raises(function() return a:sum { axis = 1 } end, "a:sum(1)")
    support.raises(function() return a.sum() end, "colon")
    support.raises(function() return a:map(math.abs) end, "gpu.map(fn, a")
    support.raises(function() return gpu.range(10) end, "gpu.range(1, 10)")
    support.raises(function() return gpu.zeros(3, gpu.f32) end, '"f32"')
    support.raises(function() return gpu.zeros(3, 4) end, "gpu.zeros {3, 4}")
  end)
end)
