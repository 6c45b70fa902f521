-- Loads a .npy file. What loads must come back the same from a file that we save.
local gpu = require "gpu"

local path = os.getenv "TMPDIR" .. "/input.npy"

return function(bytes)
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes):close())
  local array <close> = gpu.load(path)
  if not array then return end
  assert(array:save(path))
  local again <close> = assert(gpu.load(path))
  assert(again.dtype == array.dtype and again:tobytes() == array:tobytes())
  assert(table.concat(again.shape, " ") == table.concat(array.shape, " "))
end
