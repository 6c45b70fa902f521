-- The tanh form of the GELU activation.
local gpu = require "gpu"

local function gelu(x, y)
  local i = gpu.index()
  local v = x[i]
  -- luacheck: read globals math.tanh
  ---@diagnostic disable-next-line: deprecated
  y[i] = 0.5 * v * (1 + math.tanh(0.7978846 * (v + 0.044715 * v * v * v)))
end

return gelu, function(_, x, y) return {}, x, y end
