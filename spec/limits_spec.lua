-- The limits that a host sets with luagpu_limit.
local host = require "embedder"
local support = require "spec.support"

--- Runs the source in a new state with these limits, set before or after the module is opened.
local function under(limits, source)
  for _, opening in ipairs { "", "require 'gpu'.configure()" } do
    host.in_new_state(([[
      local host = ...
      %s
      host.limit %s
      package.loaded.gpu = nil
      local gpu = require "gpu"
      local function refused(text, action, ...)
        local succeeded, message, reason = pcall(action, ...)
        assert(not succeeded, "it was allowed: " .. text .. ", " .. tostring(reason))
        assert(message:find(text, 1, true), message)
      end
      %s]]):format(opening, limits, source))
  end
end

describe("A host's limit", function()
  it("on memory holds for arrays and for kernels", function()
    under("{ memory = 1e6 }", [[
      gpu.use "cpu"
      assert(gpu.configure().memory_limit == 1e6)
      gpu.configure(gpu.configure { memory_limit = 1000 })
      for _, more in ipairs { 1e6 + 1, false, math.huge, "1G" } do
        refused("limit memory to 1000000", gpu.configure, { memory_limit = more })
      end
      gpu.configure { memory_limit = 1e6 }
      local kept = gpu.zeros(1e5)
      refused("out of memory", gpu.zeros, 1e5)
      refused("out of memory", function() return (kept + 1):eval() end)
      local modules = {}
      refused("out of memory for kernels", function()
        for i = 1, 100 do modules[i] = gpu.module("__global__ void k() {} //" .. ("x"):rep(2e6)) end
      end)]])
  end)

  it("on memory holds for expressions that wait, and for the work of many streams", function()
    under("{ memory = 1e6, no_compiler = true }", [[
      gpu.use "cpu"
      local a, kept = gpu.ones(4), {}
      refused("out of memory for expressions", function()
        for i = 1, 1e6 do kept[i] = a + i + i + i + i + i + i + i + i end
      end)
      kept = {}
      for i = 1, 4e5 do kept[1] = a + i end
      assert(kept[1][1] == 400001)

      local spin, idle = gpu.kernel "function() while true do end end", gpu.kernel "function() end"
      refused("timed out", function()
        for i = 1, 2 do
          kept[i] = { shape = 1, stream = gpu.stream(), timeout = 0.2 }
          spin:launch(kept[i])
          for _ = 1, 3000 do idle:launch(kept[i]) end
        end
      end)]])
  end)

  it("on memory holds for what a device builds for each block", function()
    if support.sanitizer then return pending "a sanitizer holds on to freed memory" end
    local output = support.run_lua [=[
      require "embedder".limit { memory = 1e6, threads = 1, no_compiler = true }
      local gpu = require "gpu"
      local a, kept = gpu.zeros(1, { dtype = "i32", device = "cpu" }), {}
      for i = 1, 100 do
        kept[i] = gpu.kernel [[__global__ void k(int *a) {
          __shared__ int s[40000];
          s[threadIdx.x * 37] = 1;
          __syncthreads();
          if (threadIdx.x == 0) *a += s[*a % 1000 * 37];
        }]]
        for block = 1001, 1016 do kept[i]:launch({ grid = 1, block = block }, a) end
      end
      print(a[1], io.open "/proc/self/status":read "a":match "VmHWM:%s*(%d+)")]=]
    assert.is_true(assert(tonumber(output:match "^1600\t(%d+)\n$"), output) < 100 << 10, output)
  end)

  it("on time holds for launches, and rules out devices that cannot stop", function()
    under("{ timeout = 0.02 }", [[
      assert(os.getenv "LUA_GPU_DEVICE" or gpu.device().backend == "cpu")
      gpu.use "cpu"
      local spin = gpu.kernel "function() while true do end end"
      refused("timed out", spin.launch, spin, { shape = 1 })
      refused("limit timeout to 0.02", spin.launch, spin, { shape = 1, timeout = 1 })
      refused("limit timeout to 0.02", gpu.configure, { timeout = false })
      spin:launch { shape = 1, stream = gpu.stream() }
      refused("timed out", gpu.synchronize)
      refused("timed out", function()
        return gpu.map(function(x) while x > 0 do x = x + 1 end return x end, gpu.ones(3))[1]
      end)
      for _, device in ipairs(gpu.devices()) do
        if device.backend ~= "cpu" then
          refused("only cpu can stop a kernel", gpu.use, device)
          refused("only cpu can stop a kernel", gpu.zeros, 1, { device = device })
          refused("only cpu can stop a kernel", gpu.stream, device)
        end
      end]])
    under("{ timeout = 1, allow_untimed_devices = true }", [[
      for _, device in ipairs(gpu.devices()) do
        assert(gpu.ones(1, { device = device })[1] == 1)
      end]])
  end)

  it("on threads holds for the setting, and makes streams take turns", function()
    under("{ threads = 1 }", [[
      gpu.use "cpu"
      assert(gpu.configure().threads == 1)
      refused("limit threads to 1", gpu.configure, { threads = 2 })
      local first, second = gpu.stream(), gpu.stream()
      local spin = gpu.kernel "function() while true do end end"
      spin:launch { shape = 1, stream = first, timeout = 0.1 }
      gpu.kernel "function() end":launch { shape = 1, stream = second }
      repeat until second:done()
      assert(first:done())]])
  end)

  it("checked_only refuses unchecked kernels", function()
    under("{ checked_only = true }", [[
      local source = "__global__ void k(int *a) { *a = 1; }"
      assert(gpu.kernel(source).checked)
      refused("limit checked_only", gpu.kernel, source, { check = false })
      refused("limit checked_only", gpu.module, source, { check = false })
      refused("limit checked_only", gpu.kernel, function() end, { check = false })
      refused("asm", gpu.kernel, '__global__ void k(int *a) { asm("exit;"); }')]])
  end)

  it("no_files refuses every way to a file", function()
    local folder <close> = support.temporary_folder { ["secret.h"] = "__global__ void k() {}" }
    under("{ no_files = true }", ("local folder = %q\n"):format(folder.path) .. [[
      gpu.use "cpu"
      local header, cuda = folder .. "/secret.h", { language = "cuda" }
      assert(gpu.configure().cache == false)
      refused("limit no_files", gpu.configure, { cache = folder })
      refused("limit no_files", gpu.loadfile, header)
      refused("limit no_files", gpu.module, ('#include "%s"'):format(header), cuda)
      refused("limit no_files", gpu.module, ('#include <%s>'):format(header), cuda)
      refused("limit no_files", gpu.module, "", { include = folder })
      refused("limit no_files", gpu.load, header)
      refused("limit no_files", gpu.save, gpu.zeros(1), folder .. "/a.npy")
      refused("limit no_files", gpu.sweep,
        { params = { a = { 1 } }, run = function() return {} end, output = folder .. "/r.csv" })
      refused("limit no_files", gpu.plot, { 1, 2 }, { file = folder .. "/p.png" })
      refused("limit no_files", gpu.imshow, gpu.zeros { 2, 2 }, { file = folder .. "/i.png" })
      refused("limit no_files", gpu.profile, function() end, { trace = folder .. "/t.json" })
      gpu.kernel(([=[
        #include <math.h>
        #if !__has_include("%s")
        __global__ void k() {}
        #endif]=]):format(header))]])
    assert.equal("secret.h\n", (support.run("ls " .. support.quote(folder.path))))
  end)

  it("no_compiler keeps kernels in the interpreter", function()
    under("{ no_compiler = true }", [[
      assert(gpu.configure().native == "never")
      refused("limit no_compiler", gpu.configure, { native = "auto" })
      refused("limit no_compiler", gpu.configure, { native = "always" })
      local opencl = gpu.device "opencl"
      if opencl and not opencl.is_gpu then refused("limit no_compiler", gpu.use, opencl) end]])
  end)

  it("can be changed by the host", function()
    under("{ memory = 1000, timeout = 1 }", [[
      host.limit { memory = 2000 }
      assert(gpu.configure().memory_limit == 2000 and gpu.configure().timeout == math.huge)]])
  end)
end)
