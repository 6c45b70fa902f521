-- What the specs of the C front end share.
local assert = require "luassert"
local gpu = require "gpu"
local support = require "spec.support"

local c_support = {}

--- The words that differ between the dialects, as macros, for sources that serve both.
c_support.headers = {
  cuda = [[
    #define KERNEL __global__
    #define DEVICE __device__
    #define GLOBAL
    #define CONSTANT __constant__
  ]],
  opencl = [[
    #define KERNEL __kernel
    #define DEVICE
    #define GLOBAL __global
    #define CONSTANT __constant
  ]],
}

--- Builds `source` with the system's C compiler, and returns what it prints.
function c_support.run_with_cc(source)
  local folder <close> = support.temporary_folder { ["main.c"] = source }
  local output, status = support.run(
    ("cd %s && cc -w -std=gnu11 -O0 -fwrapv -fsigned-char -ffp-contract=off %s"):format(
      support.quote(folder.path),
      "-fno-strict-aliasing main.c -lm && ./a.out"
    )
  )
  assert(status == 0, output)
  return output
end

local function is_same(expected, actual, tolerance)
  if expected ~= expected then
    return actual ~= actual
  end
  return expected == actual or math.abs(actual / expected - 1) <= tolerance
end

--- Evaluates each case, `{ expression, expected }`, in one thread, and compares them as doubles.
--- `options` may hold `declarations`, `statements` and a relative `tolerance`. The variable
--- `zero` is 0, though the compiler cannot know it, and `I(x)` and `F(x)` hide a value with it.
function c_support.check_values(language, cases, options)
  options = options or {}
  local lines = {}
  for i, case in ipairs(cases) do
    lines[i] = ("results[%d] = (%s);"):format(i - 1, case[1])
  end
  local source = table.concat({
    c_support.headers[language],
    "#define I(x) ((x) + zero)\n#define F(x) ((x) * (float)(zero + 1))",
    options.declarations or "",
    "KERNEL void check(GLOBAL double *results, int zero) {",
    options.statements or "",
    table.concat(lines, "\n"),
    "}",
  }, "\n")
  local results = gpu.zeros(#cases, "f64")
  gpu.kernel(source, { language = language }):launch({ grid = 1, block = 1 }, results, 0)

  local wrong = {}
  for i, actual in ipairs(results:totable()) do
    if not is_same(cases[i][2], actual, options.tolerance or 0) then
      wrong[#wrong + 1] = ("%s is %.17g, not %.17g"):format(cases[i][1], actual, cases[i][2])
    end
  end
  assert(#wrong == 0, table.concat(wrong, "\n"))
end

--- The same for CUDA C++, in which `D` is short for __device__.
function c_support.check_cxx(declarations, statements, cases)
  c_support.check_values("cuda", cases,
    { declarations = "#define D __device__\n" .. declarations, statements = statements })
end

--- `value`, rounded to single precision.
function c_support.single(value)
  return (("f"):unpack(("f"):pack(value)))
end

return c_support
