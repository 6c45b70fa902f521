-- Stopping runaway kernels. How soon they stop is measured by bench/embedding.lua.
local gpu = require "gpu"
local support = require "spec.support"
local raises = support.raises

local function c_kernel(body)
  return ("__global__ void k(int *a) { unsigned x = threadIdx.x * 2 + 1; %s }"):format(body)
end

local BLOCKS = { grid = 64, block = 64 }

local RUNAWAYS = {
  ["an empty loop"] = { c_kernel "for (;;) {}", { shape = 1 } },
  ["a loop that differs between threads"] = { c_kernel "while (x) x += 2; *a = x;", BLOCKS },
  ["a loop that gathers"] = {
    c_kernel "while (threadIdx.x == 3 && x) x += 2 + a[x % 4]; if (!x) a[5] = 1;", BLOCKS },
  ["short loops within each other"] = {
    c_kernel(("for (int i = 0; i < a[0] + 99; i++) "):rep(8) .. "x = x * x + 1; a[1] = x;"),
    BLOCKS },
  ["a loop around a barrier"] = { c_kernel "while (!a[0]) __syncthreads();", BLOCKS },
  ["a goto"] = { c_kernel "again: x += 2; if (x) goto again; *a = x;", BLOCKS },
  ["a lock that is never released"] = { c_kernel "while (atomicCAS(a, 0, 1)) {}", BLOCKS },
  ["a vast grid"] = { c_kernel "if (a[0]) a[1] = x;", { grid = { 2 ^ 30, 2 ^ 20 }, block = 64 } },
  ["a loop in Lua"] = { "function(a) while a[1] == 0 do end end", { shape = 1000 } },
}

local function with_timeout(config, timeout)
  local copy = { timeout = timeout }
  for name, value in pairs(config) do copy[name] = value end
  return copy
end

local PRELUDE = [[
  local gpu = require "gpu"
  gpu.use "cpu"
  local a = gpu.zeros(8, "i32")
  local spin = gpu.kernel(function(out, last)
    local x = 0
    while x ~= last do x = x + 1 end
    out[1] = x
  end)
  spin:launch({ shape = 1 }, a, 1)
  local function interrupt_soon()
    os.execute(("(sleep 0.3; kill -INT %d) &"):format(io.open "/proc/self/stat":read "n"))
  end
  local function report(_, message) print((tostring(message):match "[^ ]*$")) end
]]

describe("A runaway kernel", function()
  support.each_tier(function(_, native)
    for name, runaway in pairs(RUNAWAYS) do
      it("stops at its timeout in " .. name, function()
        local kernel, a = gpu.kernel(runaway[1]), gpu.zeros(8, "i32")
        raises(function() kernel:launch(with_timeout(runaway[2], 0.02), a) end,
          "timed out", "timeout of 0.02 s")
        assert.equal(0, a[8])
      end)
    end

    it("stops at the setting, unless the launch gives its own", function()
      local kernel = gpu.kernel "function(a, last) for i = 1, last do a[1] = a[1] ~ i end end"
      local a = gpu.zeros(1, "i64")
      support.with_settings({ timeout = 1e-4 }, function()
        raises(function() kernel:launch({ shape = 1 }, a, math.maxinteger) end, "timed out")
        a[1] = 0
        kernel:launch({ shape = 1, timeout = math.huge }, a, 4000000)
        assert.equal(4000000, a[1])
      end)
    end)

    it("takes the work behind it on a stream with it", function()
      local stream, a = gpu.stream(), gpu.zeros(8, "i32")
      local spin, count = gpu.kernel(c_kernel "for (;;) {}"), gpu.kernel(c_kernel "a[7]++;")
      spin:launch({ shape = 1, stream = stream, timeout = 0.5 }, a)
      count:launch({ shape = 1, stream = stream }, a)
      raises(function() return a[8] end, "timed out", "the work queued behind it was dropped")
      count:launch({ shape = 1, stream = stream }, a)
      assert.equal(1, a[8])
    end)

    for name, action in pairs {
      ["a launch"] = "report(pcall(spin.launch, spin, { shape = 5000 }, a, -1))",
      ["a coroutine"] = "report(pcall(coroutine.wrap(spin.launch), spin, { shape = 1 }, a, -1))",
      ["a wait for streams"] = [[
        for _ = 1, 3 do spin:launch({ shape = 1, stream = gpu.stream() }, a, -1) end
        report(pcall(gpu.synchronize))]],
    } do
      it("stops at Ctrl-C in " .. name .. ", with one error", function()
        if support.sanitizer == "thread" and native == "always" then
          return pending "ThreadSanitizer holds a signal back until its thread calls a library"
        end
        assert.same({ "interrupted!\n7\n", 0 }, { support.run_lua(PRELUDE .. "interrupt_soon()\n"
          .. action .. "\ngpu.synchronize() spin:launch({ shape = 1 }, a, 7) print(a[1])") })
      end)
    end

    it("is not stopped by a debugger's hook", function()
      assert.same({ "s\n", 0 }, { support.run_lua(PRELUDE .. [[
        debug.sethook(function() end, "crl", 1)
        report(pcall(spin.launch, spin, { shape = 1, timeout = 0.05 }, a, -1))]]) })
    end)

    it("does not keep its state from closing", function()
      assert.same({ "", 0 },
        { support.run_lua(PRELUDE .. "spin:launch({ shape = 1, stream = gpu.stream() }, a, -1)") })
    end)
  end)

  for name, shapes in pairs {
    ["a product"] = "{ 4000, 4000 }, { 4000, 4000 }",
    ["a stack of products"] = "{ 150, 1, 32, 2000 }, { 150, 2000, 32 }",
  } do
    it("may be " .. name .. " of matrices, which stops too", function()
      local output = support.run_lua(PRELUDE .. ([[
        gpu.configure { threads = 1 }
        local left, right = %s
        left, right = gpu.ones(left):eval(), gpu.ones(right):eval()
        interrupt_soon()
        report(pcall(gpu.matmul, left, right))
        gpu.configure { timeout = 0.02 }
        print(select(2, pcall(gpu.matmul, left, right)))]]):format(shapes))
      assert.matches("^interrupted!\n.*'matmul' timed out", output)
    end)
  end

  it("leaves a product in tiles with the result of a whole one", function()
    for _, size in ipairs { { 1501, 523, 1403 }, { 3, 1500001, 4 }, { 3001, 3, 3003 } } do
      local function digits(rows, columns)
        return (gpu.rand({ rows, columns }, { device = "cpu", seed = rows }) * 9):floor()
      end
      local rows, inner, columns = table.unpack(size)
      local left, right = digits(inner, rows):eval():transpose(), digits(inner, columns)
      local probe = digits(columns, 1) + 1
      local function by_kernel(a, b) return gpu.matmul(a, b, { blas = false }) end
      local product = support.with_settings({ threads = 1 },
        function() return gpu.matmul(left, right) end)
      assert.is_true(by_kernel(product, probe):eq(by_kernel(left, by_kernel(right, probe))):all())
    end
  end)

  it("has no timeout unless one is set", function()
    assert.equal(math.huge, gpu.configure().timeout)
    support.with_settings({ timeout = 2 }, function()
      assert.equal(math.huge, gpu.configure { timeout = false }.timeout)
    end)
    for _, wrong in ipairs { 0, -1, 0 / 0, "soon", true } do
      raises(function() gpu.configure { timeout = wrong } end, "timeout must be a positive number")
    end
    assert.same({ "0.25\n", 0 }, {
      support.run_lua("print(require 'gpu'.configure().timeout)", { LUA_GPU_TIMEOUT = "0.25" }) })
  end)
end)
