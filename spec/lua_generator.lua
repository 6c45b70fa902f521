-- Writes random Lua functions in the subset that kernels cover, and runs them both ways.
local gpu = require "gpu"
local support = require "spec.support"

local generator = {}

local INTEGERS = {
  "0", "1", "2", "3", "7", "(-1)", "(-5)", "16", "255", "1000", "65536", "0x7FFFFFFF",
  "0xFFFFFFFF", "2654435761", "(-2147483648)", "(1 << 53)", "math.maxinteger", "math.mininteger",
}
local FLOATS = { "0.0", "0.5", "1.0", "(-1.5)", "3.25", "0.1", "1e10", "math.pi", "2.0", "1e-3" }
local COMPARISONS = { "<", "<=", ">", ">=", "==", "~=" }

-- In a template, $I, $F and $B stand for an integer, a float and a boolean expression, $N for
-- either kind of number, and $S for a small integer.
local TEMPLATES = {
  I = {
    "($I + $I)", "($I - $I)", "($I * $I)", "($I + $S)", "($I * $S)", "(- $I)", "(~$I)",
    "($I // ($I | 1))", "($I % ($I | 1))", "($I // 4)", "($I % 8)", "($I // 7)", "($I % 10)",
    "($I % -3)", "($S // ($I | 1))", "($S % ($I | 1))", "($I // -2)", "($I & $I)", "($I | $I)",
    "($I ~ $I)", "($I & 0xFFFFFFFF)",
    "($I & 0xFFFF)", "($I << $S)", "($I >> $S)", "($I << $I)", "($I >> 17)", "($I << 13)",
    "(1 << $S)", "($I >> 32)", "math.abs($I)", "math.min($I, $I)", "math.max($I, $I, $S)",
    "math.fmod($I, $I | 1)", "($B and $I or $I)", "math.floor(tame($F))", "math.ceil(tame($F))",
    "(math.tointeger($F) or $I)", "list[$I % #list + 1]", "grid[$I % #grid + 1][$I % 3 + 1]",
    "scratch[$I % 4 + 1]", "(choose($B, $I, $I))", "(maybe($B, $I) or $S)", "$S", "$S",
  },
  F = {
    "($F + $N)", "($N - $F)", "($F * $N)", "($N / $N)", "(- $F)", "($F // $N)", "(tame($F) % 1.5)",
    "(tame($F) % -0.75)", "($F ^ 2)", "(2 ^ $S)", "($F % $F)", "math.sqrt(math.abs($N))",
    "math.abs($F)",
    "math.min($F, $F)", "math.max($F, $F)", "($B and $F or $F)", "(($B and $S or $F) + 0.5)",
    "(choose($B, $F, $F))", "(math.floor($F) + 0.0)", "fraction($F)", "($I + 0.0)",
  },
  B = {
    "($I $C $I)", "($I $C $S)", "($S $C $S)", "($N $C $N)", "($F $C $F)", "(not $B)", "($B and $B)",
    "($B or $B)", "($B == $B)", "math.ult($I, $I)", "(maybe($B, $I) == nil)",
    "(maybe($B, $S) ~= $S)",
  },
  S = {
    "($I % 5)", "($I & 63)", "($I % 7 - 3)", "($S + $S)", "($S - $S)", "($S * $S)", "($S // 2)",
    "math.min($S, $S)", "math.max(math.min(math.floor(tame($F) * 1e4) + 1, 9), $S)",
    "math.max($S, 0)", "math.ceil($S / 3 - 0.5)", "math.floor(($S + $S) * 0.3)",
    "($B and $S or $S)", "($S % (($S & 3) + 1))",
  },
}
local CONSTANTS = {
  I = INTEGERS,
  F = FLOATS,
  B = { "true", "false", "flag" },
  S = { "0", "1", "2", "5", "(-2)", "#list", "count", "position", "byte" },
}

local PRELUDE = [[
local gpu, list, grid, count, flag, big, ratio = ...
local function tame(x) return x > -1e9 and x < 1e9 and x or 0.25 end
local function choose(c, x, y) if c then return x, y end return y, x end
local function maybe(c, x) if c then return x end end
local function fraction(x) local _, part = math.modf(x) return part end
local f = {}
]]

local function pick(list) return list[math.random(#list)] end

local Writer = {}
Writer.__index = Writer

function Writer:variables(kind, writable)
  local found = {}
  for _, variable in ipairs(self.scope) do
    local fits = variable.kind == kind or (kind == "I" and variable.kind == "S" and not writable)
    found[#found + 1] = fits and (variable.writable or not writable) and variable.name or nil
  end
  return found
end

function Writer:expression(kind, depth)
  if kind == "C" then
    return pick(COMPARISONS)
  end
  kind = kind == "N" and pick { "I", "F", "S" } or kind
  if depth == 0 or math.random(5) == 1 then
    local variables = self:variables(kind)
    return pick(#variables > 0 and math.random(4) > 1 and variables or CONSTANTS[kind])
  end
  return self:fill(pick(TEMPLATES[kind]), depth - 1)
end

function Writer:fill(template, depth)
  return (template:gsub("%$(%u)", function(kind) return self:expression(kind, depth) end))
end

function Writer:line(template, ...)
  self.lines[#self.lines + 1] = self:fill(template:format(...), math.random(0, 3))
end

function Writer:name()
  self.names = self.names + 1
  return "v" .. self.names
end

function Writer:declare(name, kind, writable)
  self.scope[#self.scope + 1] = { name = name, kind = kind, writable = writable }
end

function Writer:block(depth, loop)
  local outer = #self.scope
  for _ = 1, math.random(3) do
    pick(depth > 0 and self.statements or self.simple_statements)(self, depth - 1, loop)
  end
  for i = #self.scope, outer + 1, -1 do
    self.scope[i] = nil
  end
end

function Writer:loop_body(depth)
  local label = self:name()
  self:line "do"
  self:block(depth, label)
  self:line("end ::%s::", label)
end

function Writer:assignment()
  local kind = pick { "I", "I", "F", "B" }
  local name = pick(self:variables(kind, true))
  self:line((pick { "%s = $K", "%s = $K", "%s = $B and %s or $K" }:gsub("K", kind)), name, name)
end

function Writer:update()
  local first, second = pick(self:variables("I", true)), pick(self:variables("I", true))
  self:line(pick {
    "%s = %s + 1", "%s = %s + $S", "%s = %s * 31 + $I", "%s = (%s ~ $I) & 0xFFFFFFFF",
    "%s = (%s + $S) // 2", "%s = math.min(%s + 3, $S)", "%s = %s - 1",
  }, first, pick { first, first, second })
end

function Writer:declaration()
  local name, kind = self:name(), pick { "I", "F", "B", "S" }
  self:line("local %s = $%s", name, kind)
  self:declare(name, kind == "S" and "I" or kind, true)
end

function Writer:exchange()
  local first, second = pick(self:variables("I", true)), pick(self:variables("I", true))
  if first == second then
    self:line "scratch[$I %% 4 + 1] = $I"
  else
    local form = pick { "%s, %s = %s, %s", "%s, %s = choose($B, %s, %s)" }
    self:line(form, first, second, second, first)
  end
end

function Writer:exit(_, loop)
  local exits = loop and { "break", "break", "goto " .. loop } or {}
  exits[#exits + 1] = "return $I, $I, $F"
  self:line("if $B then %s end", pick(exits))
end

function Writer:branch(depth, loop)
  self:line "if $B then"
  self:block(depth, loop)
  for _, more in ipairs { "elseif $B then", "else" } do
    if math.random(3) == 1 then
      self:line(more)
      self:block(depth, loop)
    end
  end
  self:line "end"
end

function Writer:counted_loop(depth)
  local name = self:name()
  local loop = pick {
    { "S", "1, $S %% 6" }, { "S", "1, #list" }, { "S", "count, 1, -1" }, { "S", "0, 7, 3" },
    { "S", "$S %% 4, $S %% 9, $B and 2 or -1" }, { "S", "1, tame($F) %% 4" },
    { "I", "math.maxinteger - 2, math.maxinteger" }, { "F", "0.5, $S %% 3, 0.75" },
    { "I", "math.mininteger + 3, math.mininteger, -2" }, { "F", "1, 0, -0.25" },
  }
  self:line("for %s = " .. loop[2] .. " do", name)
  self:declare(name, loop[1])
  self:loop_body(depth)
  self.scope[#self.scope] = nil
  self:line "end"
end

function Writer:open_loop(depth)
  local turns = self:name()
  local form = pick {
    { "while N < 4 and $B do N = N + 1", "end" },
    { "while N < count do N = N + 2", "end" },
    { "repeat N = N + 1", "until N >= 3 or $B" },
    { "while true do N = N + 1 if N > 3 then break end", "end" },
  }
  self:line("local %s = 0 " .. form[1]:gsub("N", turns), turns)
  self:declare(turns, "S")
  self:loop_body(depth)
  self:line((form[2]:gsub("N", turns)))
end

Writer.simple_statements = {
  Writer.assignment, Writer.update, Writer.update, Writer.declaration, Writer.exchange, Writer.exit,
}
Writer.statements = {
  Writer.branch, Writer.branch, Writer.counted_loop, Writer.counted_loop, Writer.open_loop,
  table.unpack(Writer.simple_statements),
}

local function function_source(seed)
  math.randomseed(seed)
  local writer = setmetatable({ lines = {}, scope = {}, names = 0 }, Writer)
  writer:line("f[%d] = function(position, byte, word, wide, real)", seed)
  writer:line 'local scratch, p, q, r, s, t = gpu.private("i64", 4), 0, byte, 1, real, wide > 0'
  for name, kind in ("word I wide I big I real F ratio F"):gmatch "(%a+) (%u)" do
    writer:declare(name, kind)
  end
  for name, kind in ("p I q I r I s F t B"):gmatch "(%a+) (%u)" do
    writer:declare(name, kind, true)
  end
  writer:block(3)
  writer:block(2)
  writer:line "return p, q + (t and r or scratch[2]), s end"
  return table.concat(writer.lines, "\n")
end

--- A chunk that gives one kernel, which stores each function's results in a row of its own.
local function chunk_source(first_seed, count)
  local functions, calls = {}, {}
  for row = 1, count do
    local seed = first_seed + row - 1
    functions[row] = function_source(seed)
    calls[row] = ("x[%d][i], y[%d][i], z[%d][i] = f[%d](i, bytes[i], words[i], wides[i], reals[i])")
      :format(row, row, row, seed)
  end
  local head = "return function(x, y, z, bytes, words, wides, reals)\nlocal i = gpu.index()"
  return ("%s%s\n%s\n%s\nend")
    :format(PRELUDE, table.concat(functions, "\n"), head, table.concat(calls, "\n"))
end

local function inputs(threads)
  local special_reals = { 0.0, -0.0, 1 / 0, 0 / 0, 2.0 ^ 53, -2.0 ^ 63, 2.0 ^ 63, 3.0 }
  local special_wides = { 0, -1, 1, 3, (1 << 53) + 1, math.mininteger, math.maxinteger, 1 << 31 }
  return support.list(threads, function() return math.random(0, 255) end),
    support.list(threads, function() return math.random(-1 << 31, (1 << 31) - 1) end),
    support.list(threads,
      function(i) return special_wides[i] or math.random(0) // (1 << i % 41) end),
    support.list(threads, function(i) return special_reals[i % 20] or 20 * math.random() - 10 end)
end

local function is_same(got, want)
  return (got ~= got and want ~= want) or (got == want and 1 / got == 1 / want)
end

--- Runs the functions of `count` seeds as one kernel on the default device, and in plain Lua.
--- Raises at the first difference, showing the function.
function generator.check(first_seed, count, threads)
  local chunk = assert(load(chunk_source(first_seed, count), "=generated"))
  local list, grid = { 5, -3, 1 << 40, 0, 77 }, { { 1, 2, 3 }, { -4, 5, 600 } }
  local captured = { math.random(0, 6), math.random(2) == 1, math.random(0), math.random() }
  local bytes, words, wides, reals = inputs(threads)

  local position
  local plain_gpu = { index = function() return position end }
  function plain_gpu.private() return { 0, 0, 0, 0 } end

  local plain = chunk(plain_gpu, list, grid, table.unpack(captured))
  local want = support.list(3, function() return support.list(count, function() return {} end) end)
  for i = 1, threads do
    position = i
    plain(want[1], want[2], want[3], bytes, words, wides, reals)
  end

  local shape = { count, threads }
  local got = { gpu.zeros(shape, "i64"), gpu.zeros(shape, "i32"), gpu.zeros(shape, "f64") }
  local kernel = chunk(gpu, gpu.array(list), gpu.array(grid, "i16"), table.unpack(captured))
  gpu.kernel(kernel)(got[1], got[2], got[3], gpu.array(bytes, "u8"), gpu.array(words, "i32"),
    gpu.array(wides), gpu.array(reals))
  for result = 1, 3 do
    for row, values in ipairs(got[result]:totable()) do
      for i, value in ipairs(values) do
        local wanted = want[result][row][i]
        wanted = result == 2 and (wanted + (1 << 31)) % (1 << 32) - (1 << 31) or wanted
        if not is_same(value, wanted) then
          error(("thread %d gave %q, not %q, as result %d of\n%s"):format(
            i, value, wanted, result, function_source(first_seed + row - 1)))
        end
      end
    end
  end
end

return generator
