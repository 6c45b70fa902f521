-- out[i] is the sum of cos(5 * j * x[i]) for j = 1..terms.
local gpu = require "gpu"

local function cos_sum(terms, x, out)
  local i = gpu.index()
  local d, sum = x[i], 0
  for j = 1, terms do
    sum = sum + math.cos(5 * j * d)
  end
  out[i] = sum
end

return cos_sum, function(_, terms, x, out) return {}, terms, x, out end
