local c_support = require "spec.c_support"
local gpu = require "gpu"
local support = require "spec.support"

-- Random programs that avoid what C leaves undefined, other than signed overflow, which both
-- sides wrap. No product of floats meets a sum, since only one side would fuse them.
local INTEGERS = {
  "signed char",
  "unsigned char",
  "short",
  "unsigned short",
  "int",
  "unsigned",
  "long",
  "unsigned long",
}
local LITERALS = { "0", "1", "7", "31", "255", "-1", "-128", "65535u", "0x80000000", "3L", "'a'" }
local OPERATORS = { "+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||" }
local THREADS, VARIABLES = 37, 6

local function pick(list) return list[math.random(#list)] end

local expression

local function subscript(depth) return ("(%s) & 3"):format(expression(depth)) end

local function variable() return "v" .. math.random(VARIABLES) end

local function place(depth)
  local form = math.random(8)
  if form <= 4 or depth <= 0 then
    return variable()
  end
  return form == 5 and ("table[%s]"):format(subscript(depth - 1))
    or form == 6 and ("item.parts[%s]"):format(subscript(depth - 1))
    or pick { "item.small", "item.large", "(*pointer)" }
end

local function real(depth)
  local left = ("(%s)(short)(%s)"):format(pick { "float", "double" }, expression(depth))
  return ("(%s %s)"):format(left, pick { "/ 3.0f", "+ 0.1", "- 2.5f", "* 0.7f", "/ -1.7" })
end

-- Each takes a function that gives operands.
local FORMS = {
  function(operand) return ("(%s %s %s)"):format(operand(), pick(OPERATORS), operand()) end,
  function(operand) return ("(%s %s %s)"):format(operand(), pick { "+", "-", "^" }, operand()) end,
  function(operand) return ("(%s %s)"):format(pick { "-", "~", "!", "+" }, operand()) end,
  function(operand) return ("((%s)%s)"):format(pick(INTEGERS), operand()) end,
  function(operand) return ("(%s ? %s : %s)"):format(operand(), operand(), operand()) end,
  function(operand)
    return ("(%s %s (%s & 31))"):format(operand(), pick { "<<", ">>" }, operand())
  end,
  function(operand)
    return ("(%s %s ((%s & 1023) + 1))"):format(operand(), pick { "/", "%" }, operand())
  end,
  function(operand) return ("blend(%s, %s)"):format(operand(), operand()) end,
  function(_, depth) return ("(int)%s"):format(real(depth)) end,
  function(_, depth) return ("(%s < %s)"):format(real(depth), real(depth)) end,
}

function expression(depth)
  if depth <= 0 or math.random(6) == 1 then
    return math.random(4) == 1 and pick(LITERALS) or place(depth)
  end
  return pick(FORMS)(function() return expression(depth - 1) end, depth - 1)
end

local statement
local labels = 0

local function block(depth, in_loop)
  local statements = {}
  for i = 1, math.random(3) do
    statements[i] = statement(depth, in_loop)
  end
  return "{\n" .. table.concat(statements, "\n") .. "\n}"
end

-- Each takes the depth of the blocks inside it, and whether it is in a loop.
local COMPOUNDS = {
  function(depth, in_loop)
    return ("if (%s & 1) %s else %s"):format(expression(2), block(depth, in_loop),
      block(depth, in_loop))
  end,
  function(depth)
    return ("for (int i = %s; i < 4; i++) { v1 += i; %s }"):format(subscript(1), block(depth, true))
  end,
  function(depth)
    return ("{ int n = %s; do %s while (n-- > 0); }"):format(subscript(1), block(depth, true))
  end,
  function(depth, in_loop)
    local cases = {}
    for i, label in ipairs { "case 2:", "default:", "case 0:" } do
      cases[i] = label .. block(depth, in_loop) .. pick { "", "break;" }
    end
    return ("switch (%s) { %s }"):format(subscript(2), table.concat(cases, "\n"))
  end,
  function(depth, in_loop)
    labels = labels + 1
    local label = "skip" .. labels
    local jump = ("if (%s & 1) goto %s;"):format(expression(2), label)
    return jump .. block(depth, in_loop) .. label .. ":;"
  end,
}

function statement(depth, in_loop)
  local form = math.random(10)
  if depth > 0 and form <= 5 then
    return COMPOUNDS[form](depth - 1, in_loop)
  elseif form == 6 and in_loop then
    return ("if (%s & 1) %s;"):format(expression(1), pick { "break", "continue" })
  elseif form == 7 then
    return pick { place(1) .. "++;", "--" .. place(1) .. ";", "item = turn(item);" }
  elseif form == 8 then
    return ("pointer = %s & 1 ? table + (%s) : &item.parts[1];"):format(expression(1), subscript(1))
  end
  return ("%s %s %s;"):format(place(2), pick { "=", "+=", "-=", "*=", "^=", "|=" }, expression(3))
end

local HELPERS = [[
typedef struct { unsigned char small; long large; int parts[4]; } Item;
DEVICE int blend(short a, unsigned long b) {
  if (a < 0) return a ^ b;
  return b >> 7;
}
DEVICE Item turn(Item item) {
  Item turned = {item.large, item.small, {item.parts[3], item.parts[0], item.parts[1]}};
  return turned;
}
]]

local function program(index)
  local lines = { ("DEVICE unsigned long program%d(unsigned long seed) {"):format(index) }
  for i = 1, VARIABLES do
    lines[#lines + 1] =
      ("%s v%d = seed * %du >> %d;"):format(pick(INTEGERS), i, math.random(1 << 31), i)
  end
  lines[#lines + 1] = "int table[4] = {v1, v2, 3}, *pointer = table; Item item = {v3, v4, {v5}};"
  for _ = 1, 4 do
    lines[#lines + 1] = statement(3, false)
  end
  lines[#lines + 1] = "unsigned long sum = item.small ^ item.large;"
  for i = 1, VARIABLES do
    lines[#lines + 1] =
      ("sum = sum * 31 + v%d + table[%d] - item.parts[%d];"):format(i, i % 4, i % 4)
  end
  return table.concat(lines, "\n") .. "\nreturn sum; }\n"
end

-- A source whose function `run` gives the result of each program for one thread.
local function programs(seed, count)
  math.randomseed(seed)
  local definitions, calls = {}, {}
  for i = 1, count do
    definitions[i] = program(i)
    calls[i] = ("out[thread * %d + %d] = program%d(thread * 0x9E3779B97F4A7C15);"):format(count,
      i - 1, i)
  end
  return ("%s%sDEVICE void run(GLOBAL unsigned long *out, int thread) { %s }\n"):format(
    HELPERS, table.concat(definitions), table.concat(calls, "\n"))
end

local KERNELS = {
  cuda = "__global__ void all(unsigned long *out) { run(out, threadIdx.x); }",
  opencl = "__kernel void every(__global ulong *out) { run(out, get_global_id(0)); }",
}

local function compare_with_cc(seed, count, language)
  local source = programs(seed, count)
  local expected = c_support.run_with_cc(([[
    #include <stdio.h>
    #define DEVICE
    #define GLOBAL
    %s
    unsigned long out[%d];
    int main(void) {
      for (int thread = 0; thread < %d; thread++) run(out, thread);
      fwrite(out, sizeof out, 1, stdout);
    }]]):format(source, THREADS * count, THREADS))
  local out = gpu.zeros(THREADS * count, "u64")
  gpu.kernel(c_support.headers[language] .. source .. KERNELS[language])
    :launch({ grid = 1, block = THREADS }, out)
  local actual = out:tobytes()
  for i = 0, THREADS * count - 1 do
    assert.equal(("i8"):unpack(expected, 8 * i + 1), (("i8"):unpack(actual, 8 * i + 1)),
      ("seed %d, program %d, thread %d"):format(seed, i % count + 1, i // count))
  end
end

describe("random C programs", function()
  support.each_device(function(device)
    it("give what the system's C compiler gives", function()
      local is_quick = device.backend == "cpu"
      for seed = 1, is_quick and 10 or 2 do
        compare_with_cc(seed, is_quick and 12 or 3, seed % 2 == 0 and "cuda" or "opencl")
      end
    end)
  end)

  it("give it for thousands more #slow", function()
    gpu.use "cpu"
    for seed = 11, 300 do
      compare_with_cc(seed, 12, seed % 2 == 0 and "cuda" or "opencl")
    end
  end)
end)
