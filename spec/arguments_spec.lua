local gpu = require "gpu"
local support = require "spec.support"

local raises = support.raises
local ONCE = { shape = 1 }

local SOURCE = [[
  struct Range { int low, high; };
  struct Light { float3 colour; struct Range range; short steps[2]; };
  struct Mixed { int count; float weight; };
  struct Span { const int *items; int count; };

  __global__ void scalars(long long *whole, double *real, bool flag, signed char tiny,
                          unsigned short small, int count, unsigned mask, long long big,
                          unsigned long long huge, float single, double twice) {
    whole[0] = flag; whole[1] = tiny; whole[2] = small; whole[3] = count;
    whole[4] = mask; whole[5] = big; whole[6] = huge;
    real[0] = single; real[1] = twice;
  }
  __global__ void groups(float *out, struct Light light, struct Span span) {
    out[0] = light.colour.x; out[1] = light.colour.z; out[2] = light.range.high;
    out[3] = light.steps[1]; out[4] = span.items[span.count - 1];
  }
  __global__ void pointers(int *out, const void *any, const char *text, const struct Mixed *mixed) {
    out[0] = *(const int *)any; out[1] = text[1]; out[2] = mixed->count;
  }
]]

support.each_device(function(device)
  local module = gpu.module(SOURCE)

  describe("scalar arguments", function()
    local whole, real = gpu.zeros(7, "i64"), gpu.zeros(2, "f64")

    local function launch_with(position, value)
      local values = { true, -128, 65535, -7.0, 2 ^ 32 - 1, math.mininteger, -1, 0.1, 3 }
      values[position] = value
      module.scalars:launch(ONCE, whole, real, table.unpack(values, 1, 9))
    end

    it("arrive converted", function()
      launch_with(1, true)
      assert.same({ 1, -128, 65535, -7, (1 << 32) - 1, math.mininteger, -1 }, whole:totable())
      assert.same({ string.unpack("f", string.pack("f", 0.1)), 3 }, real:totable())
    end)

    it("are refused by name when they do not fit", function()
      raises(function() launch_with(4, 1.5) end, "#6", "'scalars'", "'count' (int)", "1.5")
      raises(function() launch_with(4, 2 ^ 40) end, "'count'", "out of range")
      raises(function() launch_with(2, 128) end, "'tiny'", "out of range")
      raises(function() launch_with(5, -1) end, "'mask'", "out of range")
      raises(function() launch_with(8, "1") end, "'single'", "expected a number")
      raises(function() launch_with(9, nil) end, "'twice'", "nil")
      raises(function() launch_with(9, real) end, "'twice'", "an array of f64")
      raises(function() launch_with(1, 2) end, "'flag'", "boolean")
    end)

    it("are counted", function()
      raises(function() module.groups:launch(ONCE, real) end, "3 arguments", "'light' is missing")
      raises(function() module.groups:launch(ONCE, 1, 2, 3, 4) end, "(out, light, span)", "got 4")
    end)
  end)

  describe("tables", function()
    local out, items = gpu.zeros(5, "f32"), gpu.array({ 8, 9 }, "i32")
    local LIGHT = { { 1, 2, 3 }, { 4, 5 }, { 6, 7 } }

    it("fill structs and vectors, by position or by name", function()
      module.groups:launch(ONCE, out, LIGHT, { items, 2 })
      assert.same({ 1, 3, 5, 7, 9 }, out:totable())
      local named = { colour = { z = 1, y = 2, x = 3 }, range = { 0, high = 4 }, steps = { 0, 6 } }
      module.groups:launch(ONCE, out, named, { count = 1, items = items })
      assert.same({ 3, 1, 4, 6, 8 }, out:totable())
    end)

    it("are refused with the member's path", function()
      local function refused(light, ...)
        raises(function() module.groups:launch(ONCE, out, light, { items, 2 }) end, "#2", ...)
      end
      refused(5, "'light'", "a table of 3 members")
      refused({ { 1, 2 }, { 4, 5 }, { 6, 7 } }, "'light.colour.z'", "nil")
      refused({ { 1, 2, 3, 4 }, { 4, 5 }, { 6, 7 } }, "'light.colour'", "has more")
      refused({ { 1, 2, 3 }, { 4, 5, hihg = 6 }, { 6, 7 } }, "'light.range'", "has more")
      refused({ { 1, 2, 3 }, { 4, 5 }, { 6, 1e6 } }, "'light.steps[2]'", "out of range")
    end)

    it("cannot pull an array from under the launch", function()
      local doomed = gpu.zeros(5, "f32")
      local freeing = setmetatable({}, {
        __index = function(_, key)
          doomed:free()
          return LIGHT[key]
        end,
      })
      raises(function() module.groups:launch(ONCE, doomed, freeing, { items, 2 }) end, "'out'",
        "freed")
      local fleeting = setmetatable({}, {
        __index = function(_, key)
          collectgarbage()
          return key == 1 and gpu.array({ 42 }, "i32") or 1
        end,
      })
      module.groups:launch(ONCE, out, LIGHT, fleeting)
      assert.equal(42, out[5])
    end)
  end)

  describe("array arguments", function()
    local out, numbers = gpu.zeros(3, "i32"), gpu.array({ 5, 0x0700, 9 }, "i32")

    local function refused(first, second, ...)
      raises(function() module.pointers:launch(ONCE, first, second, numbers, numbers) end, ...)
    end

    it("serve void, char and mixed structs whatever their type, and may be views", function()
      local bytes = gpu.frombytes(string.pack("i4i4", 0, 77))
      module.pointers:launch(ONCE, out, bytes:slice { 5 }, numbers:slice { 2 }, numbers)
      assert.same({ 77, 7, 5 }, out:totable())
    end)

    it("must have the right type, layout and alignment", function()
      refused(gpu.zeros(3, "u32"), numbers, "'out'", "array of i32", "array of u32")
      refused({ 1, 2, 3 }, numbers, "'out'", "got a table")
      refused(out:slice { 3, 1, -1 }, numbers, "'out'", "not contiguous")
      refused(out, gpu.zeros(8, "u8"):slice { 2 }, "'any'", "aligned to 4")
      local freed = gpu.zeros(1)
      freed:free()
      refused(out, freed, "'any'", "freed")
    end)

    it("must be on one device, which need not be the default", function()
      for _, other in ipairs(gpu.devices()) do
        if other ~= device then
          refused(out, numbers:to(other), "'any'", other.id, device.id)
        end
      end
      gpu.use "cpu"
      module.pointers:launch(ONCE, out, numbers, numbers, numbers)
      assert.same({ 5, 0, 5 }, out:totable())
    end)
  end)

  it("sizes a __local parameter by its count of elements", function()
    local kernel = gpu.kernel [[
      kernel void swap(global long *out, local long *staged) {
        staged[get_local_id(0)] = get_local_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = staged[1 - get_local_id(0)];
      }]]
    local out, config = gpu.zeros(2, "i64"), { grid = 1, block = 2 }
    kernel:launch(config, out, 2)
    assert.same({ 1, 0 }, out:totable())
    raises(function()
      kernel:launch(config, out, 1)
      gpu.synchronize()
    end, "out of bounds", "'staged', which has 1 element")
    raises(function() kernel:launch(config, out, out) end, "'staged'", "count")
    raises(function() kernel:launch(config, out, device.max_shared) end, "shared memory")
    raises(function() kernel:launch(config, out, math.maxinteger) end, "'staged'", "shared memory")
  end)
end)
