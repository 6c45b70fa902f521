-- gpu.tune: the fastest of a kernel's variants that gives the right answer.

---@type gpu, gpu.Private
local gpu, private = ...
local expect, fail, is_array = private.expect, private.fail, private.is_array
local timing = private.import "timing"

local USUAL_SECONDS = 0.05
local MOST_TRIALS = 10000
-- Enough for a sum that is taken in another order.
local TOLERANCES = { f32 = 1e-4, f64 = 1e-9 }

---@class gpu.Tuner
---@field options table
---@field args table packed
---@field arrays gpu.Array[]
---@field originals gpu.Array[]
---@field expected? gpu.Array[] as the first variant that ran left them
local Tuner = {}
Tuner.__index = Tuner

---@param positions? integer[] all of them by default
function Tuner:restore(positions)
  for i = 1, #(positions or self.arrays) do
    local position = positions and positions[i] or i
    self.arrays[position]:assign(self.originals[position])
  end
end

function Tuner:__close()
  pcall(gpu.synchronize)
  self:restore()
  for position, original in ipairs(self.originals) do
    original:free()
    if self.expected then self.expected[position]:free() end
  end
end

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

---Raises if the arrays are not as the first variant left them.
---@return integer[] changed
function Tuner:check_output()
  local changed, clones = {}, {}
  for position, array in ipairs(self.arrays) do
    if not agrees(array, self.originals[position]) then changed[#changed + 1] = position end
    local tolerance = self.options.tolerance or TOLERANCES[array.dtype]
    if not self.expected then
      clones[position] = array:clone()
    elseif not agrees(array, self.expected[position], tolerance) then
      error("its output differs from the first variant's", 0)
    end
  end
  self.expected = self.expected or clones
  return changed
end

---@param given any
---@param ... any
---@return any
local function resolved(given, ...)
  if type(given) == "function" then return given(...) end
  return given
end

---@param trial gpu.Trial
---@param kernel gpu.Kernel
function Tuner:measure(trial, kernel)
  local options, args = self.options, self.args
  trial.config = { block = trial.block }
  for _, field in ipairs { "shape", "grid", "shared", "timeout" } do
    trial.config[field] = resolved(options[field], trial.defines, trial.block)
  end
  local function launch() kernel:launch(trial.config, table.unpack(args, 1, args.n)) end
  self:restore()
  launch()
  gpu.synchronize()
  local changed = self:check_output()
  trial.seconds = private.import "bench" (launch, {
    seconds = options.seconds or USUAL_SECONDS,
    setup = function() self:restore(changed) end,
  }).median
end

---@param problem any
---@return string
local function reason_for(problem)
  if tostring(problem):find "interrupted!$" then error(problem, 0) end
  pcall(gpu.synchronize)
  return tostring(problem)
end

---@param defines table
---@return gpu.Kernel
function Tuner:build(defines)
  local source, options = self.options.kernel, {}
  if type(source) == "userdata" then return source --[[@as gpu.Kernel]] end
  for name, value in pairs(self.options.options or {}) do options[name] = value end
  for name, value in pairs(options.defines or {}) do
    if defines[name] == nil then defines[name] = value end
  end
  options.defines = next(defines) and defines or nil
  return gpu.kernel(source, options)
end

---@param extent any
---@return string?
local function extent_text(extent)
  return type(extent) == "table" and table.concat(extent, "x") or extent and tostring(extent)
end

---@param trials gpu.Trial[]
---@param names string[] of the defines
---@param best gpu.Trial?
---@return string
local function trials_text(trials, names, best)
  local lines, columns = {},
    table.move({ "block", "time", "outcome" }, 1, 3, #names + 1, { table.unpack(names) })
  for i, trial in ipairs(trials) do
    lines[i] = setmetatable({
      block = extent_text(trial.block) or "any",
      time = trial.seconds and ("%8s"):format(timing.text(trial.seconds)),
      outcome = trial == best and "fastest" or trial.error and "rejected: " .. trial.error or
        ("%.2fx"):format(trial.seconds / assert(best).seconds),
    }, { __index = trial.defines })
  end
  return private.import "tabulate" (lines, columns)
end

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
local function ready_to_use(kernel, trial, args)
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
    kernel:compile(...)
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

---@param given any
---@return table
local function check_options(given)
  local options = private.check_options(given, "kernel", "args", "shape", "grid", "block", "shared",
    "defines", "options", "tolerance", "seconds", "timeout")
  local kind = type(options.kernel)
  expect(kind == "string" or kind == "function" or kind == "userdata" and options.kernel.launch,
    "kernel", "source, a function or a kernel", options.kernel)
  expect(type(options.args) == "table", "args", "a list of the kernel's arguments", options.args)
  local kinds = { defines = "table", options = "table", tolerance = "number", seconds = "number" }
  for name, wanted in pairs(kinds) do
    expect(options[name] == nil or type(options[name]) == wanted, name, "a " .. wanted, options
      [name])
  end
  if kind ~= "string" and next(options.defines or {}) then
    fail "defines need the kernel's source, as a string"
  end
  return options
end

---@param given gpu.TuneOptions
---@return gpu.Tuned, gpu.Trial[]
return function(given)
  local options = check_options(given)
  local grid = private.import "points" { params = options.defines or {} } ---@type gpu.Points
  local blocks = type(options.block) == "table" and options.block or { options.block or false }
  if grid.count * #blocks == 0 or grid.count * #blocks > MOST_TRIALS then
    fail(("tuning needs 1 to %d variants, and has %d"):format(MOST_TRIALS, grid.count * #blocks))
  end
  local args = table.pack(table.unpack(options.args, 1, options.args.n or #options.args))
  local arrays, originals = {}, {}
  timing.each_array(args, function(array)
    arrays[#arrays + 1], originals[#originals + 1] = array, array:clone()
  end)
  gpu.synchronize()
  local tuner <close> =
    setmetatable({ options = options, args = args, arrays = arrays, originals = originals }, Tuner)

  local trials, best, best_kernel = {}, nil, nil
  for point = 1, grid.count do
    local defines = {}
    for k, name in ipairs(grid.names) do defines[name] = grid.columns[k][point] end
    local is_built, kernel = pcall(tuner.build, tuner, defines)
    for _, block in ipairs(blocks) do
      local trial = { defines = defines, block = resolved(block, defines) or nil }
      local succeeded, problem = is_built, kernel ---@type boolean, any
      if is_built then succeeded, problem = pcall(tuner.measure, tuner, trial, kernel) end
      trial.error = not succeeded and reason_for(problem) or nil
      if succeeded and (not best or trial.seconds < best.seconds) then
        best, best_kernel = trial, kernel
      end
      trials[#trials + 1] = trial
    end
  end
  if not best then fail("no variant could run. The first said: " .. trials[1].error) end
  setmetatable(trials, { __tostring = function() return trials_text(trials, grid.names, best) end })
  return ready_to_use(assert(best_kernel), assert(best), args), trials
end
