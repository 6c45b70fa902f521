-- Misuse, and source past the stated limits.
local support = require "spec.support"

describe("Every public function", function()
  it("survives wrong types, freed handles, and hostile metamethods and finalisers", function()
    local output, status = support.run_lua "dofile 'spec/misuse.lua'"
    assert.equal(0, status, output:sub(-3000))
    local functions, worked = output:match "%d+ calls of (%d+) functions, of which (%d+) also"
    assert.is_true(tonumber(functions) > 100 and worked / functions > 0.7, output:sub(-100))
  end)
end)

describe("Source past a limit is refused in under 256 MB, on a stack of 1 MB:", function()
  --- By name, the Lua that gives a source, and what the error says.
  local CASES = {
    size = { [[kernel(("a[0]++;"):rep(3e6))]], "over 16 MB" },
    tokens = { [[kernel(("a[0]++;"):rep(5e5))]], "over 1048576 tokens" },
    brackets = { [[kernel(("("):rep(1e5) .. "1" .. (")"):rep(1e5) .. ";")]], "too deeply" },
    blocks = { [[kernel(("{"):rep(1e5) .. ("}"):rep(1e5))]], "too deeply" },
    branches = { [[kernel(("if (*a) a[1]++; else "):rep(3e4) .. ";")]], "more than 1024 deep" },
    conditions = { [["#if " .. ("("):rep(1e5) .. "\n#endif\n" .. kernel ""]], "too deeply" },
    pointers = { [[kernel("int " .. ("*"):rep(1e5) .. "p;")]], "too deeply" },
    macros = {
      [["#define M0 a[0]++;\n" .. each(40, "#define M$ M@ M@\n") .. kernel "M40"]], "too large" },
    ["macro arguments"] = {
      [["#define F(x) x x\n" .. kernel(("F("):rep(60) .. "a[0]++;" .. (")"):rep(60))]],
      "too large" },
    ["pasted names"] = {
      [["#define P(x) x##x\n#define Q(x) P(x)\n" ..
        kernel(("Q("):rep(60) .. "a" .. (")"):rep(60))]], "too large" },
    inlining = {
      [["__device__ void f0(int *a) { a[*a]++; }" ..
        each(40, "__device__ void f$(int *a) { f@(a); f@(a); }") .. kernel "f40(a);"]],
      "too large" },
    ["call depth"] = {
      [["__device__ void f0(int *a) { a[*a]++; }" ..
        each(5000, "__device__ void f$(int *a) { f@(a); }") .. kernel "f5000(a);"]], "too deeply" },
    structs = {
      [["struct S0 { char c; };" .. each(50, "struct S$ { S@ a, b; };") .. kernel "S50 x;"]],
      "too large" },
    ["template depth"] = {
      [["template <int N> __device__ int f(int x) { return f<N + 1>(x); }" ..
        kernel "*a = f<0>(*a);"]], "limit" },
    ["template breadth"] = {
      [["template <long N, int D> struct S {" ..
        "enum { v = S<2 * N, D - 1>::v + S<2 * N + 1, D - 1>::v }; };" ..
        "template <long N> struct S<N, 0> { enum { v = 1 }; };" ..
        kernel "*a = S<1, 40>::v;"]], "is too " },
    ["private memory"] = { [[kernel "int big[1 << 28] = {1}; *a = big[*a];"]], "limit is 65536" },
    ["shared memory"] = { [[kernel "__shared__ int big[1 << 28]; *a = big[*a];"]], "at most" },
    variables = { [["__device__ int big[1L << 33] = {1};" .. kernel "*a = big[*a];"]], "large" },
    ["inlining in Lua"] = {
      [["local function f0(a) a[a[1] ] = 1 end " ..
        each(40, "local function f$(a) f@(a) f@(a) end ") .. "return function(a) f40(a) end"]],
      "too large" },
    ["private memory in Lua"] = {
      [["function(a) a[1] = gpu.private('i32', 1 << 30)[a[1] ] end"]], "cannot have" },
    ["shared memory in Lua"] = {
      [["function(a) a[1] = gpu.shared('i32', 1 << 30)[a[1] ] end"]], "cannot have" },
  }

  for name, case in pairs(CASES) do
    it(name, function()
      local output = support.run_lua([[
        local gpu = require "gpu"
        local function kernel(body) return "__global__ void k(int *a) {" .. body .. "}" end
        local function each(count, text)
          local parts = {}
          for i = 1, count do parts[i] = text:gsub("%$", i):gsub("@", i - 1) end
          return table.concat(parts)
        end
        local source, a = ]] .. case[1] .. [[, gpu.zeros(4, "i32")
        print(pcall(function() gpu.kernel(source):launch({ grid = 1, block = 1 }, a) end))
        print(io.open "/proc/self/status":read "a":match "VmHWM:.-kB")]],
        { LUA_GPU_DEVICE = "cpu" }, not support.sanitizer and "ulimit -s 1024;" or nil)
      assert.matches("^false\t[^\n]*" .. case[2], output)
      assert.is_true(support.sanitizer ~= nil or tonumber(output:match "(%d+) kB") < 256 << 10)
    end)
  end
end)

describe("What fuzzing found:", function()
  local gpu = require "gpu"

  it("bytecode that jumps between a test and its jump is refused", function()
    local function jump(distance) return string.pack("I4", 56 | distance + 0xFFFFFF << 7) end
    local dump = string.dump(function(a, x)
      if x > 0 then a[1] = 1 end
      if x > 1 then a[1] = 2 end
    end, true)
    local at = assert(dump:find(jump(1), 1, true))
    local kernel = gpu.kernel(load(dump:sub(1, at - 1) .. jump(2) .. dump:sub(at + 4)))
    support.raises(function() kernel:source("opencl", gpu.zeros(1), 0) end, "bytecode is damaged")
  end)
end)
