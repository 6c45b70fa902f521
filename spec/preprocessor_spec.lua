local gpu = require "gpu"
local support = require "spec.support"

local KERNEL = "\n__global__ void unused() {}\n"

-- A source that leaves what `text` expands to in the string `shown`.
local function showing(definitions, text)
  return definitions .. "\n#define SHOW_(...) #__VA_ARGS__\n#define SHOW(...) SHOW_(__VA_ARGS__)\n"
    .. "__constant__ char shown[] = SHOW(" .. text .. ");" .. KERNEL
end

local function shown_by(module)
  return module:global "shown":tobytes():sub(1, -2)
end

local function expand(definitions, text, options)
  return shown_by(gpu.module(showing(definitions, text), options))
end

local function refuses(source, ...)
  return support.raises(function() gpu.module(source .. KERNEL, { language = "cuda" }) end, ...)
end

describe("the preprocessor", function()
  setup(function() gpu.use "cpu" end)

  describe("agrees with cc -E on", function()
    local function expand_with_cc(definitions, text)
      local folder <close> = support.temporary_folder { ["case.c"] = showing(definitions, text) }
      local output = support.run("cc -E -P -w " .. support.quote(folder.path .. "/case.c"))
      return load("return " .. assert(output:match 'shown%[%] = (".*");', output))()
    end

    local function case(title, definitions, text)
      it(title, function()
        assert.equal(expand_with_cc(definitions, text), expand(definitions, text))
      end)
    end

    case("object and function macros", [[
      #define SIDE 4
      #define AREA (SIDE * SIDE)
      #define SPACED (x) x
      #define NONE() nothing
      #define PICK(a, b) b]], "AREA SPACED(1) NONE() PICK((1, 2), [3]) PICK(,) PICK + 1")
    case("names met in their own expansion", [[
      #define loop loop + 1
      #define ping(x) pong(x) ping
      #define pong(x) ping(x) pong
      #define same(x) x]], "loop same(same(loop)) ping(1)(2) same(same)(3)")
    case("calls completed by later tokens", [[
      #define twice(x) x x
      #define alias twice
      #define open twice(
      #define times(a) a * next
      #define next(a) times(a)]], "alias(1) alias\n(2) times(2)(9)")
    case("deferred calls", [[
      #define NOTHING
      #define DEFER(name) name NOTHING
      #define AGAIN(...) __VA_ARGS__
      #define ONE() 1]], "DEFER(ONE)() AGAIN(DEFER(ONE)())")
    case("stringizing", "#define QUOTE(x) #x\n#define N 1",
      [[QUOTE(N) QUOTE(  a  /* gap */ +b ) QUOTE("q\n" '\'') QUOTE()]])
    case("pasting", [[
      #define JOIN(a, b, c) a ## b ## c
      #define WIDE(a) a ## 4
      #define N 1
      #define N4 found]], "JOIN(1,2,3) JOIN(,x,y) JOIN(x,,y) JOIN(<,<,=) JOIN(a b,c d,e) WIDE(N)")
    case("variadic macros", [[
      #define LOG(format, ...) log(format, ## __VA_ARGS__)
      #define NAMED(rest...) [rest]
      #define THIRD(a, b, c, ...) c
      #define COUNT(...) THIRD(__VA_ARGS__, 2, 1)]],
      "LOG(a) LOG(a,) LOG(a,b,c) NAMED(1, 2) COUNT(x) COUNT(x, y)")
    case("__VA_OPT__", [[
      #define NOTHING
      #define CALL(...) f(0 __VA_OPT__(,)__VA_ARGS__)
      #define TAIL(x, ...) __VA_OPT__(x ## x)## z
      #define QUOTED(...) #__VA_OPT__((some))]],
      "CALL(1, 2) TAIL(a, 1) TAIL(a) QUOTED() QUOTED(1)")
    case("conditional groups", [[
      #define A 2
      #if A == 1
      #  error wrong
      #  if nested ( nonsense
      #  else
      #  endif
      #elif defined A && !defined(B) && UNKNOWN == 0
      #  ifndef A
      #    define R inner
      #  else
      #    define R right
      #  endif
      #elif 1 / 0
      #else
         don't @ `
      #  unknown
      #endif
      #
      #undef A]], "R A")
    case("directives among a macro's arguments", "#define N 1",
      "\n#ifdef N\nyes\n#else\nno\n#endif\n")
    case("line splices and comments",
      "#def\\\nine LO\\\r\nNG 1 + \\  \n2 /* a\nb */ + 3 // c \\\nd", "LONG")
    case("__LINE__, __FILE__, __COUNTER__ and #line", '#define HERE __LINE__\n#line 70 "a.cu"',
      "__LINE__ HERE __FILE__ __COUNTER__ __COUNTER__")
    case("push_macro and pop_macro",
      '#define N 1\n#pragma push_macro("N")\n#undef N\n#define N 2\n#pragma pop_macro("N")', "N")

    local function bit_of(number, expression)
      return ("#if (%s) >> %d & 1\n1\n#else\n0\n#endif\n"):format(expression, number)
    end

    it("random #if expressions", function()
      math.randomseed(7)
      local function pick(list) return list[math.random(#list)] end
      local values = { "0", "1", "7", "3u", "0xFFFFFFFF", "'a'", "'\\377'", "010", "5000000000" }
      local operators = {
        "+", "-", "*", "<", ">", "<=", ">=", "==", "!=", "&", "|", "^", "&&", "||",
        "/ 3 +", "% -5 -", "/ 7u *", ">> 2 ^", "<< 3 |", "? -2 :",
      }
      local function expression(depth)
        if depth == 0 then
          return pick { "", "", "-", "~", "!" } .. pick(values)
        end
        return pick { "(%s %s %s)", "%s %s %s" }:format(
          expression(depth - 1), pick(operators), expression(depth - 1))
      end
      local lines = { "\n" }
      for _ = 1, 300 do
        local text = expression(3)
        lines[#lines + 1] = bit_of(0, text) .. bit_of(2, text) .. bit_of(64, text)
      end
      local text = table.concat(lines)
      assert.equal(expand_with_cc("", text), expand("", text))
    end)
  end)

  it("skips what && and ?: do not evaluate", function()
    assert.equal("1", expand("#if (0 && 1 / 0) || (true ? 1 : 1 % 0)\n#define R 1\n#endif", "R"))
  end)

  it("drops pragmas", function()
    assert.equal("a", expand([[
      #pragma unroll 4
      #warning careful
      #define HINT(text) _Pragma(#text)
      __device__ void spin() { HINT(unroll 2) for (;;) {} }]], "a"))
    refuses("_Pragma(unroll)", "expected a string in parentheses after _Pragma")
  end)

  it("lets C++ host code through", function()
    assert.equal("1", expand([[
      #include <iostream>
      int main() {
        auto text = R"x(a } " /* )x";
        std::cout << text << 1'000 << L'}' << u8"é";
        unused<<<1, 2>>>();
      }]], "1"))
  end)

  describe("reads files saved with", function()
    local source = showing("#define A 1 \\\n + 2 // note\n#if 0\nx\n#endif", "A __LINE__")
    for title, saved in pairs {
      ["CRLF"] = source:gsub("\n", "\r\n"),
      ["lone CR"] = source:gsub("\n", "\r"),
      ["a byte order mark"] = "\u{FEFF}" .. source,
      ["no-break spaces"] = source:gsub(" ", "\u{A0}"),
      ["Latin-1 comments"] = source:gsub("note", "caf\xE9"),
    } do
      it(title, function()
        local folder <close> = support.temporary_folder { ["saved.cu"] = saved }
        assert.equal("1 + 2 8", shown_by(gpu.loadfile(folder.path .. "/saved.cu")))
      end)
    end

    it("UTF-16 only to say so", function()
      refuses("\xFF\xFE" .. source:gsub(".", "%0\0"), "UTF-16")
      refuses(source:gsub(".", "\0%0"), "UTF-16")
    end)
  end)

  describe("#include", function()
    it("searches beside the including file, then the include folders", function()
      local folder <close> = support.temporary_folder {
        ["main.cu"] = showing('#define NAME "sub/a.h"\n#include NAME\n#include <c.h>', "B C"),
        ["sub/a.h"] = '#include "b.h"',
        ["sub/b.h"] = "#define B beside",
        ["extra/b.h"] = "#define B extra",
        ["extra/c.h"] = "#define C extra",
        ["c.h"] = "#define C beside",
      }
      local options = { include = { folder.path .. "/extra" } }
      assert.equal("beside extra", shown_by(gpu.loadfile(folder.path .. "/main.cu", options)))
    end)

    it("honours #pragma once under any path, and __has_include", function()
      local folder <close> = support.temporary_folder {
        ["once.h"] = "#pragma once\n#ifdef SEEN\n#error twice\n#endif\n#define SEEN 1",
      }
      assert.equal("1", expand([[
        #if __has_include("once.h") && defined __has_include && !__has_include(<absent/no.h>)
        #include "once.h"
        #include "./once.h"
        #endif]], "SEEN", { include = { folder.path } }))
    end)

    it("sees an edit to a header", function()
      local folder <close> = support.temporary_folder()
      for _, value in ipairs { "1", "2" } do
        support.write_file(folder.path .. "/value.h", "#define VALUE " .. value)
        assert.equal(value, expand('#include "value.h"', "VALUE", { include = { folder.path } }))
      end
    end)

    it("does without system and toolkit headers, but not the user's", function()
      assert.equal("1", expand('#include <any/thing>\n#include "cuda_runtime.h"', "1"))
      refuses('\n#include "mine.h"', ":2:10:", '"mine.h"', "`include`")
    end)

    it("names the header that holds a mistake", function()
      local folder <close> = support.temporary_folder { ["open.h"] = "\n#if 1\n" }
      refuses(('#include "%s/open.h"\n#endif'):format(folder.path), "open.h:2:2:", "#endif")
    end)

    it("reads only regular files", function()
      local folder <close> = support.temporary_folder()
      support.run("mkfifo " .. support.quote(folder.path .. "/pipe.h"))
      refuses(('#include "%s/pipe.h"'):format(folder.path), "not a regular file")
    end)
  end)

  describe("defines", function()
    it("give object and function macros, and replace built-in ones", function()
      local defines = { N = 4, ["TWICE(x)"] = "(2 * (x))", M_PI = 3 }
      assert.equal("(2 * (4)) 3", expand("", "TWICE(N) M_PI", { defines = defines }))
    end)

    it("stay inside their macro", function()
      local defines = { A = "1\n#error escaped", B = "2 // rest", C = "(x) x" }
      assert.equal("1 #error escaped 2 (x) x end", expand("", "A B C end", { defines = defines }))
      support.raises(function() expand("", "1", { defines = { A = "/* open" } }) end, '"A"')
      support.raises(function() expand("", "1", { defines = { ["A 1\n#"] = 2 } }) end, "name")
    end)
  end)

  describe("finds the language", function()
    local function marks(source, options)
      return gpu.module(source, options).right ~= nil
    end

    it("from code, not from comments, strings or directives", function()
      assert.is_true(marks [[
        // __global__ void old();
        #define __device__
        #if defined __OPENCL_VERSION__ && cl_khr_fp64 && !defined __CUDACC__
        kernel void right(global int *out) { printf("__global__"); }
        #endif]])
      assert.is_true(marks [[
        /* __kernel */
        #if defined __CUDACC__ && __CUDA_ARCH__ >= 600 && !defined __OPENCL_VERSION__
        __global__ void right(int *kernel) {}
        #endif]])
      assert.is_true(marks "#define KERNEL __global__ void\nKERNEL right() {}")
    end)

    it("or asks for it", function()
      local both = "#ifdef __CUDACC__\n__global__\n#else\n__kernel\n#endif\nvoid right() {}"
      support.raises(function() marks(both) end, "language")
      support.raises(function() marks "void right() {}" end, "language")
      assert.is_true(marks(both, { language = "opencl" }))
    end)
  end)

  describe("points at", function()
    for _, mistake in ipairs {
      { "#error no  way", ":1:2: #error no way" },
      { "\n  /* open", ":2:3: unterminated comment" },
      { "#else", "#else without #if" },
      { "#if 1\n#else\n#elif 1\n#endif", ":3:2: #elif after #else" },
      { "#if 0", "no #endif" },
      { "#if 1 +\n#endif", "expected a value" },
      { "#if 1 2\n#endif", "expected an operator before '2'" },
      { "#if 1.5\n#endif", "only integers" },
      { "#if 1 / 0\n#endif", ":1:7: division by zero" },
      { "#ifdef\n#endif", "expected a macro name" },
      { "#defin X", "unknown directive #defin" },
      { "#include", 'expected "file" or <file>' },
      { "#line x", "expected a line number" },
      { "#define F(a, a)", "two macro parameters are named 'a'" },
      { "#define F(a", "expected ')'" },
      { "#define F(a) #b", "'#' must be followed by a macro parameter" },
      { "#define F(a) a ##", "'##' needs a token on each side" },
      { "#define F(a, b) a\nF(1)", ":2:1: macro 'F' takes 2 arguments, but got 1" },
      { "#define F(a) a\nF((1)", "no closing ')'" },
      { "#define F(a, b) a ## b\nF(+, /)", "pasting '+' and '/'" },
      { "#define BAD nonsense\n__device__ int x =\n  BAD;", ":3:3:" },
    } do
      it(mistake[2], function() refuses(mistake[1], mistake[2]) end)
    end
  end)

  describe("refuses", function()
    local function doubling(first)
      local lines = { "#define A0 " .. first }
      for i = 1, 60 do
        lines[i + 1] = ("#define A%d A%d A%d"):format(i, i - 1, i - 1)
      end
      return table.concat(lines, "\n") .. "\nA60"
    end

    local function nested(depth)
      return ("F("):rep(depth) .. "a" .. (")"):rep(depth)
    end

    it("runaway expansion", function()
      refuses(doubling "x", "too large")
      refuses(doubling "", "too large")
      refuses("#define F(x) x x\n" .. nested(60), "too large")
      refuses("#define P(x) x ## x\n#define F(x) P(x)\n" .. nested(60), "too large")
    end)

    it("deep nesting", function()
      assert.equal("a", expand("#define F(x) x", nested(200)))
      refuses("#define F(x) x\n" .. nested(300), "nested too deeply")
      refuses("#if " .. ("("):rep(100000), "nested too deeply")
      refuses("#if " .. ("1 ? 1 : "):rep(100000), "nested too deeply")
      local folder <close> = support.temporary_folder { ["self.h"] = '#include "self.h"' }
      refuses(('#include "%s/self.h"'):format(folder.path), "nested too deeply")
    end)

    it("a huge source", function()
      refuses((" "):rep(17 << 20), "too large")
    end)
  end)
end)
