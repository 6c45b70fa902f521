local gpu = require "gpu"
local support = require "spec.support"
local raises = support.raises

local kernels = gpu.module [[
  #define EACH(n) int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n)
  __global__ void add(int *to, const int *from, int n) { EACH(n) to[i] += from[i]; }
  /* It takes long enough for a missing wait to show. */
  __global__ void slowly_add(int *to, int amount, int n) {
    EACH(n) {
      unsigned hash = i;
      for (int round = 0; round < 3000; round++) hash = hash * 31 + (hash >> 7);
      to[i] += amount + (hash == 1 && n < 0);
    }
  }
  __global__ void overrun(int *a, int n) { a[n] = 1; }
  __global__ void spin(int *a) { for (unsigned x = 1; x; x += 2) *a = x; }
]]

local N = 256

local function add(stream, to, from)
  kernels.add:launch({ shape = N, stream = stream }, to, from, N)
end

local function slowly_add(stream, to, amount)
  kernels.slowly_add:launch({ shape = N, stream = stream }, to, amount, N)
end

local function overrun(stream, array)
  kernels.overrun:launch({ shape = 1, stream = stream }, array, N)
end

local function zeros() return gpu.zeros(N, "i32") end

local function assert_all(expected, array)
  assert.equal(string.pack("i4", expected):rep(N), array:tobytes())
end

local function poll(stream_or_event)
  local deadline = gpu.clock() + 120
  repeat assert(gpu.clock() < deadline, "it never got done") until stream_or_event:done()
end

describe("A stream", function()
  after_each(function() collectgarbage() end)

  support.each_backend(function(device)
    it("belongs to a device, and starts out done", function()
      local stream = gpu.stream()
      assert.equal(device, stream.device)
      assert.equal(("stream(%s)"):format(device.id), tostring(stream))
      poll(stream)
      stream:record():synchronize()
    end)

    it("runs its launches in order, and can be polled", function()
      local stream, a, b = gpu.stream(), zeros(), zeros()
      slowly_add(stream, a, 2)
      add(stream, b, a)
      local middle = stream:record()
      add(stream, b, b)
      poll(stream)
      assert.is_true(middle:done())
      assert_all(4, b)
    end)

    it("runs Lua kernels, with the numbers that they captured at the launch", function()
      local stream, a, amount = gpu.stream(), zeros(), 1
      local kernel = gpu.kernel(function(array)
        local i = gpu.index()
        array[i] = array[i] * 10 + amount
      end)
      slowly_add(stream, a, 7)
      for value = 1, 3 do
        amount = value
        kernel:launch({ stream = stream }, a)
      end
      assert_all(7123, a)
    end)

    for way, read in pairs {
      ["an element"] = function(a) return a[N] end,
      ["a table"] = function(a) return a:totable()[N] end,
      ["a clone"] = function(a) return a:clone()[N] end,
      ["a view"] = function(a) return a:slice({ -1, 1, -1 }):totable()[1] end,
      ["a copy on cpu"] = function(a) return a:to "cpu"[N] end,
      ["a reduction"] = function(a) return (a + 0):max() end,
      ["a plain launch"] = function(a)
        local b = zeros()
        add(nil, b, a)
        return b[N]
      end,
    } do
      it("is waited for by " .. way, function()
        local a = zeros()
        slowly_add(gpu.stream(), a, 5)
        assert.equal(5, read(a))
      end)
    end

    it("reads an input as it was at the launch", function()
      local stream, from, to = gpu.stream(), gpu.full(N, 3, "i32"), zeros()
      for _, overwrite in ipairs {
        function() from:assign(0) end,
        function() from[N] = 0 end,
        function() from:assign(("\0"):rep(4 * N)) end,
        function() slowly_add(gpu.stream(), from, 1) end,
      } do
        from:assign(3)
        to:assign(0)
        slowly_add(stream, to, 1)
        add(stream, to, from)
        overwrite()
        assert_all(4, to)
      end
    end)

    it("leaves an earlier expression its value", function()
      local a = gpu.full(N, 3, "i32")
      local doubled = a * 2
      slowly_add(gpu.stream(), a, 1)
      assert_all(6, doubled)
      assert_all(4, a)
    end)

    it("waits for an event", function()
      local first, second, a = gpu.stream(), gpu.stream(), zeros()
      slowly_add(first, a, 1)
      local event = first:record()
      second:wait(event)
      second:record():synchronize()
      assert.is_true(event:done())
    end)

    it("agrees with plain Lua over random work on four streams", function()
      math.randomseed(7)
      local streams = { gpu.stream(), gpu.stream(), gpu.stream(), gpu.stream() }
      local arrays, expected = {}, {}
      for i = 1, 5 do arrays[i], expected[i] = gpu.full(N, i, "i32"), i end
      for _ = 1, 150 do
        local stream, to, from = streams[math.random(5)], math.random(5), math.random(5)
        local choice = math.random(8)
        if choice <= 3 and expected[to] + expected[from] < 1e9 then
          add(stream, arrays[to], arrays[from])
          expected[to] = expected[to] + expected[from]
        elseif choice <= 5 then
          slowly_add(stream, arrays[to], 1)
          expected[to] = expected[to] + 1
        elseif choice == 6 and stream then
          stream:copy(arrays[to], arrays[from])
          expected[to] = expected[from]
        elseif choice == 7 then
          arrays[to]:free()
          arrays[to], expected[to] = gpu.full(N, from, "i32"), from
        else
          assert.equal(expected[from], arrays[from][N])
        end
      end
      for i = 1, 5 do assert_all(expected[i], arrays[i]) end
    end)

    it("keeps what was dropped while its work was queued", function()
      local to = zeros()
      do
        local stream <close> = gpu.stream()
        local from <close> = gpu.full(N, 3, "i32")
        slowly_add(stream, to, 1)
        gpu.kernel "__global__ void k(int *a, const int *b) { a[threadIdx.x] += b[threadIdx.x]; }"
          :launch({ grid = 1, block = N, stream = stream }, to, from)
      end
      for _ = 1, 3 do collectgarbage() end
      local reuse = gpu.full(N, 100, "i32")
      assert_all(4, to)
      assert_all(100, reuse)
    end)

    it("gives dropped memory back in time for a limit", function()
      collectgarbage()
      gpu.synchronize()
      local stream, to = gpu.stream(), zeros()
      support.with_settings({ memory_limit = device:memory().used + 3 * 4 * N }, function()
        for _ = 1, 20 do
          slowly_add(stream, to, 1)
          add(stream, to, gpu.ones(N, "i32"))
        end
      end)
      assert_all(40, to)
    end)

    it("copies to and from the host in the background", function()
      local stream, on_device = gpu.stream(), zeros()
      local from, to = gpu.full(N, 3, { dtype = "i32", device = "cpu" }), zeros():to "cpu"
      stream:copy(on_device, from)
      from:assign(0)
      slowly_add(stream, on_device, 1)
      assert.equal(to, stream:copy(to, on_device))
      slowly_add(stream, on_device, 1)
      assert_all(4, to)
      assert_all(5, on_device)
      local converted = gpu.zeros(N // 2, { device = "cpu" })
      stream:copy(converted, on_device:slice { 1, N, 2 })
      assert.equal(5.0, converted[N // 2])
    end)

    describe("with a fault", function()
      local FAULT = "out of bounds write at index 256 of 'a'"

      for way, wait in pairs {
        ["stream:synchronize"] = function(stream) stream:synchronize() end,
        ["event:synchronize"] = function(stream) stream:record():synchronize() end,
        ["gpu.synchronize"] = gpu.synchronize,
        ["reading what it wrote"] = function(_, a) return a[1] end,
        ["reading after polling"] = function(stream, a)
          poll(stream)
          return a[1]
        end,
        ["reading what was made from that"] = function(_, a)
          local b, other = zeros(), gpu.stream()
          add(other, b, a)
          poll(other)
          return b[1]
        end,
      } do
        it("raises it once, from " .. way, function()
          local stream, a = gpu.stream(), zeros()
          overrun(stream, a)
          raises(function() wait(stream, a) end, FAULT)
          gpu.synchronize()
          slowly_add(stream, a, 1)
          assert_all(1, a)
        end)
      end

      it("leaves other streams alone, and outlasts its handle", function()
        local other, b = gpu.stream(), zeros()
        overrun(gpu.stream(), zeros())
        collectgarbage()
        slowly_add(other, b, 1)
        other:synchronize()
        assert_all(1, b)
        raises(gpu.synchronize, FAULT)
      end)
    end)

    it("prints in order, by the time that it is done or the state closes", function()
      assert.same({ "1\n2\npolled\n3\n", 0 }, { support.run_lua([[
        local gpu = require "gpu"
        local say = gpu.kernel '__global__ void say(int n) { printf("%d\\n", n); }'
        local config = { shape = 1, stream = gpu.stream() }
        say:launch(config, 1)
        say:launch(config, 2)
        repeat until config.stream:done()
        print "polled"
        say:launch(config, 3)]], { LUA_GPU_DEVICE = device.id }) })
    end)

    it("can be made and dropped without end", function()
      local a = zeros()
      local ones = gpu.ones(N, "i32")
      for _ = 1, 300 do add(gpu.stream(), a, ones) end
      assert_all(300, a)
    end)

    it("refuses what is not its own", function()
      local stream, a = gpu.stream(), zeros()
      raises(function() add("stream", a, a) end, "stream must be a stream from gpu.stream()")
      raises(function() stream:wait(stream) end, "must be an event from stream:record()")
      raises(function() stream:copy(a, gpu.zeros(3)) end, "cannot broadcast")
      if device.backend ~= "cpu" then
        raises(function() add(gpu.stream "cpu", a, a) end, device.id, "but the stream is on cpu")
        raises(function() gpu.stream "cpu":copy(a, a) end, "a stream on cpu cannot copy")
      end
      stream:close()
      raises(function() add(stream, a, a) end, "this stream was closed")
      raises(function() stream:done() end, "this stream was closed")
    end)
  end)

  support.each_tier(function()
    it("never makes the caller wait to launch, poll, free or collect", function()
      local stream, other, a, b = gpu.stream(), gpu.stream(), zeros(), zeros()
      slowly_add(nil, b, 1)
      kernels.spin:launch({ shape = 1, stream = stream, timeout = 1 }, a)
      a:free()
      collectgarbage()
      slowly_add(other, b, 1)
      assert_all(2, b)
      assert.is_false(stream:done())
      raises(function() stream:synchronize() end, "kernel 'spin' timed out")
      assert.is_true(stream:done())
    end)

    it("holds more launches than it has room for", function()
      local stream, a, ones = gpu.stream(), zeros(), gpu.ones(N, "i32")
      for _ = 1, 10000 do add(stream, a, ones) end
      assert_all(10000, a)
    end)
  end)

  it("is refused past 256 on a device", function()
    local output = support.run_lua [[
      local gpu, streams = require "gpu", {}
      print(select(2, pcall(function()
        for i = 1, 257 do streams[i] = gpu.stream "cpu" end
      end)), #streams)]]
    assert.matches("too many streams: cpu can have 256 at a time\t256\n$", output)
  end)
end)
