-- gpu.tune: the fastest of a kernel's variants that gives the right answer.

---@type gpu, gpu.Private
local gpu, private = ...
local expect, fail = private.expect, private.fail
local timing = private.import "timing"

local USUAL_SECONDS = 0.05
local MOST_TRIALS = 10000

---@class gpu.Tuner
---@field options table
---@field args table packed
---@field referee gpu.Referee
local Tuner = {}
Tuner.__index = Tuner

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
  self.referee:judge(launch,
    private.arrays_used(kernel, trial.config, table.unpack(args, 1, args.n)))
  trial.seconds = private.import "bench" (launch, {
    seconds = options.seconds or USUAL_SECONDS,
    setup = function() self.referee:undo() end,
  }).median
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

---@param trials gpu.Trial[]
---@param names string[] of the defines
---@param best gpu.Trial?
---@return string
local function trials_text(trials, names, best)
  local lines, columns = {},
    table.move({ "block", "time", "outcome" }, 1, 3, #names + 1, { table.unpack(names) })
  for i, trial in ipairs(trials) do
    lines[i] = setmetatable({
      block = timing.extent_text(trial.block) or "any",
      time = trial.seconds and ("%8s"):format(timing.text(trial.seconds)),
      outcome = trial == best and "fastest" or trial.error and "rejected: " .. trial.error or
        ("%.2fx"):format(trial.seconds / assert(best).seconds),
    }, { __index = trial.defines })
  end
  return private.import "tabulate" (lines, columns)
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
    expect(options[name] == nil or type(options[name]) == wanted, name, "a " .. wanted,
      options[name])
  end
  if kind ~= "string" and next(options.defines or {}) then
    fail "defines need the kernel's source as a string, such as [[function(y) ... end]]"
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
  gpu.synchronize()
  local referee <close> = private.import "referee" (options.tolerance)
  local tuner = setmetatable({ options = options, args = args, referee = referee }, Tuner)

  local trials, best, best_kernel = {}, nil, nil
  for point = 1, grid.count do
    local defines = {}
    for k, name in ipairs(grid.names) do defines[name] = grid.columns[k][point] end
    local is_built, kernel = pcall(tuner.build, tuner, defines)
    for _, block in ipairs(blocks) do
      local trial = { defines = defines, block = resolved(block, defines) or nil }
      local succeeded, problem = is_built, kernel ---@type boolean, any
      if is_built then succeeded, problem = pcall(tuner.measure, tuner, trial, kernel) end
      trial.error = not succeeded and private.import "failure" (problem) or nil
      if succeeded and (not best or trial.seconds < best.seconds) then
        best, best_kernel = trial, kernel
      end
      trials[#trials + 1] = trial
    end
  end
  if not best then fail("no variant could run. The first said: " .. trials[1].error) end
  setmetatable(trials, { __tostring = function() return trials_text(trials, grid.names, best) end })
  return private.import "tuned" (best_kernel, best, args), trials
end
