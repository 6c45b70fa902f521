-- gpu.bench, gpu.profile and gpu.tune. Times are checked only against waits of a known length.
local gpu = require "gpu"
local support = require "spec.support"

local function spin(seconds)
  local deadline = gpu.clock() + seconds
  repeat until gpu.clock() >= deadline
end

local function calls(report, kind, name)
  local count = 0
  for _, entry in ipairs(report) do
    if entry.kind == kind and (not name or entry.name == name) then count = count + entry.calls end
  end
  return count
end

describe("gpu.bench", function()
  it("leaves out the warm-up and the setup, and works out rates", function()
    local native, runs = gpu.configure().native, 0
    local result = gpu.bench(function()
      runs = runs + 1
      spin(runs == 1 and 0.2 or 0.002)
    end, { runs = 3, bytes = 4e6, flops = 2e6, setup = function() spin(0.2) end })
    assert.same({ 4, 3, native }, { runs, result.runs, gpu.configure().native })
    assert(0.001 <= result.min and result.min <= result.median and result.min < 0.2, result.min)
    assert.near(4e-3 / result.median, result.gbps, 1e-9)
    assert.matches("median of 3.* GB/s, .* GFLOP/s", tostring(result))
    support.raises(function() gpu.bench(print, { byte = 1 }) end, "did you mean 'bytes'")
    support.raises(function() gpu.bench(function() error "its own" end) end, "its own")
  end)

  it("runs every expression, returned or not, and fuses as usual", function()
    local x = gpu.ones(100, { device = "cpu" })
    for launches, action in pairs {
      [1] = function() return { y = x * 2 + x } end,
      [2] = function() local _, _ = x * 2 + x, (x * x):sum() end,
      [100] = function() for i = 1, 100 do local _ = x + i end end,
    } do
      local report = support.with_settings({ native = "never" }, function()
        return gpu.profile(function() gpu.bench(action, { runs = 2 }) end)
      end)
      assert.equal(3 * launches, calls(report, "kernel"))
    end
  end)

  for _, backend in ipairs { "opencl", "cuda" } do
    local on_device = gpu.device(backend) and it or pending
    on_device("uses the clock of #" .. backend .. ", if there is such a device", function()
      assert.same({ "device\ttrue\nhost\n", 0 }, { support.run_lua([[
        local gpu = require "gpu"
        local x = gpu.ones(10)
        local result = gpu.bench(function()
          local deadline = gpu.clock() + 0.01
          repeat until gpu.clock() > deadline
          x:assign(2)
        end, { runs = 2 })
        print(result.clock, result.min > 0.009 and result.min < 5)
        local stream = gpu.stream()
        print(gpu.bench(function() stream:copy(x, x:clone()) end, { runs = 1 }).clock)
      ]], { LUA_GPU_DEVICE = backend }) })
    end)
  end
end)

describe("gpu.profile", function()
  support.each_backend(function(device)
    it("counts kernels, copies and compiling, and writes a trace", function()
      local folder <close> = support.temporary_folder()
      local x, stream <close> = gpu.ones(1000), gpu.stream()
      local name = 'odd "name\\\n\xFF'
      local report = gpu.profile(function()
        local double = gpu.kernel(function(a) a[gpu.index()] = a[gpu.index()] * 2 end,
          { name = name })
        for i = 1, 3 do double:launch({ stream = i == 2 and stream or nil }, x) end
        return x:clone()
      end, { trace = folder.path .. "/t.json" })
      assert.same({ 8, 3, 1 }, { x[1], calls(report, "kernel", name), calls(report, "copy") })
      assert(report.compile > 0 and report.kernel > 0 and report.seconds > report.compile)
      assert.matches("copy +copy +" .. device.id .. " +1 ", tostring(report))

      local python = support.find_numpy()
      if not python then return pending "Python, which reads the trace, is not installed" end
      assert.same({ "3 2 True\n", 0 }, { support.run(python .. " -c " .. support.quote [[
import json, sys
events = [e for e in json.load(open(sys.argv[1]))["traceEvents"] if e.get("cat") == "kernel"]
in_order = all(a["ts"] + a["dur"] <= b["ts"] + b["dur"] for a, b in zip(events, events[1:]))
print(len(events), len({e["tid"] for e in events}), in_order)
]] .. " " .. folder.path .. "/t.json") })
    end)
  end)

  it("ends when its function raises, and cannot nest", function()
    support.raises(function() gpu.profile(function() gpu.profile(print) end) end, "inside another")
    assert.equal(0, #gpu.profile(function() end))
  end)
end)

describe("gpu.tune", function()
  local SOURCE = [[
    __global__ void add(float *y, const float *x, int *turns) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i == 0) turns[1 + turns[0]++] = 1; // faults unless turns is put back
      float s = x[i];
      for (int k = 0; k < WASTE; k++) s = sqrtf(s * s);
      if (MODE == 2) y[i + 1] = 0;
      if (MODE != 1 || i != 77) y[i] += s;
    #if MODE == 3
    #error no such mode
    #endif
    }]]

  local function arguments(n)
    return { gpu.ones(n, "f32"), gpu.full(n, 2, "f32"), gpu.zeros(2, "i32") }
  end

  support.each_backend(function()
    it("rejects what is wrong, and leaves the arguments as they were", function()
      local args = arguments(128)
      local tuned, trials = support.with_settings({ native = "never" }, function()
        return gpu.tune { kernel = SOURCE, args = args, shape = 128, block = { 64, 4096 },
          seconds = 0,
          defines = { MODE = { 0, 1, 2, 3 }, WASTE = 0 } }
      end)
      local reasons =
      { [2] = "4096", [3] = "differs", [5] = "out of bounds", [7] = "no such mode" }
      for position, reason in pairs(reasons) do
        assert.matches(reason, trials[position].error)
      end
      assert.same({ 8, 64, 0 }, { #trials, tuned.block, tuned.defines.MODE })
      assert.same({ 128, 256, 0 }, { args[1]:sum(), args[2]:sum(), args[3]:sum() })
      assert.matches("fastest\n.*rejected", tostring(trials))
      for _, n in ipairs { 128, 256 } do
        args = arguments(n)
        tuned:compile(table.unpack(args))(table.unpack(args))
        assert.equal(3 * n, args[1]:sum())
      end
      support.raises(function() tuned(args[1], gpu.ones(64, "f32"), args[3]) end, "other shapes")
    end)
  end)

  it("picks the variant that does far less work", function()
    local previous = gpu.device()
    local _ <close> = setmetatable({}, { __close = function() gpu.use(previous) end })
    gpu.use "cpu"
    local tuned = support.with_settings({ native = "never" }, function()
      return gpu.tune { kernel = SOURCE, args = arguments(1024), shape = 1024, seconds = 0,
        defines = { WASTE = { 5000, 0, 10000 } }, options = { defines = { MODE = 0 } },
        block = function(defines) return defines.WASTE == 0 and 128 or 32 end }
    end)
    assert.matches("block = 128, MODE = 0, WASTE = 0", tostring(tuned))
  end)

  support.on_interpreter(function()
    it("rejects a variant that writes too little, though the output held the answer", function()
      for _, dtype in ipairs { "f32", "u8", "bool" } do
        local x = gpu.ones(64, dtype)
        local out = x:clone()
        local _, trials = gpu.tune { args = { out, x }, defines = { N = { 64, 1 } }, seconds = 0,
          kernel = "function(out, x) local i = gpu.index() if i <= N then out[i] = x[i] end end" }
        assert.same({ "its output differs from the first variant's", x:totable() },
          { trials[2].error, out:totable(), trials[1].error })
      end
    end)

    it("compares and restores the arrays that a function captures", function()
      local sizes = gpu.zeros(64, "i32")
      local _, trials = gpu.tune { args = {}, block = { 8, 16 }, seconds = 0, kernel = function()
        sizes[gpu.index()] = sizes[gpu.index()] + gpu.block_dim()
      end }
      assert.matches("differs", trials[2].error)
      assert.same({ 0 }, { sizes:sum(), trials[1].error })
    end)

    it("restores a module's variables", function()
      local module = gpu.module [[
        __device__ int next = 1;
        __global__ void take(int *slots) { slots[atomicAdd(&next, 1)] = 1; }]]
      local _, trials = gpu.tune { kernel = module.take, args = { gpu.zeros(9, "i32") }, shape = 8,
        block = { 4, 8 }, seconds = 0 }
      assert.same({ 1 }, { module:global "next":item(), trials[1].error, trials[2].error })
    end)
  end)

  it("takes a Lua function, and says why nothing ran", function()
    local t = { y = gpu.zeros(10, { device = "cpu" }) }
    local function count(fields) fields.y[gpu.index()] = fields.y[gpu.index()] + 1 end
    support.with_settings({ native = "never" }, function()
      gpu.tune { kernel = count, args = { t }, block = { 2, 5 }, seconds = 0 } (t)
    end)
    assert.equal(10, t.y:sum())
    support.raises(function() gpu.tune { kernel = count, args = { t }, shape = 11 } end,
      "no variant could run", "out of bounds")
    assert.equal(10, t.y:sum())
  end)
end)
