-- What a GPU's OpenCL driver asks of us and PoCL does not, seen through spec/opencl_mock.c.
local support = require "spec.support"

local function run(source)
  local output, status = support.run_on_opencl_mock(source)
  assert.equal(0, status, output)
  return output
end

describe("On an #opencl GPU", function()
  if not support.has_pocl() then return pending "PoCL is not installed" end

  it("a frame loop builds nothing, copies through mapped memory, and waits on what it polled",
    function()
      assert.equal("5.0\t0\t0\t0\n", run [[
        local step = gpu.kernel "__global__ void k(float *a, int n) { a[threadIdx.x + n]++; }"
        local data, stream = gpu.zeros(8, "f32"), gpu.stream()
        local on_host = gpu.zeros(8, { dtype = "f32", device = "cpu" })
        step:compile({ shape = 4, block = 4 }, data, 0)
        local builds = mock.counts().builds
        for _, n in ipairs { 0, 1, 2, 3, 0, 4 } do
          stream:copy(data, on_host)
          step:launch({ shape = 4, block = 4, stream = stream }, data, n)
          stream:copy(on_host, data)
          repeat until stream:done()
        end
        step:launch({ shape = 4, block = 4, stream = stream }, data, 5)
        assert(not pcall(gpu.synchronize))
        local counts = mock.counts()
        print(on_host[4], counts.builds - builds, counts.unpinned_copies,
          counts.polls_left_unwaited)
      ]])
    end)

  it("with no doubles, f32 arrays work and the rest says what to do", function()
    assert.matches('^3000.0\t1500.0\t0.5\n.*cl_khr_fp64.*on cpu.*float = "f32"', run [[
      local x = gpu.full(3000, 0.5, "f32")
      print((x * 1.5 + 0.25):sum(), x:cumsum()[3000], x:mean())
      print(select(2, pcall(gpu.kernel(function(a, b) a[gpu.index()] = b * b end), x, 0.1)))]])
  end)

  it("a block is held to its kernel's limit, which is below the device's", function()
    assert.matches("at most 256 threads, not 512", run [[
      local kernel = gpu.kernel "__global__ void k(int *a) { *a = 1; }"
      print(pcall(kernel.launch, kernel, { grid = 1, block = 512 }, gpu.zeros(1, "i32")))]])
  end)
end)
