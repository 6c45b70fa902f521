-- Pictures, help and the prompt.
local gpu = require "gpu"
local host = require "embedder"
local support = require "spec.support"

describe("gpu.plot", function()
  it("draws a line between labelled axes", function()
    local text = gpu.plot({ 100, 200 }, { { 0, 10 }, { 10, 0 / 0 } },
      { text = true, width = 20, height = 4, labels = { "rise", "stub" }, xlabel = "time" })
    assert.matches("^10 ┤o +%*+\n.*\n 0 ┤%*+\n +└.*\n +100 +200\n +time\n%* rise +o stub$",
      text)
  end)

  it("draws a sweep's rows, with a line for each value of the other parameter", function()
    local rows = gpu.sweep { params = { kind = { "a", "b" }, n = { 100, 1, 10 } }, run = function(p)
      return { t = p.n * #p.kind }
    end }
    assert.matches("^ *t\n.* 1 +10 +100\n +n\n%* kind = a +o kind = b$",
      gpu.plot(rows, { text = true, logx = true }))
    assert.matches(" a +b\n +kind\n", gpu.plot(rows, { text = true, x = "kind" }))
    support.raises(function() gpu.plot(rows, { y = "tt" }) end, "did you mean 't'")
  end)

  it("draws the mean of the rows that share a line and an x, for each result", function()
    local rows = gpu.sweep { params = { n = { 1, 2, 3 }, seed = { 0, 2 } },
      run = function(p) return { t = p.n ^ p.seed, odd = p.n % 2 == 1, name = "x" } end }
    local labels = { "t", "odd" }
    assert.equal(
      gpu.plot({ { 1, 2.5, 5 }, { 1, 0, 1 } }, { text = true, labels = labels, xlabel = "n" }),
      gpu.plot(rows, { text = true, labels = labels, x = "n", y = labels, by = {} }))
    support.raises(function() gpu.plot(rows) end, "several results", "name, odd, t")
    support.raises(function() gpu.plot(rows, { y = "name" }) end, "must be numbers")
    support.raises(function() gpu.plot(rows, { y = "T" }) end, "did you mean 't'")
  end)

  it("labels even a small picture with round numbers", function()
    local text = gpu.plot({ 1, 2, 3 }, { text = true, width = 20, height = 4 })
    assert.matches("^3 ┤.*\n1 ┤.*\n +1 +2 +3$", text)
  end)

  it("copes with any numbers, and names other mistakes", function()
    for _, values in ipairs {
      {}, { 5 }, { 0, 0 }, { 0 / 0, math.huge }, { -1.7e308, 1.7e308 }, { 5e-324, 1e-323 },
      { 1, 1 + 2e-16 }, { 1, 1 + 1e-14 }, { math.mininteger, math.maxinteger },
      { 1.7e308, 1.7e308 },
    } do
      for _, is_log in ipairs { false, true } do
        assert.matches("└", gpu.plot(values, values, { text = true, logx = is_log, logy = is_log }))
      end
    end
    support.raises(function() gpu.plot({ 1, 2 }, { 1 }) end, "x has 2 values, and y has 1")
    support.raises(function() gpu.plot { 1, "2" } end, "prompt_spec", "must be a number")
    support.raises(function() gpu.plot({ 1 }, { file = "p.svg" }) end, "PNG")
    support.raises(function() gpu.plot({ 1 }, { file = "/no/such/p.png" }) end, "No such file")
    support.raises(function() gpu.imshow(gpu.zeros(3)) end, "two axes", "{3}")
  end)
end)

describe("gpu.imshow", function()
  support.each_backend(function()
    it("puts an array's first row at the top", function()
      local text = gpu.imshow(gpu.array { { 0, 9 }, { 0 / 0, 5 } },
        { text = true, width = 4, height = 4 })
      assert.matches("^[^\n]*  @@\n[^\n]*  @@\n[^\n]*%?%?%+%+\n[^\n]*%?%?%+%+\n", text)
    end)
  end)

  it("labels an array's axes with whole positions", function()
    for side = 1, 30 do
      local text = gpu.imshow(gpu.zeros({ side, side }, { device = "cpu" }),
        { text = true, height = 4 })
      assert.not_matches("%d%.%d", text:match "^(.*)\n")
    end
  end)

  it("puts a sweep's greatest y at the top", function()
    local rows = gpu.sweep { params = { a = { 2, 1 }, b = { 3, 4 } }, run = function(p)
      return { hit = p.a == 2 and p.b == 4 }
    end }
    assert.matches("  @@\n[^@]*  @@\n[^@]*└",
      gpu.imshow(rows, { text = true, width = 4, height = 4 }))
  end)

  it("puts random samples in bins", function()
    local unit = { min = 0, max = 1 }
    local rows = gpu.sweep { samples = 16, params = { a = unit, b = unit }, run = function(p)
      return p.b
    end }
    local bs = rows:column "b"
    table.sort(bs)
    for _, row in ipairs(rows) do row.result = row.b > bs[8] end
    assert.matches("  @@\n[^\n]*  @@\n[^\n]*  @@\n[^\n]*  @@\n",
      gpu.imshow(rows, { text = true, width = 4, height = 4 }))
  end)

  it("writes a PNG file that another decoder reads", function()
    local python = support.find_numpy()
    if not python then return pending "Python, which reads the picture, is not installed" end
    local folder <close> = support.temporary_folder { ["read.py"] = [[
import struct, sys, zlib
data = open(sys.argv[1], "rb").read()
width, height = struct.unpack(">II", data[16:24])
raw, above, rows = zlib.decompress(data[41:-16]), bytes(3 * width + 3), []
for y in range(height // 2):
    kind, *line = raw[y * (3 * width + 1):(y + 1) * (3 * width + 1)]
    line = [0, 0, 0] + line
    for i in range(3, len(line)):
        a, b, c = line[i - 3], above[i], above[i - 3]
        paeth = min((a, b, c), key=lambda v: abs(a + b - c - v))
        line[i] = (line[i] + (0, a, b, (a + b) // 2, paeth)[kind]) % 256
    above = line
print(width, height, *(bytes(above[3 * x:3 * x + 3]).hex() for x in (80, 180)))]] }
    local path = folder.path .. "/p.png"
    assert.equal(path, gpu.imshow({ { 0, 1 } }, { file = path, width = 320, height = 200 }))
    assert.same({ "320 200 280a50 faeb32\n", 0 },
      { support.run(("%s %s/read.py %s"):format(python, folder.path, path)) })
    gpu.plot({ 1, 2 }, { file = path, title = ("\xFF\n"):rep(5000), width = 200, height = 200 })
  end)
end)

describe("gpu.help", function()
  it("explains every function and method", function()
    local owners = { gpu = gpu }
    for name, object in pairs { array = gpu.zeros(1), device = gpu.device(), stream = gpu.stream(),
      kernel = gpu.kernel(function() end) } do
      owners[name] = select(2, debug.getupvalue(getmetatable(object).__index, 2))
    end
    for owner, members in pairs(owners) do
      for name, member in pairs(members) do
        local text = gpu.help(owner .. (owner == "gpu" and "." or ":") .. name)
        assert.matches(name .. (type(member) == "function" and "%(.*\n  %S" or ":"), text)
      end
    end
  end)

  it("takes names, functions and objects, and spells out options", function()
    assert.equal(gpu.help "sweep", gpu.help(gpu.sweep))
    assert.matches("batch%?: integer", gpu.help "sweep")
    assert.matches("^gpu.sweep%(options%)\n +batch: integer", gpu.help "batch")
    assert.matches(" reshape ", gpu.help(gpu.zeros(1)))
    assert.matches(" linspace ", gpu.help())
    support.raises(function() gpu.help "swep" end, "did you mean 'sweep'")
  end)
end)

describe("A misspelt name", function()
  it("suggests the right one, while a name that is like none is nil", function()
    local x = gpu.zeros(1)
    support.raises(function() gpu.zeroes(1) end, "prompt_spec", "did you mean 'zeros'")
    support.raises(function() x:totabel() end, "did you mean 'totable'")
    support.raises(function() gpu.kernel(function(a) a[gpu.indx()] = 1 end)(x) end, "'index'")
    assert.same({}, { gpu.fourier, x.colour, gpu[1], x[true] })
  end)

  it("from NumPy, CuPy or Numba says what to write", function()
    local x, kernel = gpu.zeros(1), gpu.kernel(function(a) a[gpu.grid(1)] = 1 end)
    support.raises(function() gpu.zeros(1, gpu.float32) end, "a dtype is a string")
    support.raises(function() x:copy() end, "a:clone()")
    support.raises(function() kernel[{ 1, 1 }](x) end, "kernel:launch")
    support.raises(function() kernel(x) end, "gpu.index()")
    support.raises(function() gpu.help "asarray" end, "gpu.array(")
  end)
end)

describe("The prompt", function()
  local function typed(lines)
    return (support.run(("printf %s | LUA_GPU_DEVICE=cpu %s -i lua/repl.lua"):format(
      support.quote(lines), os.getenv "LUA" or "lua5.4")))
  end

  it("has gpu loaded, and prints tables", function()
    assert.matches("Try gpu.help.*{2, 3}\n.*array%({1, 2}, i64",
      typed [[gpu.zeros{2, 3}.shape\ngpu.range(1, 2)\n]])
  end)

  it("lets a kernel print", function()
    assert.matches("at\t1\t0.5\n",
      typed [[gpu.kernel(function(x) print("at", gpu.index(), x) end):launch({shape = 1}, .5)\n]])
  end)
end)

describe("A host", function()
  it("that has a print of its own still lets a kernel print", function()
    assert.same({ "7\n", 0 }, { support.run_lua([[
      print = io.flush
      require "gpu".kernel(function() print(7) end):launch { shape = 1 }]],
      { LUA_GPU_DEVICE = "cpu" }) })
  end)

  it("that forbids files and leaves out io and os can still measure, sweep and draw", function()
    local folder <close> = support.temporary_folder()
    host.in_new_state(("local path = %q\n"):format(folder.path .. "/a.png") .. [[
      local host = ...
      host.limit { no_files = true, no_compiler = true, timeout = 0.05, memory = 1e6 }
      local gpu = require "gpu"
      io, os, debug, package, require, utf8 = nil
      gpu.use "cpu"
      local function refused(text, ...)
        local _, message = pcall(...)
        assert(tostring(message):find(text), message)
      end
      local function run(p) return p.a end
      refused("no_files", gpu.sweep, { params = { a = 1 }, run = run, output = path })
      refused("no_files", gpu.profile, run, { trace = path })
      refused("no_files", gpu.plot, { 1 }, { file = path })
      refused("no_files", gpu.imshow, { { 1 } }, { file = path })
      refused("timed out", gpu.tune,
        { kernel = "function() while true do end end", args = {}, shape = 1 })
      local rows = gpu.sweep { params = { a = { 1, 2 }, b = { 1, 2 } }, run = run }
      assert(tostring(rows) and gpu.plot(rows, { text = true }) and
        gpu.imshow(rows, { text = true }))
      local x = gpu.ones(1)
      assert(gpu.bench(function() return x + 1 end, { runs = 1 }).median > 0 and gpu.help "tune")
      assert(tostring(gpu.profile(function() for _ = 1,
        1e4 do x:assign(1) end end)):find "not counted")]])
    assert.equal("", (support.run("ls -A " .. support.quote(folder.path))))
  end)
end)
