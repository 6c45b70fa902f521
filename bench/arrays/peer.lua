-- Talks to peer.py, which times NumPy or CuPy and checks our results against its own.
local gpu = require "gpu"
local shell = require "bench.shell"

---@class bench.ArrayPeer
---@field name string
---@field folder string for files, which go when it is closed
---@field share fun(name: string, value: any) does nothing unless the value is an array
---@field pause fun(): boolean? lasts until both are idle, and tells whether we were not
---@field time fun(code: string, fused: string?): number
---@field agrees fun(code: string, result: any): boolean

---@param device gpu.Device
---@param seconds number for each timing
---@return bench.ArrayPeer? peer nil without NumPy
return function(device, seconds)
  local python = shell.quote(os.getenv "PYTHON" or os.getenv "NUMBA_PYTHON" or "python3")
  if not shell.succeeds(python .. " -c 'import numpy'") then return nil end
  local has_cupy = device.backend == "cuda" and shell.succeeds(python .. " -c 'import cupy'")

  local folder = shell.output_of "mktemp -d"
  shell.output_of("mkfifo " .. shell.quote(folder .. "/requests"))
  local replies = assert(io.popen(("%s bench/arrays/peer.py %s %s %s"):format(python,
    shell.quote(folder), has_cupy and "cupy" or "numpy", seconds)))
  local peer = { name = assert(replies:read(), "the peer failed"), folder = folder }
  local requests = assert(io.open(folder .. "/requests", "w"))

  local function ask(...)
    assert(requests:write(table.concat({ ... }, "\t"), "\n"):flush())
    return assert(replies:read(), "the peer failed")
  end

  function peer.share(name, value)
    if type(value) ~= "userdata" then return end
    assert(value:save(("%s/%s.npy"):format(folder, name)))
    ask("load", name)
  end

  function peer.pause()
    for turn = 1, math.huge do
      local start = os.clock()
      ask "pause"
      if os.clock() - start < 3e-4 then return turn > 1 end
    end
  end

  function peer.time(code, fused) return assert(tonumber((ask("time", code, fused)))) end

  function peer.agrees(code, result)
    assert(gpu.array(result):save(folder .. "/our.npy"))
    return ask("check", code) == "True"
  end

  return setmetatable(peer, {
    __close = function()
      requests:close()
      replies:close()
      shell.output_of("rm -rf " .. shell.quote(folder))
    end,
  })
end
