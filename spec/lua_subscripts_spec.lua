-- The compiler drops each check that it can prove. These random kernels index near the ends of an
-- array, and must fault exactly when plain Lua reads an element that is not there.
local gpu = require "gpu"
local support = require "spec.support"

-- The launch's shape, and the array's. The CPU compiles a large launch for its sizes.
local SIZES = { { 3, 4, 3, 4 }, { 5, 2, 4, 3 }, { 40, 55, 40, 55 }, { 40, 55, 41, 40 } }

local TERMS = { "x", "x", "y", "k", "k", "n", "w", "h", "#a", "#row", "0", "1", "2", "3" }
local VALUES = {
  "$T", "$T", "$T + 1", "$T - 1", "$T + 2", "$T + $T", "$T - $T", "$T - $T + 1", "2 * $T - 1",
  "$V // 2", "($V) % w + 1", "($V) % h", "($V) % n + 1", "($V) // n", "math.min($V, $T)",
  "math.max($V, 1)", "math.min(math.max($V, 1), $T)", "math.floor(($V) * 0.75) + 1",
  "math.ceil($T / 2)", "math.floor(($V) / w * h + 0.5)", "($C and $T or $T)", "math.abs($V)",
  "(($V) & 3) + 1",
}
local CONDITIONS = {
  "$V <= $T", "$V < $T", "$V >= 1", "$V > 1", "$T ~= $T", "$T == $T", "($C and $C)", "($C or $C)",
  "not ($C)",
}
local GUARDS = {
  "u >= 1 and u <= w and v >= 1 and v <= h", "u >= 1 and u <= $T and v >= 1 and v <= $T",
  "u > 1 and u < w and v > 0 and v <= h", "u >= 0 and u <= w and v >= 1 and v <= h",
  "not (u < 1 or u > w + 1 or v < 1 or v > h)", "u >= 1 and v >= 1 and $C", "$C", "true",
}
local LOOPS = {
  "for k = 1, math.min($T, 4) do", "for k = -1, 1 do", "for k = $T % 5, 1, -1 do",
  "for k = w - 2, w do", "for k = y, $T % 7 - 1 do", "local k = 0 while k < n do k = k + 2",
  "do local k = x",
}
local READS = {
  "a[v][u]", "a[v][u]", "a[v][u - 1]", "a[v + 1][u]", "row[u]", "a[y][u]", "a[v][x]",
  "flat[(v - 1) * w + u]",
}
local PARTS = { T = TERMS, V = VALUES, C = CONDITIONS, G = GUARDS, L = LOOPS, R = READS }
local PLAIN = { V = "$T", C = "$T <= $T" }

local function fill(template, depth)
  return (template:gsub("%$(%u)", function(part)
    local choices = PARTS[part]
    return fill(depth <= 0 and PLAIN[part] or choices[math.random(#choices)], depth - 1)
  end))
end

local function random_source()
  return fill([[return function(out, a, flat, n)
    local y, x = gpu.index()
    local h, w, row, sum, k = #a, #a[1], a[1], 0, 2
    $L
      local u, v = $V, $V
      if $G then sum = sum + $R end
    end
    out[y][x] = sum
  end]], 2)
end

--- Gives what the function leaves in `out`, or false if it reads outside an array.
local function in_plain_lua(source, height, width, ...)
  local y, x
  local globals = { math = math, gpu = { index = function() return y, x end } }
  local body, out = load(source, "=plain", "t", globals)(), {}
  for row = 1, height do
    out[row] = {}
    for column = 1, width do
      y, x = row, column
      if not pcall(body, out, ...) then
        return false
      end
    end
  end
  return out
end

local function check(seed)
  math.randomseed(seed)
  local source = random_source()
  local kernel, faults = gpu.kernel(source), 0
  for _, size in ipairs(SIZES) do
    local height, width, rows, columns = table.unpack(size)
    local flat, n = gpu.range(1, rows * columns, "i32"), ({ 1, 3, 40, -2 })[math.random(4)]
    local a, out = flat:reshape { rows, columns }, gpu.zeros({ height, width }, "i64")
    local want = in_plain_lua(source, height, width, a:totable(), flat:totable(), n)
    local ran, got = pcall(function()
      kernel:launch({ shape = out.shape }, out, a, flat, n)
      return out:tobytes()
    end)
    assert(ran and want and got == gpu.array(want):tobytes()
      or not ran and not want and got:find "out of bounds",
      ("seed %d, n = %d, sizes %s: %s\n%s"):format(seed, n, table.concat(size, " "),
        ran and "the result is wrong" or got, source))
    faults = faults + (ran and 0 or 1)
  end
  return faults / #SIZES
end

describe("Random subscripts", function()
  local first, count = (os.getenv "LUA_SEEDS" or ""):match "(%d+):(%d+)"

  support.each_device(function(_, native)
    it("fault just where plain Lua reads outside", function()
      local start, share = tonumber(first) or 1, 0
      local total = tonumber(count) or native == "never" and 400 or 6
      for seed = start, start + total - 1 do
        share = share + check(seed) / total
      end
      assert(share > 0.1 and share < 0.9, "too few kernels fault, or too few do not")
    end)
  end)
end)
