local gpu = require "gpu"
local support = require "spec.support"

local function words(text)
  local list = {}
  for word in text:gmatch "%S+" do
    list[#list + 1] = word
  end
  return list
end

local function module_of(declaration)
  return gpu.module(declaration .. "\n__global__ void unused() {}")
end

describe("literals and built-in constants", function()
  setup(function() gpu.use "cpu" end)

  -- Each expression's value, size, and whether it is unsigned, as C initialisers.
  local function facts_about(expressions)
    local facts = {}
    for i, expression in ipairs(expressions) do
      facts[i] = ("@, sizeof(@), (@) * 0 - 1 > 0"):gsub("@", { ["@"] = expression })
    end
    return table.concat(facts, ",\n")
  end

  local function assert_same_as_cc(type_name, expressions)
    local declaration = ("%s facts[] = {%s};"):format(type_name, facts_about(expressions))
    local folder <close> = support.temporary_folder {
      ["facts.c"] = "#include <float.h>\n#include <limits.h>\n#include <math.h>\n"
        .. "#include <stdint.h>\n#include <stdio.h>\n" .. declaration
        .. "int main(void) { fwrite(facts, sizeof facts, 1, stdout); }",
    }
    local expected, status = support.run(
      ("cd %s && cc -w -std=gnu2x -fsigned-char -D_GNU_SOURCE facts.c && ./a.out"):format(
        support.quote(folder.path)))
    assert(status == 0, expected)

    local actual = module_of("__constant__ " .. declaration):global "facts":tobytes()
    for i, expression in ipairs(expressions) do
      local at = 24 * (i - 1) + 1
      assert.same({ expression, ("i8i8i8"):unpack(expected, at) },
        { expression, ("i8i8i8"):unpack(actual, at) })
    end
  end

  it("that are integers have a C compiler's values and types", function()
    assert_same_as_cc("long long", words [[
      0 017 0x1F 0XaBc 0b101 0x1e5 2147483647 2147483648 0x7FFFFFFF 0x80000000 020000000000
      0x100000000 0x8000000000000000 1u 4294967296U 1l 1LL 1ul 1LLU 18446744073709551615ull
      +'a' +'\n' +'\0' +'\'' +'\\' +'\x41' +'\101' +'\377' +'ab'
      CHAR_BIT CHAR_MIN CHAR_MAX SCHAR_MIN SCHAR_MAX UCHAR_MAX SHRT_MIN SHRT_MAX USHRT_MAX
      INT_MIN INT_MAX UINT_MAX LONG_MIN LONG_MAX ULONG_MAX LLONG_MIN LLONG_MAX ULLONG_MAX SIZE_MAX
      INT8_MIN INT8_MAX UINT8_MAX INT16_MIN INT16_MAX UINT16_MAX INT32_MIN INT32_MAX UINT32_MAX
      INT64_MIN INT64_MAX UINT64_MAX INT64_C(1) UINT64_C(1) UINT32_C(1)
      FLT_RADIX FLT_DIG FLT_MANT_DIG FLT_MIN_EXP FLT_MAX_EXP FLT_MIN_10_EXP FLT_MAX_10_EXP
      DBL_DIG DBL_MANT_DIG DBL_MIN_EXP DBL_MAX_EXP DBL_MIN_10_EXP DBL_MAX_10_EXP]])
  end)

  it("that are floats have a C compiler's bits and types", function()
    assert_same_as_cc("double", words [[
      0.45 0.45f .5 5. 1e3 1E-3F 1.e+2 09.5 0x1.8p1 0X.8P-2f 1e-45f 1e999
      1.00000005960464477539062500000001f
      FLT_MIN FLT_MAX FLT_EPSILON FLT_TRUE_MIN DBL_MIN DBL_MAX DBL_EPSILON DBL_TRUE_MIN MAXFLOAT
      INFINITY NAN HUGE_VAL HUGE_VALF M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4
      M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2]])
  end)

  it("may have digit separators", function()
    local module = module_of "__constant__ double values[] = {1'000'000, 0xFF'FF, 1'0.2'5};"
    assert.same({ 1000000, 0xFFFF, 10.25 }, module:global "values":totable())
  end)

  it("that are strings have their escapes undone", function()
    local module = module_of [[
      __constant__ char text[] = "a\tb\x41\1012\u00e9\U0001F600\"" u8"é" R"-(\n)")-";]]
    assert.equal('a\tbAA2\u{E9}\u{1F600}"é\\n)"\0', module:global "text":tobytes())
  end)

  it("that are malformed are refused", function()
    for literal, cause in pairs {
      ["08"] = "invalid number '08'",
      ["0x"] = "invalid number",
      ["0b2"] = "invalid number",
      ["1f"] = "invalid number",
      ["1.0ff"] = "invalid number",
      ["1e+"] = "invalid number",
      ["1.2.3"] = "invalid number",
      ["0x1.8"] = "invalid number",
      ["1uu"] = "invalid number",
      ["18446744073709551616"] = "too large",
      ["''"] = "not one character",
      ["'hello'"] = "double quotes",
      ["'\\x100'"] = "invalid escape",
      ["L'a'"] = "wide characters",
    } do
      support.raises(function()
        module_of("__global__ void store(double *out) {\n*out = " .. literal .. "; }")
      end, ":2:8:", cause)
    end
  end)
end)
