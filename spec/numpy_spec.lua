-- Random programs against NumPy. NUMPY_SEED and NUMPY_PROGRAMS choose others, and more.
local gpu = require "gpu"
local support = require "spec.support"

local python = support.find_numpy()

local function run_python(...)
  local words = { python }
  for _, word in ipairs { ... } do
    table.insert(words, support.quote(word))
  end
  assert.same({ "", 0 }, { support.run(table.concat(words, " ")) })
end

local function elements(array)
  return array:clone():reshape(-1):totable()
end

local function difference(expected, actual, tolerance)
  if type(actual) == "userdata" then
    local wanted = expected.dtype .. " " .. table.concat(expected.shape, "x")
    local given = actual.dtype .. " " .. table.concat(actual.shape, "x")
    if wanted ~= given then
      return ("expected %s, got %s"):format(wanted, given)
    end
  elseif expected.ndim > 0 then
    return "expected an array"
  end
  local given = type(actual) == "userdata" and elements(actual) or { actual }
  for i, x in ipairs(elements(expected)) do
    local y = given[i]
    if math.type(x) ~= math.type(y) or not (x == y or (x ~= x and y ~= y)
        or (tolerance > 0 and math.abs(x - y) <= tolerance)) then
      return ("element %d is %s, not %s"):format(i, y, x)
    end
  end
end

describe("NumPy", function()
  if not python then
    pending "cannot run: no Python has NumPy"
    return
  end

  local seed = tonumber(os.getenv "NUMPY_SEED") or 1
  support.each_device(function(_, native)
    it("agrees on random programs", function()
      local folder <close> = support.temporary_folder()
      seed = seed + 1
      run_python("spec/numpy_programs.py", folder.path, seed,
        os.getenv "NUMPY_PROGRAMS" or native == "never" and 500 or 12)
      local names = { gpu = gpu }
      function names.load(number)
        return (assert(gpu.load(("%s/%d.npy"):format(folder.path, number))))
      end

      local function evaluate(text)
        return assert(load("return " .. text, text, "t", names))()
      end
      for _, program in ipairs(dofile(folder.path .. "/programs.lua")) do
        local text, expected, tolerance = table.unpack(program)
        local _, problem = pcall(function()
          return difference(evaluate(expected):to "cpu", evaluate(text), tolerance)
        end)
        assert.is_nil(problem, ("with seed %d, %s"):format(seed, text))
      end
    end)
  end)

  it("agrees on the math functions", function()
    local names = {
      "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh",
      "atanh", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt", "round",
    }
    local folder <close> = support.temporary_folder()
    for _, dtype in ipairs { "f32", "f64" } do
      local x = gpu.concat(gpu.linspace(-5, 5, 101, { device = "cpu" }), { 0 / 0, 1 / 0, -1 / 0 })
      assert(x:astype(dtype):save(folder.path .. "/x.npy"))
      for _, name in ipairs(names) do
        assert(gpu[name](x:astype(dtype)):save(("%s/%s.npy"):format(folder.path, name)))
      end
      run_python("-W", "ignore", "-c", [[if True:
        import re, sys, numpy as np
        x = np.load(sys.argv[1] + "/x.npy")
        for name in sys.argv[2:]:
          ours = np.load(f"{sys.argv[1]}/{name}.npy")
          assert ours.dtype == x.dtype
          np.testing.assert_allclose(ours, getattr(np, re.sub("^a", "arc", name))(x), err_msg=name,
                                     rtol=8 * np.finfo(x.dtype).eps)]], folder.path,
        table.unpack(names))
    end
  end)

  it("writes the same files, and its float16 is read", function()
    local folder <close> = support.temporary_folder()
    local dtypes = { "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64" }
    for _, dtype in ipairs(dtypes) do
      local a = gpu.range(0, 5, { device = "cpu" }):astype(dtype):reshape { 2, 3 }
      for i, view in ipairs { a:transpose(), a[1], a:slice(2, 2), a:slice { 1, 0 } } do
        assert.is_true(view:save(("%s/%s_%d.npy"):format(folder.path, dtype, i)))
      end
    end
    run_python("-c", [[if True:
      import sys, numpy as np
      for name, code in zip(sys.argv[2:], "? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split()):
        a = np.arange(6).astype(code).reshape(2, 3)
        for i, view in enumerate([a.T, a[0], a[1, 1], a[:0] ], 1):
          ours = np.load(f"{sys.argv[1]}/{name}_{i}.npy")
          assert ours.dtype == a.dtype and ours.shape == view.shape and (ours == view).all()
      halves = np.arange(65536, dtype="u2").view("f2")
      halves = halves[~np.isnan(halves)]
      np.save(sys.argv[1] + "/halves", halves.astype(">f2"))
      np.save(sys.argv[1] + "/singles", halves.astype("f4"))]], folder.path, table.unpack(dtypes))
    assert.is_true(gpu.load(folder.path .. "/singles.npy"):tobytes()
      == gpu.load(folder.path .. "/halves.npy"):tobytes())
  end)
end)
