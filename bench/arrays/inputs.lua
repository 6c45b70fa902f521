-- The names that the cases use. Each is made when it is first read, and given to the peer too.
local gpu = require "gpu"

local MOST_CORNER = 300

---@param size integer
---@param dtype gpu.Dtype
---@param peer bench.ArrayPeer
---@return table
return function(size, dtype, peer)
  local inputs = { gpu = gpu, dtype = dtype, path = peer.folder .. "/written.npy" }
  local side, edge = math.floor(size ^ (1 / 2)), math.floor(size ^ (1 / 3))

  --- From 0 to 1, or to 100 for integers.
  local function noise(seed)
    local numbers = gpu.rand(size, { seed = seed })
    return dtype == "bool" and numbers:lt(0.5) or (numbers * (dtype:find "f" and 1 or 100))
  end

  local function positions(count) return (gpu.rand(count, { seed = 5 }) * count):clone "i64" end

  local function shaped(...)
    local count = 1
    for _, length in ipairs { ... } do count = count * length end
    return inputs.x:slice { 1, count }:reshape(...):clone()
  end

  ---@type table<string, fun(): any>
  local makers = {
    x = function() return noise(1):clone(dtype) end,
    y = function() return noise(2):clone(dtype) end,
    z = function() return noise(3):clone(dtype) end,
    out = function() return inputs.x:clone() end,
    units = function() return gpu.ones(size, dtype) end,
    sorted = function() return inputs.x:sort() end,
    m = function() return shaped(side, side) end,
    row = function() return shaped(side) end,
    column = function() return shaped(side, 1) end,
    tall = function() return shaped(size // 3, 3) end,
    wide = function() return shaped(3, size // 3) end,
    three = function() return shaped(3, 3) end,
    cube = function() return shaped(edge, edge, edge) end,
    corner = function() return shaped(math.min(side, MOST_CORNER), math.min(side, MOST_CORNER)) end,
    inner = function() return inputs.m:slice({ 2, -2 }, { 2, -2 }) end,
    mask = function() return gpu.rand(size, { seed = 4 }):lt(0.5):eval() end,
    rare = function() return gpu.rand(size, { seed = 4 }):lt(0.01):eval() end,
    chosen = function() return inputs.mask:slice { 1, side }:clone() end,
    picks0 = function() return positions(size) end,
    picks = function() return (inputs.picks0 + 1):eval() end,
    lines0 = function() return positions(side) end,
    lines = function() return (inputs.lines0 + 1):eval() end,
    bytes = function() return inputs.x:tobytes() end,
    saved = function() return inputs.x and peer.folder .. "/x.npy" end,
    plus = function() return function(a, b) return a + b end end,
    larger = function() return function(a, b) return a > b and a or b end end,
  }
  return setmetatable(inputs, {
    __index = function(_, name)
      if not makers[name] then return nil end
      inputs[name] = makers[name]()
      peer.share(name, inputs[name])
      return inputs[name]
    end,
  })
end
