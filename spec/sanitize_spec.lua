local gpu = require "gpu"
local support = require "spec.support"
local workloads = require "bench.workloads"

local function ints(count)
  return gpu.zeros(count, { dtype = "i32", device = "cpu" })
end

--- The body starts on line 4.
local function launch(body, grid, a, b)
  local kernel = gpu.kernel([[
    __global__ void k(int *a, int *b) {
      __shared__ int s[64];
      int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
      ]] .. body .. "}", { sanitize = true })
  kernel:launch({ grid = grid or 1, block = 64 }, a or ints(2000), b or ints(2000))
end

local function reports(body, ...)
  support.raises(function() launch(body) end, ...)
end

describe("sanitize", function()
  it("names both lines and both threads of a race in shared memory", function()
    reports("s[t] = t;\n a[t] = s[63 - t];", "data race in shared memory: read at index 63 of 's'",
      ":5:", "thread (0, 0, 0) of block (0, 0, 0)", "this write of 's'", ":4:", "thread (63, 0, 0)")
    launch "s[t] = t; __syncthreads(); a[t] = s[63 - t];"
  end)

  it("finds a write that overtakes a read", function()
    local body = "s[t] = t; __syncthreads(); int x = s[0]; %s if (t == 63) s[0] = 7; a[t] = x;"
    reports(body:format "", "data race", "write at index 0", "this read")
    launch(body:format "__syncthreads();")
  end)

  it("finds races between blocks, which no barrier orders", function()
    local body = "__syncthreads(); if (t == 0) a[0] += 1;"
    launch(body)
    support.raises(function() launch(body, 2) end, "data race in global memory", "block (1, 0, 0)",
      "block (0, 0, 0)")
  end)

  it("finds races in kernels that do not use their blocks", function()
    support.raises(function() launch("a[i % 1900] = i;", 30) end, "index 0 of 'a'",
      "thread (44, 0, 0) of block (29, 0, 0)")
  end)

  it("follows two names for one array, and parts of an element", function()
    local both, body = ints(65), "a[t] = b[t + 1] + 1;"
    launch(body)
    support.raises(function() launch(body, 1, both, both) end, "of 'a'", "this read of 'b'")
    launch "((char *)a)[t] = t;"
    reports("((char *)a)[t] = t + 1; b[t] = a[t];", "data race")
  end)

  it("allows atomics among themselves, and stores of one value", function()
    launch("atomicAdd(a, 1); b[0] = 5;", 3)
    reports("atomicAdd(a, 1); if (t == 63) b[0] = a[0];", "data race", "atomic write")
  end)

  it("allows a loop of swaps to start from a plain read", function()
    local total = ints(1)
    launch("int old = a[0], seen; do old = atomicCAS(a, seen = old, old + 1); while (old != seen);",
      3, total)
    assert.equal(192, total[1])
  end)

  it("allows a warp to run in step through volatile memory, but not two", function()
    local body = "s[t] = 1; __syncthreads(); volatile int *v = s; if (t < %d) v[t] += v[t + 16];"
    launch(body:format(32))
    reports(body:format(48), "data race")
  end)

  it("allows blocks to pass values behind a fence", function()
    launch([[
      if (t == 0) {
        a[blockIdx.x] = 1;
        __threadfence();
        if (atomicAdd(b, 1) == 2) b[1] = a[0] + a[1] + a[2];
      }]], 3)
    support.raises(function() launch("if (t == 0) a[0] += 1; __threadfence();", 2) end, "data race")
  end)

  it("finds races between blocks before they signal, and after", function()
    local body = "if (t == 0) { %s __threadfence(); atomicAdd(b, 1); %s }"
    for _, racy in ipairs { body:format("a[0] += 1;", ""), body:format("", "a[0] += 1;") } do
      support.raises(function() launch(racy, 2) end, "data race in global memory", "of 'a'")
    end
  end)

  it("allows what a lock guards, and finds the races outside it", function()
    local body = "%s while (atomicCAS(b, 0, 1)) {} a[0] += 1; __threadfence(); %s;"
    for _, release in ipairs { "atomicExch(b, 0)", "*b = 0" } do
      local total = ints(2)
      launch(body:format("s[t] = t; __syncthreads(); s[63 - t] += 1;", release), 3, total)
      assert.equal(192, total[1])
    end
    reports(body:format("s[t] = t; s[63 - t] += 1;", "atomicExch(b, 0)"), "of 's'")
    reports(body:format("", "atomicExch(b, 0); a[1] += 1"), "data race", "index 1 of 'a'")
  end)

  it("allows one thread to wait for its whole block", function()
    local body = [[
      if (t == 0 && blockIdx.x < 2) while (!((volatile int *)b)[blockIdx.x + 1]) {}
      %s
      a[i] = a[i + 64] + 1;
      __threadfence();
      __syncthreads();
      if (t == 0) b[blockIdx.x] = 1;]]
    local chain = ints(256)
    launch(body:format "__syncthreads();", 3, chain)
    assert.equal(3, chain[64])
    support.raises(function() launch(body:format "", 3) end, "data race in global memory")
  end)

  it("finds reads of shared memory that this block has not written", function()
    local body = "if (blockIdx.x == 0 || t < 60) s[t] = 1; __syncthreads(); a[i] = s[t];"
    launch(body)
    support.raises(function() launch(body, 2) end,
      "use of unwritten shared memory: read at index 60 of 's'", "block (1, 0, 0)")
    reports("atomicAdd(&s[0], 1);", "unwritten", "atomic write")
  end)

  it("counts from 1 in Lua, where warp_sync orders a warp", function()
    local kernel = gpu.kernel(function(out, distance)
      local tile, t = gpu.shared("i32", 64), gpu.thread_idx()
      tile[t] = t
      gpu.warp_sync()
      out[t] = tile[(t - 1 ~ distance) + 1]
    end, { sanitize = true })
    kernel:launch({ grid = 1, block = 64 }, ints(64), 31)
    support.raises(function() kernel:launch({ grid = 1, block = 64 }, ints(64), 32) end,
      "index 33 of 'tile'", "thread (1, 1, 1)", "thread (33, 1, 1)")
  end)

  it("keeps the other checks", function()
    reports("a[t - 1] = 0;", "out of bounds")
    reports("if (t < 5) __syncthreads(); a[t] = 1;", "only some")
    support.raises(function() gpu.kernel("", { sanitize = true, check = false }) end, "sanitize")
  end)

  it("raises no false alarm on the workloads, and changes no result", function()
    for _, group in ipairs(workloads.small_size()) do
      for _, workload in ipairs(group) do
        for _, extension in ipairs { "cu", "lua" } do
          local options = { device = "cpu", extension = extension }
          local plain = workloads.run(workload, options)
          options.sanitize = true
          assert.same(plain, (workloads.run(workload, options)))
        end
      end
    end
  end)
end)
