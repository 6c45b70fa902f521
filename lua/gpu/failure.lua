-- What the tools do with an error that they have caught from a user's function.

---@type gpu
local gpu = ...

---Raises Ctrl-C again. It takes any fault that is still to come, which would be blamed on the next.
---@param problem any
---@return string message
return function(problem)
  local message = tostring(problem)
  if message:find "interrupted!$" then error(problem, 0) end
  pcall(gpu.synchronize)
  return message
end
