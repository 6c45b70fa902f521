-- Fills arrays for gpu.rand and gpu.randn, with the numbers that kernels draw.

---@module "gpu"
local gpu = ...

local function fill(out, draw, seed)
  local i = gpu.index()
  out[i] = draw(seed, i)
end

local kernels = {
  f32 = gpu.kernel(fill, { name = "rand", float = "f32" }),
  f64 = gpu.kernel(fill, { name = "rand" }),
}

---@param out gpu.Array with one axis
---@param seed integer
---@param is_normal boolean
return function(out, seed, is_normal)
  kernels[out.dtype](out, is_normal and gpu.normal or gpu.random, seed)
end
