-- A sweep's progress bar. Closing it wipes it from the terminal.

---@type gpu, gpu.Private
local gpu, private = ...

local SECONDS_BETWEEN_DRAWS = 0.1
local BAR_WIDTH = 24

---@class gpu.Progress
---@field total integer
---@field columns integer
---@field start number
---@field next_draw number
local Progress = {}
Progress.__index = Progress

---@param seconds number
---@return string
local function duration_text(seconds)
  seconds = math.ceil(seconds)
  return ("%d:%02d:%02d"):format(seconds // 3600, seconds // 60 % 60, seconds % 60)
end

---@param done integer
---@param failures integer
function Progress:show(done, failures)
  local now, total = gpu.clock(), self.total
  if now < self.next_draw then return end
  self.next_draw = done == 0 and 0 or now + SECONDS_BETWEEN_DRAWS
  local filled = BAR_WIDTH * done // total
  local left = done > 0 and duration_text((now - self.start) * (total - done) / done)
  local line = ("[%s%s] %d/%d%s%s"):format(("#"):rep(filled), ("-"):rep(BAR_WIDTH - filled),
    done, total, failures > 0 and (", %d failed"):format(failures) or "",
    left and (", %s left"):format(left) or "")
  private.show_progress("\r" .. line:sub(1, self.columns - 1) .. "\27[K")
end

function Progress.__close() private.show_progress "\r\27[K" end

---@param total integer
---@param columns integer of the terminal
---@return gpu.Progress
return function(total, columns)
  local progress =
    setmetatable({ total = total, columns = columns, start = gpu.clock(), next_draw = 0 }, Progress)
  progress:show(0, 0)
  return progress
end
