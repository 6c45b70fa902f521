local gpu = require "gpu"
local support = require "spec.support"

local raises = support.raises

-- The model of a view: its shape, and the position in the base of each element in row-major order.

local function size_of(shape, first_axis)
  local size = 1
  for axis = first_axis or 1, #shape do
    size = size * shape[axis]
  end
  return size
end

--- The model whose axis k runs over the positions `picks[k]` of the axis `order[k]` of `model`.
local function rearranged(model, order, picks)
  local result = { shape = {} }
  local function visit(axis, position)
    if axis > #order then
      result[#result + 1] = model[position]
      return
    end
    for _, pick in ipairs(picks[axis]) do
      visit(axis + 1, position + (pick - 1) * size_of(model.shape, order[axis] + 1))
    end
  end
  visit(1, 1)
  for axis, positions in ipairs(picks) do
    result.shape[axis] = #positions
  end
  return result
end

local function counting(length)
  local list = {}
  for i = 1, length do
    list[i] = i
  end
  return list
end

--- string.sub decides what a range keeps.
local function positions_in(length, first, last, step)
  local all, positions = ("."):rep(length), {}
  local from, to = first, last
  if step < 0 then
    from, to = last, first
  end
  local low = length - #all:sub(from) + 1
  local high = low + #all:sub(from, to) - 1
  for position = step > 0 and low or high, step > 0 and high or low, step do
    positions[#positions + 1] = position
  end
  return positions
end

local function random_slice(view, model)
  local ranges, picks = {}, {}
  for axis, length in ipairs(model.shape) do
    local step = ({ 1, 1, 2, -1, -2, 3 })[math.random(6)]
    local low, high = math.random(0, 2), -math.random(2)
    if math.random(8) == 1 then
      low, high = math.random(-length - 2, length + 2), math.random(-length - 2, length + 2)
    elseif length < 3 then
      low, high = 1, length
    end
    ranges[axis] = step > 0 and { low, high, step } or { high, low, step }
    picks[axis] = positions_in(length, table.unpack(ranges[axis]))
  end
  return view:slice(table.unpack(ranges)), rearranged(model, counting(#picks), picks)
end

local function random_transpose(view, model)
  local order, picks = {}, {}
  for axis = 1, #model.shape do
    table.insert(order, math.random(axis), axis)
  end
  for axis, source in ipairs(order) do
    picks[axis] = counting(model.shape[source])
  end
  return view:transpose(order), rearranged(model, order, picks)
end

local function random_reshape(view, model)
  local shape, left = {}, #model
  for factor = 2, 4 do
    if left % factor == 0 and math.random(2) == 1 then
      table.insert(shape, math.random(#shape + 1), factor)
      left = left // factor
    end
  end
  table.insert(shape, math.random(#shape + 1), left)
  local possible, reshaped = pcall(view.reshape, view, shape)
  if not possible then
    assert.is_false(view.contiguous, reshaped)
    return view, model
  end
  return reshaped, table.move(model, 1, #model, 1, { shape = shape })
end

local function random_view(base)
  local view, model = base, counting(base.size)
  model.shape = base.shape
  for _ = 1, math.random(3) do
    view, model = ({ random_slice, random_transpose, random_reshape })[math.random(3)](view, model)
  end
  return view, model
end

local function flatten(nested, list)
  for _, item in ipairs(nested) do
    if type(item) == "table" then
      flatten(item, list)
    else
      list[#list + 1] = item
    end
  end
  return list
end

local function elements(array)
  return flatten(array:totable(), {})
end

support.each_device(function()
  describe("views", function()
    it("read and write the elements that plain Lua says", function()
      math.randomseed(20240607)
      for _ = 1, 300 do
        local shape = {}
        for axis = 1, math.random(5) do
          shape[axis] = math.random(axis == 1 and 9 or 5)
        end
        local base = gpu.range(1, size_of(shape), { dtype = "i32", shape = shape })
        local view, model = random_view(base)
        local positions = table.move(model, 1, #model, 1, {})
        assert.same(model.shape, view.shape)
        assert.same(positions, elements(view))
        assert.same(positions, elements(view:clone()))
        assert.equal(string.pack(("i4"):rep(#model), table.unpack(model)), view:tobytes())

        local expected = counting(base.size)
        for i, position in ipairs(model) do
          expected[position] = -i
        end
        view:assign(gpu.range(-1, - #model, -1, { dtype = "i32", shape = model.shape }))
        assert.same(expected, elements(base))
        for _, position in ipairs(model) do
          expected[position] = 0
        end
        view:assign(0)
        assert.same(expected, elements(base))
      end
    end)

    it("copy all eight axes", function()
      local base = gpu.range(1, 256, { dtype = "i32", shape = { 2, 2, 2, 2, 2, 2, 2, 2 } })
      local expected = {}
      for i = 0, 255 do
        local reversed = 0
        for bit = 0, 7 do
          reversed = reversed << 1 | i >> bit & 1
        end
        expected[i + 1] = reversed + 1
      end
      assert.same(expected, elements(base:transpose():clone()))
    end)

    it("copy more rows than a CUDA grid has along y", function()
      local tall = gpu.range(1, 70000 * 300, { dtype = "i32", shape = { 70000, 300 } })
      local copy = tall:slice({}, { 1, 256 }):clone()
      assert.same({ 1, 69999 * 300 + 256 }, { copy[1][1], copy[70000][256] })
    end)

    it("slice with parts left out, and pick with an integer", function()
      local matrix = gpu.range(1, 12, "i32"):reshape(3, -1)
      assert.same({ { 5, 6, 7, 8 }, { 9, 10, 11, 12 } }, matrix:slice({ 2 }):totable())
      assert.same({ 4, 3, 2, 1 }, matrix:slice(1, { nil, nil, -1 }):totable())
      assert.same({ 4, 8, 12 }, matrix:slice({}, -1):totable())
      assert.equal(7, matrix:slice(2, 3):item())
      local low, high = math.mininteger, math.maxinteger
      assert.same({ 1 }, matrix[1]:slice({ low, high, high }):totable())
      assert.same({ 4 }, matrix[1]:slice({ high, low, low }):totable())
    end)

    it("reshape whenever strides allow, and never copy", function()
      local base = gpu.range(1, 12, "i32")
      base:slice({ 1, -1, 2 }):reshape({ 2, 3 })[2][1] = 0
      assert.equal(0, base[7])
      raises(function() base:reshape(3, 4):transpose():reshape(12) end, "not contiguous", "clone")
    end)

    it("refuse what makes no sense", function()
      local matrix = gpu.zeros { 2, 3 }
      raises(function() matrix:slice({}, {}, {}) end, "3 ranges", "{2, 3}")
      raises(function() matrix:slice { 1, 2, 0 } end, "step")
      raises(function() matrix:slice { 1.5 } end, "1.5")
      raises(function() matrix:slice { 1, 2, step = 2 } end, "step")
      raises(function() matrix:slice({}, 4) end, "index 4", "axis 2")
      raises(function() matrix:reshape(4, -1) end, "6 elements", "{4, -1}")
      raises(function() matrix:reshape(-1, -1) end, "negative")
      raises(function() matrix:transpose(1, 1) end, "each axis", "{1, 1}")
      raises(function() matrix:transpose { 1, 2, 3 } end, "each axis")
    end)
  end)
end)
