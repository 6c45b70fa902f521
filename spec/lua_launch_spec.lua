local gpu = require "gpu"
local support = require "spec.support"

local DOUBLER = "function(x) local i = gpu.index() x[i] = 2 * x[i] end"

local function doubles(kernel)
  local x = gpu.range(1, 3)
  kernel(x)
  assert.same({ 2, 4, 6 }, x:totable())
end

describe("A Lua kernel's launch", function()
  support.each_device(function()
    it("finds its shape in any view", function()
      local copy = gpu.kernel(function(target, source)
        local row, column = gpu.index()
        target[row][column] = source[row][column]
      end)
      local whole = gpu.range(1, 7 * 300):reshape { 7, 300 }
      for _, view in ipairs {
        whole, whole:transpose(), whole:slice({ -1, 1, -2 }, { 5, 290, 7 }),
        whole:slice({ 2, 3 }, { 10, 20 }), whole:slice({ 2, 2 }, { 3, 3 }), whole:slice { 2, 1 },
      } do
        local target = gpu.zeros({ view.shape[2], view.shape[1] }, "i64"):transpose()
        copy(target, view)
        assert.same(view:totable(), target:totable())
      end
    end)

    it("has one result of gpu.index() for each of many axes", function()
      local d = gpu.zeros({ 3, 2, 5, 4, 7 }, "i32")
      local number = gpu.kernel(function()
        local p, r, s, u, v = gpu.index()
        d[p][r][s][u][v] = ((((p - 1) * 2 + r - 1) * 5 + s - 1) * 4 + u - 1) * 7 + v
      end)
      number()
      assert.equal(gpu.range(1, d.size, "i32"):tobytes(), d:tobytes())
      d = gpu.zeros({ 3, 3, 5, 4, 7 }, "i32"):slice({}, { 2, 3 })
      number()
      assert.equal(gpu.range(1, d.size, "i32"):tobytes(), d:tobytes())
    end)

    it("passes a device's limits on the grid", function()
      local tall = gpu.zeros({ 70000, 1, 1 }, "i32")
      gpu.kernel(function()
        local i, j, k = gpu.index()
        tall[i][j][k] = i
      end)()
      assert.equal(gpu.range(1, 70000, "i32"):tobytes(), tall:tobytes())
    end)

    it("counts only arrays that are subscripted by exactly the index", function()
      local out, pairs_of = gpu.zeros(5, "i64"), gpu.zeros({ 5, 2 }, "i64")
      gpu.kernel(function(data)
        local i = gpu.index()
        out[i] = data[i % #data + 1]
        pairs_of[i][1] = i
      end)(gpu.array { 10, 20 })
      assert.same({ 20, 10, 20, 10, 20 }, out:totable())
      assert.same({ 1, 2, 3, 4, 5 }, pairs_of:slice({}, 1):totable())
    end)

    it("reads captured values anew, and compiles nothing for a changed number", function()
      local out, scale, settings = gpu.zeros(1), 0.5, { offset = 1 }
      local kernel = gpu.kernel(function(extra)
        local i = gpu.index()
        out[i] = out[i] + scale * settings.offset + extra.amount
      end)
      local want = 0
      kernel { amount = 0.0 }
      local compilations = kernel.compilations
      out = gpu.zeros(1)
      for step = 1, 300 do
        scale, settings = step / 4, { offset = step << step % 40 }
        kernel { amount = step / 8 }
        want = want + scale * settings.offset + step / 8
      end
      assert.same({ want, compilations }, { out[1], kernel.compilations })
    end)

    it("stays right when an integer that indexes outgrows 32 bits", function()
      local out, data = gpu.zeros(2, "i64"), gpu.array { 5, 6, 7 }
      local kernel = gpu.kernel(function(shift)
        local i = gpu.index()
        out[i] = data[(i + shift) % 3 + 1] + shift
      end)
      for _, shift in ipairs { 1, 1 << 29, (1 << 31) - 1, -(1 << 40), 2 } do
        kernel(shift)
        assert.same({ 5 + (1 + shift) % 3 + shift, 5 + (2 + shift) % 3 + shift }, out:totable())
      end
    end)
  end)

  describe("on the CPU", function()
    local previous = gpu.device()
    before_each(function() gpu.use "cpu" end)
    teardown(function() gpu.use(previous) end)

    it("compiles again for another function or type, and keeps what it compiled", function()
      local out, helper, value = gpu.zeros(1), function(x) return x // 2 end, 5
      local kernel = gpu.kernel(function() out[gpu.index()] = helper(value) end)
      local function launch()
        kernel()
        return { out[1], kernel.compilations }
      end
      local base = launch()[2]
      value = 7.5
      assert.same({ 3, base + 1 }, launch())
      helper = math.sqrt
      assert.same({ math.sqrt(7.5), base + 2 }, launch())
      helper = function(x) return -x end
      assert.same({ -7.5, base + 3 }, launch())
      helper = math.sqrt
      assert.same({ math.sqrt(7.5), base + 3 }, launch())
    end)

    it("compiles nothing for a new closure of the same function", function()
      local out, compilations = gpu.zeros(1, "i64"), {}
      for round = 1, 3 do
        local function helper() return round end
        local kernel = gpu.kernel(function() out[gpu.index()] = helper() end)
        kernel()
        compilations[round] = kernel.compilations
        assert.equal(round, out[1])
        collectgarbage()
      end
      assert.same({ 1, 1, 1 }, compilations)
    end)

    it("follows a captured number that sizes an array", function()
      local out, size = gpu.zeros(1, "i64"), 0
      local kernel = gpu.kernel(function() out[gpu.index()] = #gpu.private("f32", size + 1) end)
      for _, each in ipairs { 3, 40, 3 } do
        size = each
        kernel()
        assert.equal(each + 1, out[1])
      end
    end)

    it("reads globals, booleans and strings at each launch", function()
      local globals = { gpu = gpu, mode = "add", is_on = true, amount = 2 }
      local kernel = gpu.kernel(load([[
        local x = ...
        local i = gpu.index()
        if is_on then x[i] = mode == "add" and x[i] + amount or x[i] * amount end
      ]], "=chunk", "t", globals))
      local x = gpu.ones(1, "i64")
      kernel(x)
      globals.mode, globals.amount = "multiply", 5
      kernel(x)
      globals.is_on = false
      kernel(x)
      assert.equal(15, x[1])
    end)

    it("takes a function that is loaded, stripped or in a coroutine", function()
      local globals = { gpu = gpu }
      local loaded = load("return " .. DOUBLER, "=loaded", "t", globals)()
      doubles(gpu.kernel(loaded))
      doubles(gpu.kernel(load(string.dump(loaded, true), "=stripped", "b", globals)))
      coroutine.wrap(function() doubles(gpu.kernel(loaded)) end)()
    end)

    it("takes a string, which sees gpu, math and its defines", function()
      for _, source in ipairs {
        DOUBLER,
        "\239\187\191-- doubles\r\n" .. DOUBLER:gsub(" x%[i%] =", "\r\n%0") .. "\r\n",
        "return " .. DOUBLER,
        DOUBLER:gsub("function", "function double"),
        "local function two() return math.abs(-FACTOR) end return " .. DOUBLER:gsub("2", "two()"),
      } do
        doubles(gpu.kernel(source, { defines = { FACTOR = 2 } }))
      end
    end)

    it("takes a function that is typed at the prompt", function()
      local folder <close> = support.temporary_folder {
        typed = 'gpu = require "gpu"\nk = gpu.kernel(function(x)\nlocal i = gpu.index()\n'
          .. "x[i] = i * factor\nend)\nfactor = 7\nx = gpu.zeros(3, 'i32')\nk(x)\nx\n",
      }
      local output = support.run(("LUA_GPU_DEVICE=cpu LUA_CPATH_5_4=%s %s -i < %s"):format(
        support.quote(package.cpath), os.getenv "LUA" or "lua5.4",
        support.quote(folder.path .. "/typed")))
      assert.matches("{ 7, 14, 21}", output, 1, true)
    end)

    it("takes a long function, with many constants and lines", function()
      local lines, want = { "function(out) local sum = 0" }, 0
      for k = 1, 600 do
        lines[#lines + 1] = ("sum = sum + %d.5 * out[1]%s"):format(k, ("\n"):rep(k % 3 * 100))
        want = want + k + 0.5
      end
      local source = table.concat(lines, "\n") .. "\nout[gpu.index()] = sum\nout[2] = 0 end"
      local out = gpu.ones(1)
      local _, last_line = source:gsub("\n", "")
      support.raises(function() gpu.kernel(source)(out) end, (":%d:"):format(last_line + 1))
      assert.equal(want, out[1])
    end)

    it("runs the shape that it is given, or asks for one", function()
      local kernel = gpu.kernel(function(a, b)
        local i = gpu.index()
        a[i] = b[i]
      end)
      local a, b = gpu.zeros(4, "i64"), gpu.range(1, 3)
      support.raises(function() kernel(a, b) end, "'a' has shape", "'b' has shape", "give a shape")
      kernel:launch({ shape = 2 }, a, b)
      assert.same({ 1, 2, 0, 0 }, a:totable())
      support.raises(function() kernel:launch({ shape = { 2, 2 } }, a, b) end,
        "one result for each axis")
      support.raises(function() gpu.kernel "function(a) a[gpu.index() + 1] = 0 end" (a) end,
        "no array is subscripted by exactly", "give a shape")
      support.raises(function() gpu.kernel "function(a) a[1] = 0 end" (a) end, "give a shape")
    end)

    it("checks its arguments", function()
      local kernel = gpu.kernel(DOUBLER)
      support.raises(kernel, "takes 1 argument (x), but got 0", "'x' is missing")
      support.raises(function() kernel(gpu.ones(1), 2) end, "but got 2")
      support.raises(function() kernel { 1, 2 } end, "'x'", "gpu.array")
      local freed = gpu.ones(1)
      freed:free()
      support.raises(function() kernel(freed) end, "'x' was freed")
      doubles(kernel)
    end)

    it("prints source that has the function's names", function()
      local kernel = gpu.kernel(function(heights, limit)
        local total = 0
        for step = 1, limit do
          total = total + heights[step]
        end
        heights[gpu.index()] = total
      end, { name = "accumulate" })
      for _, target in ipairs { "cuda", "opencl" } do
        local source = kernel:source(target, gpu.ones(4), 3)
        for _, name in ipairs { "accumulate", "heights", "limit", "total", "step" } do
          assert.matches(name, source, 1, true)
        end
      end
    end)
  end)
end)
