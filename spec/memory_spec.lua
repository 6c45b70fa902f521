local gpu = require "gpu"
local support = require "spec.support"

local raises = support.raises
local MB = 1 << 20

--- A table that reads as `contents`, and calls `action` whenever it is read.
local function trap(contents, action)
  return setmetatable({}, {
    __len = function() return #contents end,
    __index = function(_, key)
      action()
      return contents[key]
    end,
  })
end

support.each_device(function(device)
  local baseline
  local function used() return device:memory().used - baseline end

  before_each(function()
    collectgarbage()
    device:trim()
    baseline = device:memory().used
  end)

  describe("releasing", function()
    it("happens on free, on close and on collection", function()
      local array = gpu.zeros(1000, "u8")
      assert.equal(1000, used())
      array:free()
      array:free()
      do
        local _ <close> = gpu.zeros(2000, "u8")
        assert.equal(2000, used())
      end
      assert.equal(0, used())
      gpu.zeros(3000, "u8")
      collectgarbage()
      assert.equal(0, used())
    end)

    it("waits for the last view", function()
      local array = gpu.range(1, 100, "u8")
      local view = array:slice { 99, 100 }
      array:free()
      gpu.zeros(100, "u8"):free()
      assert.same({ 100, { 99, 100 } }, { used(), view:totable() })
      view:free()
      assert.equal(0, used())
    end)

    it("makes every later use an error", function()
      local freed, other = gpu.zeros(2), gpu.zeros(2)
      freed:free()
      for _, method in ipairs { "totable", "tobytes", "clone", "item", "slice", "transpose" } do
        raises(function() freed[method](freed) end, "freed")
      end
      for _, key in ipairs { 1, 5, "shape", "size", "dtype", "device" } do
        raises(function() return freed[key] end, "freed")
      end
      raises(function() return #freed end, "freed")
      raises(function() freed[1] = 0 end, "freed")
      raises(function() freed:assign(0) end, "freed")
      raises(function() freed:astype "f32" end, "freed")
      raises(function() freed:to "cpu" end, "freed")
      raises(function() freed:reshape(2) end, "freed")
      raises(function() other:assign(freed) end, "freed")
      raises(function() gpu.array { other, freed } end, "freed")
      assert.equal("array(freed)", tostring(freed))
    end)

    it("is noticed when a metamethod does it in the middle of a call", function()
      local calls = {
        assign = { 1, 2 },
        slice = { 1, 2 },
        reshape = { 2, 1 },
        transpose = { 1 },
        clone = {},
        astype = { dtype = "f32" },
      }
      for method, argument in pairs(calls) do
        local array = gpu.zeros(2)
        local freeing = trap(argument, function() array:free() end)
        raises(function() array[method](array, freeing) end, "freed")
      end
    end)
  end)

  it("keeps a kernel that a finaliser revived, through a collection in mid-launch", function()
    local source = "__global__ void sum(int *out, int2 pair) { out[0] = pair.x + pair.y; }"
    local out, revived = gpu.zeros(1, "i32"), nil
    do
      local kernel = gpu.kernel(source)
      setmetatable({}, { __gc = function() revived = kernel end })
    end
    collectgarbage()
    revived(out, trap({ 3, 4 }, collectgarbage))
    assert.equal(7, out[1])
  end)

  describe("the pool", function()
    it("reuses memory, and gives it back when asked", function()
      gpu.ones(MB, "u8"):free()
      assert.equal(MB, device:memory().cached)
      local again = gpu.zeros(MB // 4, "i32")
      assert.same({ 0, 0 }, { device:memory().cached, again[#again] })
      again:free()
      device:trim()
      assert.equal(0, device:memory().cached)
    end)

    it("keeps dropped arrays from piling up, with no limit set", function()
      local most = 0
      for _ = 1, 100 do
        gpu.zeros(8 * MB, "u8")
        most = math.max(most, used() + device:memory().cached)
      end
      assert.is_true(most <= 16 * MB + 4 * 1024 * collectgarbage "count", most)
    end)

    if not device.is_gpu then
      it("gives zeros, whether their memory is new or not", function()
        for _, size in ipairs { 3 * MB, 3 * MB, 40 * MB, 40 * MB } do
          local a <close> = gpu.zeros(size, "u8")
          assert.equal(0, a:max())
          a:assign(1)
        end
      end)

      it("keeps little of the host's memory after a collection", function()
        gpu.zeros(50 * MB, "u8"):free()
        collectgarbage()
        assert.is_true(device:memory().cached <= 4 * MB)
      end)
    end

    it("says what was asked for when the limit is reached, and carries on", function()
      local settings = gpu.configure()
      finally(function() gpu.configure(settings) end)
      gpu.configure { memory_limit = baseline + 10 * MB }
      assert.equal(baseline + 10 * MB, device:memory().total)
      local kept = gpu.full(6 * MB, 7, "u8")
      raises(function() kept:clone() end, "out of memory", device.id, "6.0 MiB", "memory_limit")
      assert.same({ 7, 4 * MB }, { kept[#kept], #gpu.zeros(4 * MB, "u8") })
    end)
  end)

  it("survives finalisers that run before and after its own in lua_close", function()
    local output, status = support.run_lua(
      [[
        local gpu, array, kernel
        local function use()
          print(pcall(function() kernel(gpu.zeros(2, "i32")) return "made" end))
          print(pcall(function() return array[1] end))
        end
        after_ours = setmetatable({}, { __gc = use })
        gpu = require "gpu"
        after_the_array = setmetatable({}, { __gc = use })
        array = gpu.zeros(2, "i32")
        kernel = gpu.kernel "__global__ void one(int *a) { a[threadIdx.x] = 1; }"
        before_all = setmetatable({}, { __gc = use })
        kernel(array)
      ]],
      { LUA_GPU_DEVICE = device.id }
    )
    assert.equal(0, status, output)
    assert.matches("^true\tmade\ntrue\t1\ntrue\tmade\nfalse.*freed\n.*closing\n.*closing\n$",
      output)
  end)
end)

describe("A loop that makes arrays", function()
  it("still lets Lua collect garbage that has grown old", function()
    local output = support.run_lua([[
      local gpu, most = require "gpu", 0
      collectgarbage "generational"
      for round = 1, 400 do
        local old = ("x"):rep(20000 + round)
        for _ = 1, 8 do gpu.zeros(#old):free() end
        most = math.max(most, collectgarbage "count")
      end
      print(most)]], { LUA_GPU_DEVICE = "cpu" })
    assert.is_true(tonumber(output) < 2000, output)
  end)
end)
