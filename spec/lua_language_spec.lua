-- A kernel means what its function means in Lua, so plain Lua gives the expected values.
local gpu = require "gpu"
local support = require "spec.support"

local MAX, MIN, HUGE = math.maxinteger, math.mininteger, math.huge
local INTEGERS = {
  0, 1, -1, 2, 3, -7, 10, 31, 32, 63, 64, -64, 255, (1 << 31) - 1, -(1 << 31), 1 << 32,
  (1 << 53) + 1, MAX - 1, MAX, MIN,
}
local FLOATS = {
  0.0, -0.0, 0.1, 0.5, 1.0, -1.5, 2.5, 3.0, -7.0, 1e-310, 1e300, 2.0 ^ 53, 2.0 ^ 63, -2.0 ^ 63,
  HUGE, -HUGE, 0 / 0,
}
local SMALL = { -3, -1, 0, 1, 2, 5, 6 }

local function is_same(got, want)
  return (got ~= got and want ~= want)
    or (got == want and (type(got) ~= "number" or 1 / got == 1 / want))
end

local function is_close(got, want)
  return is_same(got, want) or math.abs(got - want) <= 1e-15 * math.abs(want)
end

--- Runs each of the functions, or expressions in x and y, on every pair from `xs` and `ys`.
local function agree(dtype, xs, ys, cases, is_right)
  local functions = {}
  for k, case in ipairs(cases) do
    functions[k] = type(case) == "function" and case or load(
      "local gpu = ... return function(x, y) return " .. case .. " end")(gpu)
  end
  local out = gpu.zeros({ #cases, #xs, #ys }, dtype)
  gpu.kernel(function(x, y)
    local i, j = gpu.index()
    for k = 1, #functions do
      out[k][i][j] = functions[k](x[i], y[j])
    end
  end)(gpu.array(xs), gpu.array(ys))
  for k, rows in ipairs(out:totable()) do
    for i, row in ipairs(rows) do
      for j, got in ipairs(row) do
        local want = functions[k](xs[i], ys[j])
        assert((is_right or is_same)(got, want), ("case %d (%s) of %q and %q gave %q, not %q")
          :format(k, cases[k], xs[i], ys[j], got, want))
      end
    end
  end
end

local function single(number) return (("f"):unpack(("f"):pack(number))) end

describe("A Lua kernel", function()
  support.each_device(function()
    it("has Lua's integers", function()
      agree("i64", INTEGERS, INTEGERS, {
        "x + y", "x - y", "x * y", "-x", "~x", "x & y", "x | y", "x ~ y", "x << y", "x >> y",
        "y ~= 0 and x // y or 0", "y ~= 0 and x % y or 0", "y ~= 0 and math.fmod(x, y) or 0",
        "x // 8", "x % 8", "x // -3", "x % -3", "x >> 1", "x << -1", "1 << x", "x >> 64",
        "math.abs(x)", "math.max(x, y, 0)", "math.min(x, y)", "math.floor(x)",
        "(x * y + 1) & 0xFFFFFFFF", "(x & 0xFFFFFFFF) >> 3", "(x & 0xFFFFFFFF) % 1000",
      })
    end)

    for name, operands in pairs {
      floats = { FLOATS, FLOATS }, ["an integer and a float"] = { INTEGERS, FLOATS },
    } do
      it("computes with " .. name .. " to the bit", function()
        agree("f64", operands[1], operands[2], {
          "x + y", "y - x", "x * y", "x / y", "x // y", "y // x", "-y", "y ^ 2", "x * y + y",
          "math.sqrt(y)", "math.abs(y)", "y % 2", "y % -0.75", "math.fmod(y, 3)", "x / 3",
          "math.floor(y) + 0.0", "math.ceil(y) * 1.0", "math.deg(y)", "math.rad(y)",
          "(x > 0 and math.floor(y) or 7) + 0.0", "y % 1", "-y % 1", "-y % 1024", "y % 0.5",
          "y % -2", "math.fmod(-y, 4)",
          function(_, y)
            local _, fraction = math.modf(y)
            return fraction
          end,
        })
      end)

      it("compares " .. name .. " exactly", function()
        agree("bool", operands[1], operands[2], {
          "x < y", "x <= y", "x > y", "x >= y", "x == y", "x ~= y", "not (x < y)", "y > 1",
          "math.tointeger(y) == nil", "math.tointeger(y) == x", "math.type(x) == 'float'",
          "math.type(x // 1) == 'float'", "math.type(x / 1) == 'float'",
        })
      end)
    end

    it("has the math library, to a few ulp", function()
      agree("f64", { 0.001, 0.3, 0.9 }, { 0.5, 2.0, 7.5, 10.0 }, {
        "math.sin(y)", "math.cos(y)", "math.tan(x)", "math.asin(x)", "math.acos(x)", "math.atan(y)",
        "math.atan(-x, -y)", "math.exp(y)", "math.log(y)", "math.log(x, y)", "x ^ y", "x ^ 3",
        "y ^ -1", "y ^ 0.5", "math.pi * x",
      }, is_close)
      agree("f64", { -1080, -1074, -3, 0, 52, 1023, 1024, MAX, MIN }, { 0 }, { "2 ^ x" })
    end)

    it("has the arrays' functions of real numbers", function()
      local out = gpu.zeros(3)
      gpu.kernel(function(x)
        out[1], out[2], out[3] = gpu.erf(x), gpu.hypot(3, 8 * x), gpu.gamma(10 * x)
      end):launch({ shape = 1 }, 0.5)
      for i, want in ipairs { 0.5204998778130465, 5, 24 } do
        assert.near(want, out[i], 1e-13)
      end
    end)

    it("gives the arrays' other functions the meaning that they have outside it", function()
      local cases = {
        "gpu.abs(x)", "gpu.sign(x)", "gpu.floor(x)", "gpu.ceil(x)", "gpu.trunc(x)", "gpu.round(x)",
        "gpu.min(x, y)", "gpu.max(x, y, 1)", "gpu.where(y, x, 4)", "gpu.where(x < y, x, y)",
        "gpu.fmod(x, 3)", "gpu.where(gpu.isnan(x), 1, 0)", "gpu.where(gpu.isinf(x), 1, 0)",
        "gpu.where(gpu.where(x > 0, gpu.isfinite(y), gpu.ge(x, y)), 1, 0)",
      }
      agree("f64", FLOATS, FLOATS, cases)
      agree("i64", SMALL, SMALL, cases)
      local out = gpu.zeros(5)
      gpu.kernel(function(x)
        out[1], out[2], out[3] = gpu.clip(x, 0, 2), gpu.clip(x, 3), gpu.clip(x, nil, 3)
        out[4], out[gpu.ceil(2 * x)] = gpu.round(x), gpu.pow(2, 3)
      end):launch({ shape = 1 }, 2.5)
      assert.same({ 2, 3, 2.5, 2, 8 }, out:totable())
    end)

    it("counts up to a square root, and past one whose square wraps", function()
      agree("i64", { 0, 1, 24, 25, 26, 1009 }, { 1, 1 << 32 }, {
        function(x)
          local root = 0
          while root * root <= x % 2000 do root = root + 1 end
          return root
        end,
        function(x, y) return y * y <= x % 100 and y // 3 or -1 end,
      })
    end)

    it("has powers by halves, at the edges too", function()
      agree("f64", FLOATS, { 0 }, {
        "x ^ 0.5", "x ^ -0.5", "x ^ 1.5", "x ^ -1.5", "x ^ -1", "x ^ -2", "x ^ 0", "x ^ 3.5",
      }, is_close)
    end)

    it("has exact remainders of floats", function()
      local reals = { 0.3, 1 - 2 ^ -53, 2 * math.pi, 1e15 + 0.5, 5e-324, table.unpack(FLOATS) }
      agree("f64", reals, reals, { "x % y", "math.fmod(x, y)" })
    end)

    it("divides small integers by any", function()
      agree("i64", INTEGERS, INTEGERS, {
        "y ~= 0 and (x & 255) // y or 0", "y ~= 0 and (x % 9 - 4) % y or 0",
        "y > 0 and (x & 0x7FFFFFFF) // y or 0", "y > 0 and (x & 0xFFFF) % y or 0",
        "(x % 2000 - 1000) // (y % 6 - 7)", "(x % 2000 - 1000) % (y % 6 + 1)",
      })
    end)

    it("clamps, compares and stores the integers that it makes of floats", function()
      local reals = { 0.5, -0.5, 254.9, 2 ^ 30 + 0.5, 2 ^ 31, -2 ^ 31, 3 * 2 ^ 31, -2 ^ 40 - 3, 2 ^
      62 }
      agree("i64", reals, SMALL, {
        "math.max(math.min(math.floor(x) + 1, 255), y % 4)", "math.min(math.ceil(x), y % 4)",
        "math.floor(x) - 3 < y % 4 and 1 or 0", "math.ult(math.floor(x), 255) and 1 or 0",
      })
      agree("u32", reals, { 0 }, { "math.floor(x)" },
        function(got, want) return got == want & 0xFFFFFFFF end)
    end)

    it("follows Lua's control flow", function()
      agree("i64", SMALL, SMALL, {
        "x > 0 and y > 0 and 1 or x < 0 and 2 or 3",
        "(x > 0 or y > 0) and not (x == y) and x or y",
        "x and y",
        "(x > y) == (y > 0) and 1 or 0",
        function(x, y)
          local sum = 0
          for i = x, y do
            for j = y, i, -2 do
              if j == 2 then
                goto continue
              elseif i + j > 9 then
                break
              end
              sum = sum * 3 + i - j
              ::continue::
            end
          end
          return sum
        end,
        function(x, y)
          for i = 1, 5 do
            for j = 1, 5 do
              if i * x == j + y then
                goto found
              elseif i * j == x + y then
                return i * 10 + j
              end
            end
          end
          x = 100
          ::found::
          return x
        end,
        function(x, y)
          repeat
            local next_x = x + 2
            x = next_x
          until next_x > y
          return x
        end,
        function(x, y)
          ::again::
          x = x + 3
          if x < y * y then
            goto again
          end
          return x
        end,
        function(x, y)
          local best
          for i = 1, y do
            if not best or i * x % 5 > best then
              best = i * x % 5
            end
          end
          return best or -1
        end,
      })
    end)

    it("counts as `for` does, at the ends of the integers and by floats", function()
      local function turns(first, last, step)
        local count = 0
        for _ = first, last, step do
          count = count + 1
          if count == 20 then
            break
          end
        end
        return count
      end
      agree("i64", INTEGERS, INTEGERS, {
        function(x, y) return turns(x, y, 1) end,
        function(x, y) return turns(x, y, -1) end,
        function(x, y) return turns(x, MAX, y | 1) + 100 * turns(x, MIN, y | 1) end,
      })
      agree("i64", INTEGERS, FLOATS, {
        function(x, y) return turns(x, y, 1) + 100 * turns(x, y, -2) end,
        function(x, y) return turns(y, x, 0.25) + 100 * turns(x, y, -0.5) end,
      })
    end)

    it("calls helpers, with several results, varargs, methods and functions as values", function()
      local function divide(x, y) return x // y, x % y end
      local function pass(...) return ... end
      local function twice(f, x) return f(f(x)) end
      local function double(x) return 2 * x end
      local function default(x, y) return x + (y or 10) end
      local function digits(...)
        local number = 0
        for k = 1, select("#", ...) do
          number = 10 * number + select(k, ...)
        end
        return number
      end
      local Line = { slope = 3, parts = { { weight = 2 }, { weight = -5 } } }
      function Line:at(x) return self.slope * x end

      local line, table_of_numbers = setmetatable({}, { __index = Line }), {}
      for i = 1, 100 do
        table_of_numbers[i] = i * i
      end
      agree("i64", SMALL, SMALL, {
        function(x, y) return default(divide(x + y, 4)) + default((divide(x, 4))) end,
        function(x, y) return default(pass(x, y)) + default(pass(x)) end,
        function(x) return twice(double, x) end,
        function(x, y) return digits(x, y, 4) + select(-2, x, y, 1) end,
        function(x) return type(x) == "number" and type(line) == "table" and x or 9 end,
        function(x) return line:at(x) end,
        function(x, y) return table_of_numbers[x * y % 100 + 1] + #table_of_numbers end,
        function(x)
          for k = 1, #line.parts do
            x = x * line.parts[k].weight + k
          end
          return x
        end,
      })
    end)

    it("makes a float of a variable that is one on some path", function()
      local out = gpu.zeros(2)
      gpu.kernel(function()
        local i = gpu.index()
        local value = i == 1 and MAX or 0.5
        out[i] = value + 1
      end)()
      assert.same({ 2.0 ^ 63, 1.5 }, out:totable())
    end)

    it("reads integer elements as Lua integers, and wraps them when storing", function()
      local formats = { i8 = "i1", u8 = "I1", i16 = "i2", u16 = "I2", i32 = "i4", u32 = "I4" }
      local arrays, wide = {}, gpu.zeros({ 6, #INTEGERS }, "i64")
      for dtype in pairs(formats) do
        arrays[#arrays + 1] = gpu.zeros(#INTEGERS, dtype)
      end
      gpu.kernel(function(x)
        local i = gpu.index()
        for k = 1, #arrays do
          arrays[k][i] = x[i]
          wide[k][i] = arrays[k][i] * 3
        end
      end)(gpu.array(INTEGERS))
      for k, row in ipairs(wide:totable()) do
        for i, got in ipairs(row) do
          assert.equal(3 * formats[arrays[k].dtype]:unpack(("<i8"):pack(INTEGERS[i])), got)
        end
      end
    end)

    it("keeps f32 elements single, and plain numbers that meet them", function()
      local x, out = gpu.array({ 0.1, 0.7, 1e8 }, "f32"), gpu.zeros(5)
      gpu.kernel(function()
        local sum = 0
        for i = 1, #x do
          sum = sum + x[i]
        end
        out[1], out[2], out[3] = sum, x[1] * 0.3, gpu.f64(x[1]) * 0.3
        out[4], out[5] = gpu.f32(1) / 3, x[1] * x[2] - 0.07
      end):launch { shape = 1 }
      local a, b = single(0.1), single(0.7)
      assert.same({
        1e8, single(a * single(0.3)), a * 0.3, single(1 / 3), single(single(a * b) - single(0.07)),
      }, out:totable())
    end)

    it('with float = "f32" has single floats, and fuses multiply-adds', function()
      local out = gpu.zeros(3)
      gpu.kernel(function(a, b)
        local product = a * b
        out[1], out[2], out[3] = a / 3, a * b - 0.07, product - 0.07
      end, { float = "f32" }):launch({ shape = 1 }, 0.1, 0.7)
      local a, b, c = single(0.1), single(0.7), single(0.07)
      assert.same({ single(a / 3), single(a * b - c), single(single(a * b) - c) }, out:totable())
    end)

    it("picks among arrays and rows, and asks for their shapes", function()
      local a, b = gpu.range(1, 6):reshape { 2, 3 }, gpu.range(11, 18):reshape { 4, 2 }
      local out = gpu.zeros({ 2, 5 }, "i64")
      gpu.kernel(function()
        local i = gpu.index()
        local chosen = i == 1 and a or b
        local row, result = chosen[#chosen], out[i]
        result[1], result[2], result[3] = row[#row], chosen.shape[2], chosen.size
        result[4], result[5] = #chosen.shape, chosen[3] and 1 or 0
      end)()
      assert.same({ { 6, 3, 6, 2, 0 }, { 18, 2, 8, 2, 1 } }, out:totable())
    end)
  end)
end)
