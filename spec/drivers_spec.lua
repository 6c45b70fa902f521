local gpu = require "gpu"
local support = require "spec.support"

local ONE_THREAD = { grid = 1, block = 1 }

local PRELUDE = [[
  local gpu = require "gpu"
  local function doubled(count) -- by an index that no launch can prove
    local data = gpu.ones(count or 4, "i32")
    gpu.kernel("__global__ void k(int *data) { data[data[threadIdx.x] * threadIdx.x] *= 2; }")
      :launch({ grid = 1, block = #data }, data)
    return data[1]
  end
]]

local function run_lua(source, environment)
  local output, status = support.run_lua(PRELUDE .. source, environment)
  assert.equal(0, status, output)
  return output
end

--- Runs `source` on the stand-in driver. Gives its output, and its counts by "calls NAME" or
--- "leak WHAT".
local function run_on_standin(source, settings)
  local folder <close> = support.temporary_folder()
  local environment = {
    LUA_GPU_DEVICE = "cuda",
    LUA_GPU_CACHE = "off",
    CUDA_STANDIN_REPORT = folder.path .. "/report",
  }
  for name, value in pairs(settings or {}) do
    environment["CUDA_STANDIN_" .. name] = value
  end
  local output, counts = run_lua(source, environment), {}
  for line in io.lines(environment.CUDA_STANDIN_REPORT) do
    local name, count = line:match "^(.*) (%d+)$"
    counts[name] = math.tointeger(count)
  end
  return output, counts
end

local function assert_no_leaks(counts)
  assert.truthy(counts["calls cuInit"])
  for name, count in pairs(counts) do
    assert(count == 0 or not name:find "^leak", name)
  end
end

describe("With no driver", function()
  it("OpenCL gives the reason, and the CPU is the default", function()
    local empty <close> = support.temporary_folder()
    local output = run_lua([[print(gpu.device().backend, doubled(), gpu.device "opencl")]], {
      OCL_ICD_VENDORS = empty.path,
      OCL_ICD_FILENAMES = false,
      CUDA_STANDIN_DEVICES = 0,
      CUDA_VISIBLE_DEVICES = "",
      LUA_GPU_DEVICE = false,
    })
    assert.matches("^cpu\t2\tnil\t.*OpenCL loader", output)
  end)

  it("a library that lacks a function is named with it", function()
    local folder <close> = support.temporary_folder { ["old.c"] = "int cuInit(void) { return 0; }" }
    local build = ("cd %s; cc -shared old.c -o libcuda.so.1"):format(support.quote(folder.path))
    assert.same({ "", 0 }, { support.run(build) })
    local output = run_lua([[print(gpu.device "cuda")]], { LD_LIBRARY_PATH = folder.path })
    assert.matches("^nil\t.*libcuda.so.1 has no function cuDriverGetVersion", output)
  end)
end)

support.each_backend(function(device)
  if device.backend == "cpu" then
    return
  end

  describe("A driver", function()
    local folder, load_probe
    lazy_setup(function()
      folder = support.temporary_folder()
      load_probe = support.build_probe(folder)
    end)
    lazy_teardown(function()
      local _ <close> = folder
    end)

    local function run_probed(source)
      return run_lua(load_probe .. source, { LUA_GPU_DEVICE = device.id, POCL_KERNEL_CACHE = 0 })
    end

    it("leaves signal handlers, the float mode and the locale as they were", function()
      run_probed [[
        os.setlocale "de_DE.UTF-8"
        probe.round_upward()
        local before = probe.host_state()
        gpu.devices()
        assert(probe.host_state() == before, "after listing")
        assert(doubled() == 2 and probe.host_state() == before, "after running")
        probe.handle_interrupt()
        local changed = probe.host_state()
        assert(changed ~= before)
        assert(doubled(8) == 2 and probe.host_state() == changed, "after the host's own change")
      ]]
    end)

    it("leaves signal handlers as they were with several threads at it", function()
      run_probed(([[
        local before = probe.host_state()
        probe.run_in_threads(3, %q)
        assert(probe.host_state() == before)
      ]]):format(PRELUDE .. "assert(doubled() == 2)"))
    end)

    it("is refused in a forked child, which can still use the CPU and exit", function()
      if support.sanitizer then return pending(support.NO_SANITIZED_FORK) end
      local output = run_probed [[
        local kept = gpu.ones(4, "i32")
        assert(doubled() == 2)
        local status = probe.fork()
        if not status then
          print(pcall(kept.totable, kept))
          gpu.use "cpu"
          print(doubled())
          os.exit(0, true)
        end
        print(status, doubled())
      ]]
      assert.matches("^false\t.*forked.*\n2\n0\t2\n$", output)
    end)

    it("says when output was lost, and prints whole lines until then", function()
      local output = run_probed [[
        local kernel = gpu.kernel [=[
          __global__ void chatty(int n) {
            for (int i = 0; i < n; i++) printf("%.0d%.0d%.0d%.0d%.0d%c", 0, 0, 0, 0, 0, 'x');
          }]=]
        kernel:launch({ grid = 1, block = 1 }, 400000)
        gpu.synchronize()
        kernel:launch({ grid = 1, block = 1 }, 2)
      ]]
      local kept, warning = output:match "^(x+)(.*)\nxx$"
      assert.equal((16 << 20) // (8 * 7), #kept)
      assert.matches("output was lost", warning)
    end)
  end)

  describe("With check = false", function()
    local is_cuda = device.backend == "cuda"
    --- `WRITTEN` is 1 only for the device's own compiler, since ours lacks the feature test.
    local function unchecked(source, options)
      options = options or {}
      options.check, options.language = false, device.backend
      local dialect = is_cuda and
        "#define KERNEL __global__\n#define GLOBAL\n#define X threadIdx.x\n"
        or "#define KERNEL __kernel\n#define GLOBAL __global\n#define X get_global_id(0)\n"
      local written = "#if defined __clang__ || defined __CUDACC_RTC__\n#define WRITTEN 1\n"
        .. "#else\n#define WRITTEN 0\n#endif\n"
      return gpu.kernel(dialect .. written .. source, options)
    end

    it("the source runs as written, with its defines, headers and structs", function()
      local folder <close> = support.temporary_folder { ["scale.h"] = "#define SCALE 3\n" }
      local kernel = unchecked(
        [[#include "scale.h"
          typedef struct { char tag; double weight; short pair[2]; float3 place; } Item;
          KERNEL void k(char small, GLOBAL float *out, Item item, GLOBAL float *unused) {
            out[0] = WRITTEN; out[1] = TWICE(SCALE) + small; out[2] = item.tag + item.weight;
            out[3] = item.pair[1] * item.place.z;
          }]],
        { include = { folder.path }, defines = { ["TWICE(x)"] = "(2 * x)" } }
      )
      local out = gpu.zeros(4, "f32")
      local item = { tag = 1, weight = 0.5, pair = { 2, -3 }, place = { 4, 5, 6 } }
      kernel:launch(ONE_THREAD, -1, out, item, gpu.zeros(0, "f32"))
      assert.same({ 1, 5, 1.5, -18 }, out:totable())
    end)

    it("views and shapes touch only their own elements", function()
      local kernel = unchecked "KERNEL void k(GLOBAL int *out) { out[X] += 1 + WRITTEN; }"
      local whole = gpu.zeros(8, "i32")
      kernel:launch({ shape = 3, block = 4 }, whole)
      assert.same({ 1, 1, 1, 0, 0, 0, 0, 0 }, whole:totable())
      kernel:launch({ shape = 2, block = 2 }, whole)
      kernel:launch({ shape = 2, block = 2 }, whole:slice { 6, 7 })
      local in_view = is_cuda and 2 or 1
      assert.same({ 3, 3, 1, 0, 0, in_view, in_view, 0 }, whole:totable())
    end)

    it("module variables are the ones that module:global shows", function()
      local source = ("%s int table[2] = {1, 2}; %s *out) { *out = table[*out]; }"):format(
        is_cuda and "__constant__" or "__constant",
        is_cuda and "__global__ void k(int" or "__kernel void k(__global int"
      )
      local module, out = gpu.module(source, { check = false }), gpu.ones(1, "i32")
      module.k:launch(ONE_THREAD, out)
      assert.equal(2, out[1])
      out[1] = 1
      module:global("table"):assign { 10, 20 }
      module.k:launch(ONE_THREAD, out)
      assert.equal(20, out[1])
    end)

    if is_cuda then
      it("a block may be larger than the source was built for", function()
        local out = gpu.zeros(128, "i32")
        local source = "KERNEL void __launch_bounds__(64) k(int *out) { out[X] = 1 + WRITTEN; }"
        local kernel = unchecked(source)
        kernel:launch({ grid = 1, block = 128 }, out)
        kernel:launch({ grid = 1, block = 64 }, out)
        assert.same({ 2, 1 }, { out[64], out[128] })
      end)

      it("a failed assertion does no harm", function()
        local out = gpu.zeros(1, "i32")
        unchecked "KERNEL void k(int *out) { assert(out[0]); out[0] = WRITTEN; }"
          :launch(ONE_THREAD, out)
        assert.equal(1, out[1])
      end)

      it("a whole program runs, with host code and standard headers", function()
        local kernel = unchecked [[
          #include <stdint.h>
          #include <stdio.h>
          __global__ void k(uint32_t *out) { *out = 7; }
          int main() { uint32_t *out; cudaMalloc(&out, 4); k<<<1, 1>>>(out); puts("done"); }]]
        local out = gpu.zeros(1, "u32")
        kernel:launch(ONE_THREAD, out)
        assert.equal(7, out[1])
      end)
    else
      it("a return before a barrier still counts as arriving", function()
        local kernel = unchecked [[
          __kernel void k(__global int *out, __local int *s, int n) {
            if (X >= n) return;
            s[X] = X + 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[X] = s[n - 1 - X];
          }]]
        local out = gpu.zeros(4, "i32")
        kernel:launch({ grid = 1, block = 4 }, out, 4, 3)
        assert.same({ 3, 2, 1, 0 }, out:totable())
      end)
    end
  end)
end)

describe("On the stand-in for the #cuda driver", function()
  local device = gpu.device "cuda"
  if not (device and device.name:lower():find "stand") then
    pending("needs the stand-in, which counts calls and makes them fail")
    return
  end

  it("a launch is one cuLaunchKernel, and nothing leaks", function()
    local source = [[
      local data = gpu.zeros(4, "i32")
      local kernel = gpu.kernel "__global__ void k(int *data) { data[threadIdx.x]++; }"
      for _ = 1, %d do kernel(data) end
      print(data[1])
    ]]
    local _, few = run_on_standin(source:format(1))
    local output, many = run_on_standin(source:format(101))
    assert.equal("101\n", output)
    assert_no_leaks(many)
    local extra = {}
    for name, count in pairs(many) do
      extra[name:match "cu%u%a+" or name] = count ~= few[name] and count - few[name] or nil
    end
    assert.same({ cuLaunchKernel = 100, cuCtxPushCurrent = 100, cuCtxPopCurrent = 100 }, extra)
  end)

  it("a frame loop on streams makes no call that waits", function()
    local source = [[
      local step = gpu.kernel "__global__ void k(int *data) { data[threadIdx.x]++; }"
      local copies, kernels = gpu.stream(), gpu.stream()
      local on_host = gpu.zeros(4, { dtype = "i32", device = "cpu" })
      for _ = 1, %d do
        local data = gpu.zeros(4, "i32")
        copies:copy(data, on_host)
        step:launch({ stream = kernels }, data)
        copies:copy(on_host, data)
        data:free()
        collectgarbage()
        repeat until copies:done()
      end
      print(on_host[1])
    ]]
    local _, few = run_on_standin(source:format(10))
    local output, many = run_on_standin(source:format(100))
    assert.equal("100\n", output)
    assert_no_leaks(many)
    for name, count in pairs(many) do
      local waits = name:find "Synchronize" or name:find "Free" or name:find "Alloc"
      assert(not waits or count == few[name], name)
    end
  end)

  it("a Lua kernel whose arguments change is built once, and if proved safe reports nothing",
    function()
      local output, counts = run_on_standin [[
        local data = gpu.zeros(300, "i32")
        local kernel = gpu.kernel(function(to, step, n)
          local i = gpu.index()
          if i <= n then to[i] = to[i] + step end
        end)
        for step = 1, 100 do
          kernel:launch({ shape = 300 }, data, step, 200 + step)
          gpu.synchronize()
        end
        print(data[1], data[300])]]
      assert.equal("5050\t100\n", output)
      assert.same({ 100, 1, 1 }, {
        counts["calls cuLaunchKernel"], counts["calls cuModuleGetFunction"],
        counts["calls cuMemAlloc_v2"],
      })
      assert.is_true(counts["calls cuMemcpyDtoHAsync_v2"] <= 2)
    end)

  it("a kernel that was built ahead is never built again, and runs without the checks", function()
    local source = [[
      local step = gpu.kernel "__global__ void k(char *a) { a[blockIdx.x * 256 + threadIdx.x]++; }"
      local data, few = gpu.zeros(1 << 20, "u8"), gpu.zeros(9, "u8")
      local config = { grid = 1 << 12, block = 256 }
      step:compile(config, data)
      %s
      os.exit(0) -- before the stand-in has run what nothing waited for
    ]]
    local _, ahead = run_on_standin(source:format "")
    local _, counts = run_on_standin(source:format [[
      step:launch({ grid = 1, block = 256 }, data)
      gpu.synchronize()
      for _ = 1, 300 do step:launch(config, data) end
      step:launch(config, few)]])
    assert.equal(ahead["calls cuModuleLoadDataEx"], counts["calls cuModuleLoadDataEx"])
    assert.equal(302, counts["calls cuLaunchKernel"])
    assert.is_nil(counts["calls cuMemcpyDtoHAsync_v2"])
  end)

  it("a kernel that was built ahead serves any count of threads", function()
    local source = [[
      local step = gpu.kernel(function(a) local i = gpu.index() a[i] = a[i] + 1 end)
      local data = gpu.zeros(1024, "i32")
      step:compile(data)
      for _, count in ipairs { %s } do step(data:slice { 1, count }) end
      print(data[1], data[1000], data[1024])]]
    local _, ahead = run_on_standin(source:format "")
    local output, counts = run_on_standin(source:format "1024, 1000, 7, 512")
    assert.equal("4\t2\t1\n", output)
    assert.equal(ahead["calls cuModuleLoadDataEx"], counts["calls cuModuleLoadDataEx"])
  end)

  it("an expression is one launch of one kernel, and a loop over it makes few transfers", function()
    local output, counts = run_on_standin [[
      local x, total = gpu.ones(20000), 0
      for k = 1, 5 do
        local y = gpu.sqrt(x) * k + x
        for i = 1, #y do
          total = total + y[i]
        end
      end
      print(total)]]
    assert.equal("400000.0\n", output)
    assert.same({ 5, 1 }, { counts["calls cuLaunchKernel"], counts["calls cuModuleGetFunction"] })
    assert.is_true(counts["calls cuMemcpyDtoHAsync_v2"] < 100)
    assert_no_leaks(counts)
  end)

  it("a loop that writes elements makes few transfers", function()
    local output, counts = run_on_standin [[
      local x, m = gpu.zeros(20000), gpu.zeros { 20000, 3 }
      for i = 1, #x do
        x[i], m[i][2] = i, -2 * i
      end
      print(x:sum() + m:sum())]]
    assert.equal("-200010000.0\n", output)
    local calls = 0
    for name, count in pairs(counts) do
      calls = calls + (name:find "^calls cuMem[cs]" and count or 0)
    end
    assert.is_true(calls > 0 and calls < 400, tostring(calls))
    assert_no_leaks(counts)
  end)

  it("a call that fails gives an error, leaks nothing, and works the next time", function()
    for _, call in ipairs {
      "cuInit:1",
      "cuStreamCreate:1",
      "cuMemAlloc:2",
      "cuModuleGetFunction:1",
      "cuLaunchKernel:1",
      "cuMemcpyDtoHAsync:1",
    } do
      local output, counts = run_on_standin(
        "print(pcall(doubled)) print(doubled())",
        { FAIL = call .. ":CUDA_ERROR_UNKNOWN" }
      )
      assert.matches("^false\t.*" .. call:match "%a+" .. " failed with CUDA_ERROR_UNKNOWN.*\n2\n$",
        output)
      assert_no_leaks(counts)
    end
  end)

  it("a wild write by an unchecked kernel loses the device, and says so from then on", function()
    local output = run_on_standin(
      [[
        local source = "__global__ void k(int *data) { data[1 << 28] = 1; }"
        local wild = gpu.kernel(source, { check = false })
        wild(gpu.zeros(1, "i32"))
        print(pcall(gpu.synchronize))
        print(pcall(doubled))
        gpu.use "cpu"
        print(doubled())
      ]],
      { LOG = 0 }
    )
    local lost = "false\t[^\n]*CUDA_ERROR_ILLEGAL_ADDRESS[^\n]*\n[^\n]*cannot be used again[^\n]*\n"
    assert.matches("^" .. lost .. lost .. "2\n$", output)
  end)

  it("each error that cuda.h calls final loses the device", function()
    local header <close> = assert(io.open((os.getenv "CUDA_HOME" or "/usr/local/cuda")
      .. "/include/cuda.h"))
    local finals = 0
    for comment, name in header:read "a":match "enum cudaError_enum(.-)} CUresult"
    :gmatch "/%*%*(.-)%*/%s*([%u_]+)" do
      if comment:find "relaunched" then
        finals = finals + 1
        assert.matches(name .. ".*cannot be used again", (run_on_standin(
          "pcall(gpu.zeros, 1) print(pcall(gpu.zeros, 1))", { FAIL = "cuMemAlloc:1:" .. name })))
      end
    end
    assert.is_true(finals > 9)
  end)

  it("an NVRTC that is newer than the driver serves only a GPU that it has code for", function()
    local lines = { [[
      int nvrtcVersion(int *major, int *minor) { *major = 13, *minor = 9; return 0; }
      int nvrtcGetNumSupportedArchs(int *count) { *count = 1; return 0; }
      int nvrtcGetSupportedArchs(int *list) { *list = 90; return 0; }]] }
    for name in ([[GetErrorString CreateProgram DestroyProgram AddNameExpression CompileProgram
      GetLoweredName GetProgramLogSize GetProgramLog GetPTXSize GetPTX GetCUBINSize GetCUBIN]])
    :gmatch "%a+" do
      lines[#lines + 1] = ("int nvrtc%s(void) { return 1; }"):format(name)
    end
    local folder <close> = support.temporary_folder { ["new.c"] = table.concat(lines, "\n") }
    local build = ("cd %s; cc -shared new.c -o libnvrtc.so.13"):format(support.quote(folder.path))
    assert.same({ "", 0 }, { support.run(build) })
    for capability, is_used in pairs { ["9.0"] = true, ["10.0"] = false } do
      local output = run_lua("print(gpu.info())", {
        CUDA_STANDIN_CC = capability,
        LD_LIBRARY_PATH = folder.path .. ":" .. os.getenv "LD_LIBRARY_PATH",
      })
      assert.equal(is_used, output:find "NVRTC 13.9" ~= nil, output)
    end
  end)

  it("each GPU has its own arrays and kernels", function()
    local output, counts = run_on_standin(
      [[gpu.use "cuda:1"
        print(doubled(), gpu.ones(2, "i32"):to("cuda:0")[2], (gpu.device "cuda:2"))]],
      { DEVICES = 2 }
    )
    assert.equal("2\t1\tnil\n", output)
    assert_no_leaks(counts)
  end)

  it("a GPU that no NVRTC supports is not offered", function()
    local output = run_on_standin([[print(gpu.device "cuda")]], { CC = "2.0" })
    assert.matches("^nil\t.*no NVRTC.*compute capability 2.0", output)
  end)
end)
