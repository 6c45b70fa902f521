-- The module inside a C program that has several states or threads.
local support = require "spec.support"

local SCRIPT = [[
  local gpu = require "gpu"
  local add = gpu.kernel "kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }"
  local config, array, total = { grid = 512, block = 256 }, gpu.zeros(512 * 256, "i32"), 0
  return function(number)
    assert(gpu.configure().schedule == (total == 0 and "dynamic" or "static"))
    gpu.configure { schedule = "static" }
    add:launch(config, array, number)
    total = total + number
    assert(array[#array] == total)
    add:launch(config, gpu.zeros(#array, "i32"), 1) -- still queued when the state moves or closes
    local stream = gpu.stream()
    add:launch({ shape = #array, stream = stream }, array, 0)
    add:launch({ shape = #array, stream = stream }, array:clone(), 1)
    io.write "."
  end
]]

describe("a C host", function()
  local folder

  setup(function()
    folder = support.temporary_folder { ["script.lua"] = SCRIPT }
    local build = "cc -pthread $SANITIZER_FLAGS spec/host.c -o %s/host " ..
      "$(pkg-config --cflags --libs lua5.4)"
    local output, status = support.run(build:format(support.quote(folder.path)))
    assert(status == 0, output)
  end)

  teardown(function()
    local _ <close> = folder
  end)

  support.each_device(function(device)
    local function assert_runs(mode, calls)
      local output, status = support.run(table.concat({
        "LUA_CPATH_5_4=" .. support.quote(package.cpath),
        "LUA_GPU_DEVICE=" .. device.id,
        "timeout 300",
        support.quote(folder.path .. "/host"),
        mode,
        calls,
        support.quote(folder.path .. "/script.lua"),
      }, " "))
      assert.same({ ("."):rep(calls), 0 }, { output, status })
    end

    it("may open, launch and close over and over", function()
      -- Each round costs a driver a build.
      assert_runs("reopen", device.backend == "cpu" and 200 or 5)
    end)

    it("may move a state between threads", function() assert_runs("move", 20) end)

    it("may run states side by side, each with its own settings", function()
      assert_runs("parallel", 4)
    end)
  end)
end)

describe("a forked child", function()
  support.each_tier(function()
    it("has working streams and timeouts, and is told of the work that it lost", function()
      if support.sanitizer then return pending(support.NO_SANITIZED_FORK) end
      local folder <close> = support.temporary_folder()
      assert.same({ "child\nparent\t0\n", 0 }, { support.run_lua(support.build_probe(folder) .. [[
        local gpu = require "gpu"
        gpu.use "cpu"
        local count = gpu.kernel "function(a) local i = gpu.index() a[i] = a[i] + 1 end"
        local spin = gpu.kernel "function() while true do end end"
        local idle, busy, a = gpu.stream(), gpu.stream(), gpu.zeros(1e6)
        count:launch({ stream = idle }, a)
        idle:synchronize()
        assert(not pcall(spin.launch, spin, { shape = 1, timeout = 0.01 }))
        spin:launch { shape = 1, stream = busy }
        local status = probe.fork()
        if status then return print("parent", status) end
        assert(select(2, pcall(busy.synchronize, busy)):find "forked while the stream had work")
        count:launch({ stream = idle }, a)
        count:launch({ stream = busy }, a)
        assert(a[1e6] == 3)
        assert(select(2, pcall(spin.launch, spin, { shape = 1, timeout = 0.01 })):find "timed out")
        print "child"]]) })
    end)
  end)

  it("does not wait for a driver that another thread was loading", function()
    if support.sanitizer then return pending(support.NO_SANITIZED_FORK) end
    local folder <close> = support.temporary_folder { ["first"] = "", ["slow.c"] = [[
      #include <fcntl.h>
      #include <unistd.h>
      __attribute__((constructor)) static void load(void) {
          for (creat("loading", 0600); !access("loading", F_OK);) usleep(1000);
      }]] }
    local enter = "cd " .. support.quote(folder.path) .. ";"
    assert.same({ "", 0 }, { support.run(enter .. "cc -shared -fPIC slow.c -o libcuda.so.1") })
    local load_probe = support.build_probe(folder)
    local output = support.run_lua(load_probe .. ("probe.run_in_threads(2, %q)"):format(
      load_probe .. [[
        local gpu = require "gpu"
        if os.remove "first" then
          repeat until io.open "second"
          return gpu.device "cuda"
        end
        io.open("second", "w")
        repeat until io.open "loading"
        if probe.fork() then return os.remove "loading" end
        print(gpu.ones(2, { device = "cpu" }):sum(), gpu.device "cuda")
        os.exit(0)]]), { LD_LIBRARY_PATH = folder.path }, enter)
    assert.matches("^2.0\tnil\t.*being loaded when this process was forked\n$", output)
  end)
end)

describe("a host that rounds upward", function()
  it("gets the same matrix product as any other", function()
    local folder <close> = support.temporary_folder()
    local source = [[
      local gpu = require "gpu"
      local a = gpu.rand({ 150, 150 }, { device = "cpu", seed = 1 })
      local tall = gpu.rand({ 4096, 150 }, { device = "cpu", seed = 2 })
      print(("%a %a"):format(gpu.matmul(a, a):sum(), gpu.matmul(tall, a[1]):sum()))]]
    assert.same({ support.run_lua(source) },
      { support.run_lua(support.build_probe(folder) .. "probe.round_upward() " .. source) })
  end)
end)

describe("a host that uses CUDA itself #cuda", function()
  it("shares the primary context, and keeps its current one", function()
    local device, reason = require "gpu".device "cuda"
    if not device then return pending(reason) end
    local folder <close> = support.temporary_folder()
    assert.same({ "", 0 }, { support.run_lua(support.build_probe(folder) .. [[
      local function work()
        local gpu = require "gpu"
        gpu.use "cuda"
        local a, stream <close> = gpu.ones(4), gpu.stream()
        stream:copy(a, a + 1)
        assert(a[4] == 2)
        a:free()
        gpu.device():trim()
      end
      work()
      local current, is_primary_active = probe.cuda_context()
      assert(current == 0 and is_primary_active)
      local own = probe.cuda_context "make the primary one current"
      work()
      assert(own ~= 0 and probe.cuda_context() == own)]]) })
  end)
end)
