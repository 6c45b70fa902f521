-- lua_gpu.h, through spec/embedder.c.
local gpu = require "gpu"
local host = require "embedder"
local support = require "spec.support"
local raises, quote = support.raises, support.quote

local BUILD = support.build_folder

local function ints(...) return string.pack(("i4"):rep(select("#", ...)), ...) end

local function memory_of(bytes)
  local memory = host.allocate(bytes)
  finally(function() host.release(memory) end)
  return memory
end

local SLOWLY_DOUBLE = [[function(a)
  local i, x = gpu.index(), 1.5
  for _ = 1, 200000 do x = math.sqrt(x + 2) end
  a[i] = a[i] * math.floor(x + 0.5)
end]]
local slowly_double = gpu.kernel(SLOWLY_DOUBLE)

local function assert_refused(text, result, message)
  assert.is_nil(result)
  assert.matches(text, message, 1, true)
end

describe("Lent memory", function()
  support.each_tier(function(device)
    it("is shared, not copied, and is not counted as used", function()
      collectgarbage()
      local used, memory = device:memory().used, memory_of(ints(1, 2, 3, 4, 5, 6, 7))
      local a, loan = host.lend(memory, "i32", { 3, 2 }, 4)
      assert.same({ { 2, 3 }, { 4, 5 }, { 6, 7 } }, a:totable())
      assert.is_true(device:memory().used <= used)
      slowly_double(a:reshape(6))
      assert.equal(ints(1, 4, 6, 8, 10, 12, 14), host.peek(memory))
      local before = a + 1
      host.poke(memory, ints(0, 50))
      assert.same({ 50, 5 }, { a[1][1], before[1][1] })
      a:assign(a * a)
      host.reclaim(loan)
      assert.equal(ints(0, 2500, 36, 64, 100, 144, 196), host.peek(memory))
    end)

    it("may be written by the host after luagpu_wait, which waits for readers too", function()
      local memory, stream = memory_of(ints(1, 2)), gpu.stream()
      local a, loan = host.lend(memory, "i32", { 2 })
      local copy = gpu.zeros(2, "i32")
      assert.is_true(host.wait(loan))
      slowly_double:launch({ stream = stream }, copy)
      stream:copy(copy, a)
      assert.is_true(host.wait(loan))
      host.poke(memory, ints(8, 9))
      assert.same({ 1, 2 }, copy:totable())
      gpu.kernel(function(b) b[3] = 1 end):launch({ shape = 1, stream = stream }, a)
      assert_refused("out of bounds", host.wait(loan))
      host.reclaim(loan)
    end)

    it("may have any length and the least alignment", function()
      local kernel = gpu.kernel [[
        __global__ void k(float4 *a, int n) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) a[i] = make_float4(a[i].y, a[i].z, a[i].w, a[i].x);
        }]]
      for _, count in ipairs { 1, 17, 3001 } do
        local memory = host.allocate(string.pack("ffff", 1, 2, 3, 4):rep(count) .. "\0\0\0\0")
        local a, loan = host.lend(memory, "f32", { 4 * count }, 4)
        kernel(a, count)
        assert.same({ 9 * count + 1.0 * (count - 1), 2 }, { a:sum(), a[#a] })
        host.reclaim(loan)
        host.release(memory)
      end
    end)

    it("is reclaimed only after queued work, and is then refused everywhere", function()
      local memory = memory_of(ints(1, 2, 3))
      local a, loan = host.lend(memory, "i32", { 3 })
      local view, stream, other = a:slice { 1, 2 }, gpu.stream(), gpu.zeros(3, "i32")
      slowly_double:launch({ stream = stream }, a)
      host.reclaim(loan)
      assert.equal(ints(2, 4, 6), host.peek(memory))
      local c_kernel = gpu.kernel "__global__ void k(int *a) { *a = 1; }"
      for _, use in ipairs {
        function() return a[1] end,
        function() view[1] = 0 end,
        function() return view:totable() end,
        function() return (a + 1):sum() end,
        function() return (other * a):totable() end,
        function() other:assign(a) end,
        function() return gpu.array { a, a } end,
        function() return tostring(a) end,
        function() slowly_double(view) end,
        function() slowly_double:launch({ stream = stream }, a) end,
        function() c_kernel(view) end,
      } do
        raises(use, "reclaimed")
      end
      a:free()
      assert.equal(ints(2, 4, 6), host.peek(memory))
    end)
  end)

  support.each_backend(function()
    it("gets a stream's copy before it is reclaimed", function()
      local memory = memory_of(ints(0, 0, 0))
      local a, loan = host.lend(memory, "i32", { 3 })
      gpu.stream():copy(a, gpu.range(4, 6, "i32"))
      host.reclaim(loan)
      assert.equal(ints(4, 5, 6), host.peek(memory))
    end)
  end)

  it("may overlap another loan", function()
    local memory = memory_of(gpu.range(1, 5000, { dtype = "i32", device = "cpu" }):tobytes())
    local low, first = host.lend(memory, "i32", { 4999 })
    local high, second = host.lend(memory, "i32", { 4999 }, 4)
    high:assign(low:slice { -1, 1, -1 })
    assert.same({ 4999, 1 }, { high[1], high[4999] })
    high:assign(low + 1)
    assert.same({ 2, 5000, 3 }, { high[1], high[2], high[4999] })
    host.reclaim(first)
    host.reclaim(second)
  end)

  it("has its queued work finished when the state closes, and may be reclaimed later", function()
    local memory = memory_of(ints(1, 2))
    host.reclaim(host.in_new_state(([[
      local host, memory = ...
      local a, loan = host.lend(memory, "i32", { 2 })
      local gpu = require "gpu"
      gpu.kernel(%q):launch({ stream = gpu.stream "cpu" }, a)
      return loan]]):format(SLOWLY_DOUBLE), memory))
    assert.equal(ints(2, 4), host.peek(memory))
  end)

  it("may be empty or have no axes, and is otherwise checked", function()
    local memory, nothing = host.allocate(ints(7, 8)), memory_of ""
    local empty, first = host.lend(nothing, "f64", { 0, 3 })
    local single, second = host.lend(memory, "i32", {})
    assert.same({ {}, 7 }, { empty:totable(), single:item() })
    host.reclaim(first)
    host.reclaim(second)
    assert_refused("float16", host.lend(memory, "float16", { 1 }))
    assert_refused("nil", host.lend(memory, nil, { 1 }))
    assert_refused("negative length", host.lend(memory, "i32", { -1 }))
    assert_refused("too large", host.lend(memory, "i32", { 1 << 40, 1 << 40 }))
    assert_refused("from 0 to 8 axes", host.lend(memory, "u8", { 1, 1, 1, 1, 1, 1, 1, 1, 1 }))
    assert_refused("aligned to 4 bytes", host.lend(memory, "i32", { 1 }, 1))
    assert_refused("the data is NULL", host.lend(nothing, "i32", { 1 }))
    host.release(memory)
  end)
end)

describe("An array that Lua made", function()
  support.each_backend(function(device)
    it("can be viewed, whatever its layout", function()
      local a = gpu.range(1, 6, "i32"):reshape(2, 3)
      assert.same({ ints(1, 2, 3, 4, 5, 6), "i32", { 2, 3 } }, { host.view(a) })
      assert.same({ ints(2, 5, 3, 6, 4, 7), "i32", { 3, 2 } }, { host.view(a:transpose() + 1) })
      assert.same({ "", "f64", { 0 } }, { host.view(gpu.zeros(0)) })
      a:free()
      assert_refused("freed", host.view(a))
      assert_refused("must be an array", host.view {})
      assert.is_true(host.ready(a))
    end)

    it("can be polled, and shows its kernel's fault", function()
      for _, stream in ipairs { false, gpu.stream() } do
        local a = gpu.range(1, 2, "i32")
        slowly_double:launch({ stream = stream or nil }, a)
        local deadline = gpu.clock() + 120
        repeat assert(gpu.clock() < deadline) until host.ready(a)
        assert.equal(ints(2, 4), (host.view(a)))
      end
      local a = gpu.zeros(1)
      gpu.kernel(function(b) b[2] = 1 end):launch({ shape = 1, stream = gpu.stream() }, a)
      assert_refused("out of bounds", host.view(a))
    end)

    it("can be exported, and outlives its handle and its state", function()
      local tensor = host.in_new_state(([[
        local host, gpu = ..., require "gpu"
        gpu.use %q
        local a = gpu.range(1, 6, "i32"):reshape(2, 3) * 10
        host.delete(host.to_dlpack(a))
        return host.to_dlpack(a:transpose():slice { 3, 2, -1 })]]):format(device.id))
      local kind = ({ cpu = 1, cuda = 2, opencl = 4 })[device.backend]
      assert.same({ kind, 0, 32, { 2, 2 }, { -1, 3 } }, { host.describe(tensor) })
      if device.backend == "opencl" then
        assert_refused("on the CPU or a CUDA device", host.from_dlpack(tensor))
        return host.delete(tensor)
      end
      local a <close> = host.from_dlpack(tensor)
      assert.equal(device, a.device)
      assert.same({ { 31, 61 }, { 21, 51 } }, (a + 1):totable())
      assert_refused("not ours to export", host.to_dlpack(a))
    end)
  end)

  it("is not ready while a stream writes it", function()
    local a, other = gpu.zeros(1, { device = "cpu" }), gpu.zeros(1, { device = "cpu" })
    gpu.kernel(function(b) while b[1] >= 0 do b[1] = 1 end end)
      :launch({ shape = 1, stream = gpu.stream "cpu", timeout = 0.5 }, a)
    assert.same({ false, false, true }, { host.ready(a), host.ready(a + 1), host.ready(other) })
    assert_refused("timed out", host.view(a))
  end)
end)

describe("A DLPack tensor", function()
  local function tensor(fields)
    local defaults = { device = 1, code = 0, bits = 32, shape = { 2, 2 } }
    for name, value in pairs(defaults) do fields[name] = fields[name] or value end
    return host.tensor(host.allocate(ints(1, 2, 3, 4, 5, 6)), fields)
  end

  it("becomes an array, and is deleted once, after its last view and its queued work", function()
    local before = host.deletions()
    local a = host.from_dlpack(tensor { strides = { -3, 2 }, byte_offset = 12 })
    assert.same({ { 4, 6 }, { 1, 3 } }, a:totable())
    local row, stream = a[1], gpu.stream "cpu"
    a:free()
    slowly_double:launch({ stream = stream }, row)
    assert.equal(before, host.deletions())
    row:free()
    stream:synchronize()
    assert.equal(before + 1, host.deletions())
  end)

  it("is left with the host when it is refused", function()
    for text, fields in pairs {
      ["no element type matches"] = { code = 2, bits = 16 },
      ["device type is 7"] = { device = 7 },
      ["may overlap"] = { strides = { 0, 1 } },
      ["too large"] = { strides = { math.mininteger, 1 } },
      ["aligned"] = { byte_offset = 2 },
    } do
      local refused, before = tensor(fields), host.deletions()
      assert_refused(text, host.from_dlpack(refused))
      collectgarbage()
      assert.equal(before, host.deletions())
      host.delete(refused)
    end
  end)

  it("passes to and from NumPy", function()
    if support.sanitizer then return pending "Python is not built with the sanitizer" end
    for _, python in ipairs { "python3", "/usr/bin/python3" } do
      if select(2, support.run(python .. " -c 'from numpy import from_dlpack'")) == 0 then
        return assert.same({ "exchanged\n", 0 },
          { support.run(python .. " spec/numpy_exchange.py " .. quote(BUILD .. "/gpu.so")) })
      end
    end
    pending "NumPy is not installed"
  end)
end)

describe("The static library", function()
  it("is installed with a header and a pkg-config file that serve C and C++", function()
    local folder <close> = support.temporary_folder { ["host.c"] = [[
      #include <lua_gpu.h>
      #ifdef __cplusplus
      #include <lua.hpp>
      #else
      #include <lauxlib.h>
      #endif
      int error_set, arena_try; /* names that the library has too */
      int main(void) {
          float data[] = {1, 2, 3};
          const int64_t shape[] = {3};
          lua_State *L = luaL_newstate();
          LuaGpuLoan *loan = luagpu_lend(L, data, "f32", 1, shape);
          lua_setglobal(L, "a");
          int status = luaL_dostring(L, "a:assign(a * a)");
          luagpu_reclaim(loan);
          lua_close(L);
          return status || printf("%g\n", data[2]) < 0;
      }]] }
    -- The variables that `make test` was given reach this `make` through MAKEFLAGS.
    local output, status = support.run("make -s install PREFIX=" .. quote(folder.path))
    assert(status == 0, output)
    for _, compiler in ipairs { "cc -std=c99", "c++ -x c++" } do
      assert.same({ "9\n", 0 }, { support.run(([[
        cd %s && %s -Wall -pedantic $SANITIZER_FLAGS host.c -o host \
          $(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --cflags --libs lua-gpu) && ./host]])
        :format(quote(folder.path), compiler)) })
    end
  end)
end)
