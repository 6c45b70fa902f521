local gpu = require "gpu"
local support = require "spec.support"

local raises, run_lua = support.raises, support.run_lua

local LIST_DRIVERS = [[
  local maps = io.open("/proc/self/maps"):read "a"
  print(maps:match "libcuda" or maps:match "libOpenCL" or maps:match "libnvrtc" or "no driver")
]]

describe("require", function()
  it("loads no driver, starts no thread and sets no global", function()
    local output = run_lua([[
      local function count(names)
        local total = 0
        for _ in pairs(names) do total = total + 1 end
        return total
      end
      local globals, modules = count(_G), count(package.loaded)
      local gpu = require "gpu"
      print(io.open("/proc/self/status"):read("a"):match "Threads:%s*(%d+)")
      tostring(gpu.zeros(1, { device = "cpu" }))
      print(count(_G) - globals, count(package.loaded) - modules)
    ]] .. LIST_DRIVERS, { LUA_GPU_DEVICE = false })
    assert.equal("1\n0\t1\nno driver\n", output)
  end)

  it("gives the same module when it is loaded again", function()
    local output = run_lua [[
      local first = require "gpu"
      package.loaded.gpu = nil
      print(first == require "gpu")
    ]]
    assert.equal("true\n", output)
  end)
end)

describe("devices", function()
  it("leaves the drivers alone when the CPU is chosen", function()
    local output = run_lua([[
      local gpu = require "gpu"
      local array = gpu.zeros(1, "i32")
      gpu.kernel "__global__ void one(int *a) { a[0] = 1; }"(array)
      gpu.synchronize()
      print(gpu.device().id, array[1])
    ]] .. LIST_DRIVERS, { LUA_GPU_DEVICE = "cpu" })
    assert.equal("cpu\t1\nno driver\n", output)
  end)

  it("defaults to the first GPU, or else the CPU", function()
    local expected = "cpu"
    for _, device in ipairs(gpu.devices()) do
      expected = expected == "cpu" and device.is_gpu and device.id or expected
    end
    local output = run_lua('print(require("gpu").device().id)', { LUA_GPU_DEVICE = false })
    assert.equal(expected .. "\n", output)
  end)

  it("gives the reason for a missing device, never another one", function()
    local default = gpu.device()
    for _, name in ipairs { "cuda:99", "opencl:99", "cpu:1", "tpu", "cuda:", "cuda:-1", "cpus" } do
      local device, reason = gpu.device(name)
      assert.is_nil(device)
      assert.matches("'" .. name .. "'", reason, 1, true)
      raises(function() gpu.use(name) end, reason)
      raises(function() gpu.zeros(1, { device = name }) end, reason)
    end
    assert.equal(default, gpu.device())
    raises(function() gpu.use(1) end, "a device or its name")
  end)

  it("reports every device, and every kind that is missing", function()
    local report = gpu.info()
    for _, device in ipairs(gpu.devices()) do
      assert.matches(device.name, report, 1, true)
      assert.matches(device.details, report, 1, true)
    end
    assert.matches("* " .. gpu.device().id, report, 1, true)
    local output = run_lua('print(require("gpu").info())', {
      OCL_ICD_VENDORS = "/nonexistent",
      OCL_ICD_FILENAMES = false,
      LUA_GPU_DEVICE = "opencl",
    })
    assert.matches("No default device: LUA_GPU_DEVICE", output)
    assert.matches("opencl +not available: %S", output)
  end)

  it("finds a known device by its hardware's name", function()
    local cpu = gpu.device "cpu"
    assert.equal(cpu, gpu.device(cpu.name))
  end)

  it("has a clock that moves forward, and a version", function()
    local start = gpu.clock()
    os.execute "sleep 0.01"
    assert.is_true(gpu.clock() - start >= 0.01)
    assert.matches("^%d+%.%d+%.%d+$", gpu.version)
  end)
end)

support.each_backend(function(device)
  it("is one object, however it is reached", function()
    assert.equal(device, gpu.device())
    assert.equal(device, gpu.device(device))
    assert.equal(device, gpu.device(device.id))
    assert.equal(device, gpu.device(device.backend .. ":" .. device.index))
    assert.equal(device, gpu.zeros(1).device)
    assert.equal(("%s (%s)"):format(device.id, device.name), tostring(device))
  end)

  it("tells its limits", function()
    assert.is_true(device.max_threads >= 64 and device.max_block[1] >= 64)
    assert.is_true(device.max_shared >= 32768)
    assert.is_true(device.max_allocation <= device.total_memory)
    assert.equal(device.total_memory, device:memory().total)
  end)
end)

describe("settings", function()
  local SHOW = [[
    local settings = require("gpu").configure()
    print(settings.threads, settings.schedule, settings.memory_limit)
  ]]
  local original = gpu.configure()
  after_each(function() gpu.configure(original) end)

  it("change only as asked, and can be put back", function()
    assert.same(
      {
        threads = 3,
        schedule = original.schedule,
        native = original.native,
        cache = original.cache,
        memory_limit = 1000000000,
        timeout = math.huge,
      },
      gpu.configure { threads = 3.0, memory_limit = 1e9 }
    )
    assert.equal("static", gpu.configure({ schedule = "static" }).schedule)
    assert.equal(math.huge, gpu.configure({ memory_limit = false }).memory_limit)
    assert.same(original, gpu.configure(original))
  end)

  it("all stay as they were when one is wrong", function()
    raises(function() gpu.configure { thread = 2 } end, "unknown setting", "did you mean 'threads'")
    for _, threads in ipairs { 0, -1, 1.5, 1e9, 0 / 0, "many", true, {} } do
      raises(function() gpu.configure { threads = threads } end, "threads must be an integer")
    end
    raises(function() gpu.configure { threads = 7, schedule = "guided" } end, "schedule", "guided")
    raises(function() gpu.configure { memory_limit = -5 } end, "memory_limit", "-5")
    raises(function() gpu.configure "threads" end, "table")
    assert.same(original, gpu.configure())
  end)

  it("start from the environment", function()
    local environment =
    { LUA_GPU_THREADS = 5, LUA_GPU_SCHEDULE = "static", LUA_GPU_MEMORY_LIMIT = "1.5G" }
    assert.equal("5\tstatic\t" .. (3 << 29) .. "\n", (run_lua(SHOW, environment)))
    for variable in pairs(environment) do
      local output, status = run_lua(SHOW, { [variable] = "12 monkeys" })
      assert.equal(1, status)
      assert.matches(variable .. " must be .*12 monkeys", output)
    end
  end)

  it("count only the cores that the process may use", function()
    local output = run_lua([[
      local status = io.open("/proc/self/status"):read "a"
      local core = status:match "Cpus_allowed_list:%s*(%d+)"
      assert(os.execute("taskset -cp " .. core .. " $PPID >/dev/null"))
    ]] .. SHOW, { LUA_GPU_THREADS = false })
    assert.matches("^1\t", output)
  end)
end)
