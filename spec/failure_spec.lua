-- Fails each allocation and each call to a driver in turn.
local gpu = require "gpu"
local support = require "spec.support"
local quote = support.quote

--- Scripts that check their own results. Each gets the module, and five floats that were lent.
local SCRIPTS = {
  arrays = [[
    local gpu = ...
    local a = gpu.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "f32")
    local doubled = a * 2
    a:slice({}, { 1, 2 }):assign(a:slice({}, { 2, 3 }))
    assert(doubled:transpose():totable()[3][2] == 12 and a:sum() == 25)
    assert((a % 4):sum() == 13 and a:select(a:gt(5))[1] == 6 and a:take { 4 }[1] == 5)
    assert(gpu.full(3 << 20, 7, "u8")[3 << 20] == 7 and #gpu.full(3, 0.1):tobytes() == 24)]],
  kernels = [[
    local gpu, lent = ...
    local module = gpu.module([=[
      __device__ int base = 10;
      __global__ void k(int *a) { a[threadIdx.x] += base + STEP; }
      __global__ void lock(int *a) { while (atomicCAS(a + 2, 11, 0) != 11) {} a[1]++; a[2] = 11; }
    ]=], { defines = { STEP = 1 } })
    local a = gpu.zeros(3, "i32")
    module.k(a)
    module.lock:launch({ grid = 2, block = 2 }, a)
    assert(a[1] == 11 and a[2] == 15 and module.k:source "cuda":find "__global__")
    local count = gpu.kernel(function(b, n) for i = 1, n do b[i] = b[i] + i end end)
    count:launch({ shape = 1 }, lent, 5)
    assert(lent[5] == 5)]],
  streams = [[
    local gpu, lent = ...
    local count = gpu.kernel "__global__ void k(float *a) { a[threadIdx.x]++; }"
    local a, first, second = gpu.zeros(5, "f32"), gpu.stream(), gpu.stream()
    first:copy(a, lent)
    count:launch({ stream = first, timeout = 100 }, a)
    second:wait(first:record())
    count:launch({ stream = second }, a)
    count(a)
    second:copy(lent, a)
    second:done()
    assert(lent[5] == 3 and gpu.full(2, 0.1)[2] == 0.1)]],
}

describe("Failing each allocation in turn gives an error, and leaks and harms nothing",
  function()
    for name, script in pairs(SCRIPTS) do
      for _, way in ipairs { "ours once", "ours onward", "lua once", "lua onward" } do
        it(("with %s (%s)"):format(name, way), function()
          local folder <close> = support.temporary_folder { ["script.lua"] = script }
          local output, status = support.run(table.concat({
            "LUA_GPU_DEVICE=cpu LUA_GPU_NATIVE=never timeout 600",
            quote(support.build_folder .. "/failing"), way, quote(folder.path .. "/script.lua"),
          }, " "))
          assert.equal(0, status, output)
          local allocations, errors = output:match "^(%d+) allocations, (%d+) errors\n$"
          assert.is_true(tonumber(allocations) > 20 and tonumber(errors) > 0, output)
        end)
      end
    end
  end)

describe("Failing each CUDA call in turn #cuda", function()
  local device = gpu.device "cuda"
  if not (device and device.name:lower():find "stand%-?in") then
    return pending "only the stand-in driver can be told to fail"
  end

  --- When one of these fails, what it was to give back stays with the driver.
  local GIVES_BACK = {
    cuCtxPopCurrent = true,
    cuCtxPushCurrent = true,
    cuDevicePrimaryCtxRelease = true,
    cuEventDestroy = true,
    cuMemFree = true,
    cuMemFreeHost = true,
    cuModuleUnload = true,
    cuStreamDestroy = true,
  }

  local function run(folder, failure)
    local output, status = support.run_lua(([[
      local gpu = require "gpu"
      local function run()
        load(%q)(gpu, gpu.zeros(5, { dtype = "f32", device = "cpu" }))
      end
      local succeeded, message = pcall(run)
      if not succeeded then
        assert(message:find "CUDA_ERROR", message)
        while not pcall(gpu.synchronize) do end
        run()
      end]]):format(SCRIPTS.streams), {
      LUA_GPU_DEVICE = "cuda",
      LUA_GPU_CACHE = folder.path .. "/cache",
      CUDA_STANDIN_REPORT = "-",
      CUDA_STANDIN_FAIL = failure or false,
    })
    assert.equal(0, status, ("%s\n%s"):format(failure, output))
    return output
  end

  it("gives an error or a right result, leaks nothing and leaves the device usable", function()
    local folder <close> = support.temporary_folder()
    run(folder)
    local report, tried = run(folder), 0
    assert.not_matches("leak %S+ [1-9]", report)
    for name, count in report:gmatch "calls (%a+%d*%a*)%S* (%d+)" do
      for number = 1, tonumber(count) do
        local failure = ("%s:%d:CUDA_ERROR_UNKNOWN"):format(name, number)
        local output = run(folder, failure)
        assert(GIVES_BACK[name] or not output:find "leak %S+ [1-9]", failure .. "\n" .. output)
        tried = tried + 1
      end
    end
    assert.is_true(tried > 100, report)
  end)
end)

describe("Failing each OpenCL call in turn #opencl", function()
  local OUT_OF_RESOURCES, OUT_OF_HOST_MEMORY = -5, -6

  local function run(source, ...)
    local output, status = support.run_on_opencl_mock(source:format(...))
    assert.equal(0, status, output)
    return tonumber(output)
  end

  if not support.has_pocl() then return pending "PoCL is not installed" end

  it("while listing devices gives the reason, and the next try works", function()
    assert.is_true(run([[
      for number = 1, math.huge do
        mock.fail(number, %d)
        local device, reason = gpu.device "opencl"
        local failed = mock.fail(0)
        if device then
          assert(device.max_threads == 512 and device.is_gpu, failed)
          return print(number)
        end
        assert(reason:find(failed .. " failed with CL_OUT_OF_RESOURCES"), reason)
      end]], OUT_OF_RESOURCES) > 20)
  end)

  -- A lack of memory makes the module try again, which must not do any work twice.
  for _, failure in ipairs { OUT_OF_RESOURCES, OUT_OF_HOST_MEMORY } do
    it(("with %d gives an error or a right result, and leaks and harms nothing"):format(failure),
      function()
        assert.is_true(run([==[
          local in_new_state = require "embedder".in_new_state
          local function try(number)
            in_new_state(([=[
              local gpu, mock = require "gpu", %%s
              local function run()
                load(%%q)(gpu, gpu.zeros(5, { dtype = "f32", device = "cpu" }))
              end
              mock.fail(%%d, %d)
              local succeeded, message = pcall(run)
              if not succeeded then
                assert(message:find " failed with CL_", message)
                while not pcall(gpu.synchronize) do end
                run()
              end]=]):format(LOAD_MOCK, %q, number))
            return mock.fail(0)
          end
          assert(gpu.device "opencl" and try(1) == "clCreateContext")
          local kept, tried = mock.counts().objects, 0
          repeat
            tried = tried + 1
            local failed = try(tried)
            assert(mock.counts().objects == kept, failed)
          until not failed
          print(tried)]==], failure, SCRIPTS.streams) > 60)
      end)
  end
end)
