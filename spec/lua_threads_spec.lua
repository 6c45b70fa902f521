local gpu = require "gpu"
local support = require "spec.support"

--- The first 53 bits of Philox's output, as a fraction.
local function fraction(first_word, second_word)
  return ((first_word << 32 | second_word) >> 11) / 2 ^ 53
end

-- Random123's known answers for philox4x32-10: the key, the counter's halves, and two words out.
local KNOWN = {
  { 0, 0, 0, fraction(0x6627e8d5, 0xe169c58d) },
  { -1, -1, -1, fraction(0x408f276d, 0x41c83b0e) },
  { 0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e, fraction(0xd16cfe09, 0x94fdcceb) },
}

describe("Threads of a Lua kernel", function()
  support.each_device(function(device)
    it("know their places, from 1", function()
      local out = gpu.zeros({ 2, 6, 8 }, "i64")
      gpu.kernel [[function(out)
        local x, y, z = gpu.global_idx()
        local tx, ty, tz = gpu.thread_idx()
        local bx, by, bz = gpu.block_idx()
        local width, height, depth = gpu.block_dim()
        local across, down, deep = gpu.grid_dim()
        assert(x == (bx - 1) * width + tx and y == (by - 1) * height + ty)
        assert(z == (bz - 1) * depth + tz and across == 2 and down == 3 and deep == 2)
        out[z][y][x] = ((z - 1) * 6 + y - 1) * 8 + x
      end]]:launch({ grid = { 2, 3, 2 }, block = { 4, 2, 1 } }, out)
      assert.same(gpu.range(1, 96):totable(), out:reshape(96):totable())
    end)

    it("share memory across a barrier, and all run when the shape is rounded up", function()
      local reverse = gpu.kernel(function(x)
        local tile, i, t = gpu.shared("i64", 2, 4), gpu.index(), gpu.thread_idx()
        tile[(t - 1) // 4 + 1][(t - 1) % 4 + 1] = i <= #x and x[i] or -1
        gpu.barrier()
        if i <= #x then
          x[i] = tile[(8 - t) // 4 + 1][(8 - t) % 4 + 1]
        end
      end)
      local x = gpu.range(1, 13)
      support.raises(function() reverse(x) end, "needs a block")
      reverse:launch({ block = 8 }, x)
      assert.same({ 8, 7, 6, 5, 4, 3, 2, 1, -1, -1, -1, 13, 12 }, x:totable())
    end)

    it("have private arrays, which start as zeros", function()
      local out = gpu.zeros(70, "i64")
      gpu.kernel(function()
        local i = gpu.index()
        for _ = 1, 2 do
          local counts = gpu.private("i32", 50)
          for k = 1, i do
            counts[k % 50 + 1] = counts[k % 50 + 1] + k
          end
          out[i] = counts[4]
        end
      end)()
      assert.same({ 0, 3, 3, 56 }, { out[2], out[3], out[52], out[53] })
    end)

    it("update atomically, and get the old value", function()
      local n = 1000
      local cells = gpu.array({ { 0, 5000, 0 }, { 0, 0, 0 } }, "i32")
      local total, tickets, sums = gpu.zeros(1), gpu.zeros(n, "u8"), gpu.zeros(1, "i64")
      gpu.kernel(function()
        local i = gpu.index()
        tickets[gpu.atomic_add(cells[1], 1, 1) + 1] = 1
        gpu.atomic_min(cells[1], 2, i + 10)
        gpu.atomic_max(cells[1], 3, i)
        gpu.atomic_add(total, 1, i / 2)
        gpu.atomic_add(sums, 1, gpu.atomic_exchange(cells[2], 1, i))
        if gpu.atomic_cas(cells[2], 2, 0, i) == 0 then
          gpu.atomic_add(cells[2], 3, 1)
        end
      end):launch { shape = n }
      assert.same({ n, 11, n }, cells[1]:totable())
      assert.equal(("\1"):rep(n), tickets:tobytes())
      assert.same({ 250250, 500500, 1 }, { total[1], sums[1] + cells[2][1], cells[2][3] })
    end)

    it("draw Philox's known answers, as plain Lua does", function()
      local out = gpu.zeros { #KNOWN, 2 }
      local given = {}
      for i, known in ipairs(KNOWN) do
        given[i] = { table.unpack(known, 1, 3) }
      end
      gpu.kernel(function(words)
        local i = gpu.index()
        out[i][1] = gpu.random(words[i][1], words[i][2], words[i][3])
        out[i][2] = gpu.normal(7, i)
      end)(gpu.array(given))
      for i, known in ipairs(KNOWN) do
        assert.equal(known[4], out[i][1])
        assert.equal(known[4], gpu.random(table.unpack(known, 1, 3)))
        assert.near(gpu.normal(7, i), out[i][2], 1e-14)
      end
    end)

    it("print as Lua does", function()
      local say = [[function(n, x)
        print("n =", n, x, x * 2, n > 1, nil, "100%d", math.floor(x), math.tointeger(x), 1e100)
      end]]
      local function output_of(call)
        return support.run_lua(("local gpu, say = require 'gpu', %s\n%s"):format(say, call),
          { LUA_GPU_DEVICE = device.backend })
      end
      assert.same({ output_of "say(3, -2.5)" },
        { output_of "gpu.kernel(say):launch({ shape = 1 }, 3, -2.5) gpu.synchronize()" })
    end)
  end)

  it("draw normal numbers with a normal distribution's moments", function()
    local n, moments = 40000, { 0, 0, 0, 0 }
    for i = 1, n do
      for power = 1, 4 do
        moments[power] = moments[power] + gpu.normal(1, i) ^ power / n
      end
    end
    for power, want in ipairs { 0, 1, 0, 3 } do
      assert.near(want, moments[power], 0.012 * power ^ 2)
    end
  end)
end)
