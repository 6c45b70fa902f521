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
