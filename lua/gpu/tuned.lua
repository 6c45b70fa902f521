-- What gpu.tune returns: a kernel that remembers how to launch its fastest variant.

---@type gpu, gpu.Private
local _, private = ...
local expect, fail, is_array = private.expect, private.fail, private.is_array
local timing = private.import "timing"
local extent_text = timing.extent_text

---Gives the shape for a call's arguments. Where the tuned shape was that of some of the arrays, it
---follows them.
---@param shape any
---@param args table
---@return fun(...): any
local function shape_follower(shape, args)
  local measures, tuned = {}, {}
  for position = 1, args.n do
    local array = args[position]
    if is_array(array) then
      tuned[position] = extent_text(array.shape)
      for _, measure in ipairs { "size", "shape" } do
        if extent_text(array[measure]) == extent_text(shape) then measures[position] = measure end
      end
    end
  end
  return function(...)
    local found, is_same, is_clear = nil, true, true
    for position, text in pairs(tuned) do
      local array = select(position, ...)
      if is_array(array) then
        is_same = is_same and extent_text(array.shape) == text
        local own = measures[position] and array[measures[position]]
        is_clear = is_clear and not (own and found and extent_text(own) ~= extent_text(found))
        found = found or own
      end
    end
    if not is_same and not (found and is_clear) then
      fail("this kernel was tuned for arrays of other shapes: say how many threads to run, with " ..
        "kernel:launch({ shape = ... }, ...)")
    end
    return is_same and shape or found
  end
end

---@param kernel gpu.Kernel
---@param trial gpu.Trial
---@param args table
---@return gpu.Tuned
return function(kernel, trial, args)
  local config = trial.config
  local shape_for = (config.shape or config.grid) and shape_follower(config.shape, args)
  local tuned = {
    kernel = kernel,
    config = config,
    block = trial.block,
    defines = trial.defines,
    seconds = trial.seconds,
    name = kernel.name,
    language = kernel.language,
    checked = kernel.checked,
  }

  local function completed(given, ...)
    expect(type(given) == "table", "a launch's config", "a table such as { shape = n }", given)
    local whole = { block = config.block, shared = config.shared }
    if shape_for and given.shape == nil and given.grid == nil then
      whole.shape, whole.grid = shape_for(...), config.grid
    end
    for field, value in pairs(given) do whole[field] = value end
    return whole
  end
  function tuned.launch(_, given, ...) kernel:launch(completed(given, ...), ...) end

  function tuned.source(_, ...) return kernel:source(...) end

  function tuned.compile(_, ...)
    if select("#", ...) > args.n then
      kernel:compile(completed(...), select(2, ...))
    elseif select("#", ...) == args.n then
      kernel:compile(completed({}, ...), ...)
    else
      kernel:compile(...)
    end
    return tuned
  end

  return setmetatable(tuned, {
    __name = "gpu.kernel",
    __call = function(_, ...) kernel:launch(completed({}, ...), ...) end,
    __tostring = function()
      local words = {}
      for name, value in pairs(trial.defines) do
        words[#words + 1] = (", %s = %s"):format(name, value)
      end
      table.sort(words)
      return ("%s, tuned to %s: block = %s%s"):format(kernel, timing.text(trial.seconds),
        extent_text(trial.block) or "any", table.concat(words))
    end,
  })
end
