-- Checks that a kernel's variants agree, and leaves their arrays as it found them.

---@type gpu
local gpu = ...

-- Enough for a sum that is taken in another order.
local TOLERANCES = { f32 = 1e-4, f64 = 1e-9 }

---@class gpu.Watched
---@field array gpu.Array
---@field original gpu.Array
---@field start gpu.Array what it holds before each launch
---@field expected gpu.Array what the first variant that ran left in it

---@class gpu.Referee
---@field watched table<gpu.Array, gpu.Watched>
---@field changed gpu.Watched[] by the latest variant
---@field variables table<gpu.Array, gpu.Array> the latest variant's own, with their originals
---@field tolerance? number
---@field has_answer? boolean
local Referee = {}
Referee.__index = Referee

---@param actual gpu.Array
---@param expected gpu.Array
---@param tolerance number? nil for none
---@return boolean
local function agrees(actual, expected, tolerance)
  if actual.size == 0 then return true end
  if not TOLERANCES[actual.dtype] then return actual:eq(expected):all() end
  local rtol, atol = tolerance or 0, 0
  if tolerance then
    -- An element in which terms cancel has an error of their size, and not of its own.
    atol = rtol * (gpu.where(expected:isfinite(), expected:abs(), 0) / expected.size):sum()
  end
  return gpu.allclose(actual, expected, { rtol = rtol, atol = atol, equal_nan = true })
end

---@param entry gpu.Watched
---@param wanted gpu.Array
---@return boolean
function Referee:is_close(entry, wanted)
  return agrees(entry.array, wanted, self.tolerance or TOLERANCES[wanted.dtype])
end

---@param array gpu.Array
function Referee:watch(array)
  if self.watched[array] then return end
  local original = array:clone()
  self.watched[array] =
  { array = array, original = original, start = original, expected = original }
end

function Referee:restore_variables()
  for variable, original in pairs(self.variables) do variable:assign(original) end
end

---@param launch function
function Referee:run(launch)
  self:restore_variables()
  for array, entry in pairs(self.watched) do array:assign(entry.start) end
  launch()
  gpu.synchronize()
end

---An output that already holds the answer would pass a variant that writes too little.
---@param is_output table<gpu.Array, boolean>
---@return boolean has_spoilt
function Referee:spoil_outputs(is_output)
  local has_spoilt = false
  for array, entry in pairs(self.watched) do
    if is_output[array] and self:is_close(entry, entry.start) then
      entry.start = (TOLERANCES[array.dtype] and entry.start * (0 / 0) or ~entry.start):eval()
      has_spoilt = true
    end
  end
  return has_spoilt
end

---Raises unless the launch leaves the arrays as the first did.
---@param launch function
---@param uses table<gpu.Array, boolean> from private.arrays_used
---@param variables? gpu.Array[] likewise
function Referee:judge(launch, uses, variables)
  self:restore_variables()
  self.variables = {}
  for _, variable in ipairs(variables or {}) do self.variables[variable] = variable:clone() end
  for array in pairs(uses) do self:watch(array) end
  self:run(launch)
  if not self.has_answer and self:spoil_outputs(uses) then self:run(launch) end
  self.changed = {}
  for array, entry in pairs(self.watched) do
    if not agrees(array, entry.start) then table.insert(self.changed, entry) end
    if not self.has_answer then
      entry.expected = array:clone()
    elseif not self:is_close(entry, entry.expected) then
      error("its output differs from the first variant's", 0)
    end
  end
  self.has_answer = true
end

---Readies the arrays for another launch of the latest variant.
function Referee:undo()
  self:restore_variables()
  for _, entry in ipairs(self.changed) do entry.array:assign(entry.start) end
end

function Referee:__close()
  pcall(gpu.synchronize)
  self:restore_variables()
  for array, entry in pairs(self.watched) do
    array:assign(entry.original)
    for _, copy in ipairs { entry.original, entry.start, entry.expected } do copy:free() end
  end
end

---@param tolerance? number
---@return gpu.Referee
return function(tolerance)
  return setmetatable({ watched = {}, changed = {}, variables = {}, tolerance = tolerance },
    Referee)
end
