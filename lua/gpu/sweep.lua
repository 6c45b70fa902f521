-- gpu.sweep: runs a function at many points, one at a time or in batches.

---@type gpu, gpu.Private
local gpu, private = ...
local expect, fail, is_array = private.expect, private.fail, private.is_array
local synchronize, clock, make_row = gpu.synchronize, gpu.clock, private.make_row
local failure_message = private.import "failure"
local type, math_type = type, math.type

local SECONDS_BETWEEN_DRAWS = 0.1
local BAR_WIDTH = 24
local MOST_PROBES = 32

---@class gpu.SweepState
---@field points gpu.Points
---@field run function
---@field rows table<integer, gpu.Row> by point
---@field failed table<integer, boolean>
---@field results string[]
---@field is_result table<string, boolean> false for a parameter
---@field record? gpu.Record
---@field ran integer
---@field failures integer among those that ran
---@field show_progress? function
local Sweep = {}
Sweep.__index = Sweep

---@param point integer
---@return gpu.Row row which is still to get its results
function Sweep:set_done(point)
  local row = make_row(self.points.names, self.points.columns, point, #self.results)
  self.rows[point], self.failed[point] = row, nil
  return row
end

---@param point integer
---@param message string
function Sweep:set_failed(point, message)
  self:set_done(point).error = message
  self.failed[point] = true
end

---@param name string
function Sweep:add_result(name)
  if self.is_result[name] == nil then
    self.is_result[name] = true
    self.results[#self.results + 1] = name
  end
end

---@param returned any
---@return table results by name
function Sweep:name_results(returned)
  if type(returned) ~= "table" then returned = { result = returned } end
  local new
  for name in pairs(returned) do
    if self.is_result[name] == nil then
      expect(type(name) == "string" and name ~= "" and name ~= "_status" and name ~= "_id",
        "each key of what run returns", "a result's name, as in { loss = 0.5 }", name)
      new = new or {}
      new[#new + 1] = name
    end
  end
  if new then
    table.sort(new)
    for _, name in ipairs(new) do self:add_result(name) end
  end
  return returned
end

---@param row gpu.Row
---@param name string of a parameter
---@param value any
local function check_unchanged(row, name, value)
  if value ~= row[name] and value == value then
    fail(("run returned a result called '%s', which is a parameter's name"):format(name))
  end
end

---@param first any
---@param ... any
---@return any results a table of them, if there are several that have no names
local function gathered(first, ...)
  if first == nil and type((...)) == "string" then error(..., 0) end
  if type(first) == "table" or select("#", ...) == 0 then return first end
  local results = { result = first }
  for k = 1, select("#", ...) do results["result" .. k + 1] = select(k, ...) end
  return results
end

---A fault on a device that runs ahead belongs to the point that launched the kernel.
---@param run function
---@param parameters table
---@return any
local function run_to_end(run, parameters)
  local returned = gathered(run(parameters))
  synchronize()
  return returned
end

---@param list integer[] points that have their rows
function Sweep:finish_points(list)
  if self.record then self.record:add(list) end
  self.ran = self.ran + #list
  self.failures = self.failures + (self.failed[list[1]] and #list or 0)
  if self.show_progress then self.show_progress() end
end

---@param pending integer[]
function Sweep:run_singly(pending)
  local list, is_result = {}, self.is_result
  local names, columns = self.points.names, self.points.columns
  for _, point in ipairs(pending) do
    local succeeded, returned = pcall(run_to_end, self.run, make_row(names, columns, point))
    if succeeded then
      local row = self:set_done(point)
      for name, value in pairs(self:name_results(returned)) do
        if not is_result[name] then
          check_unchanged(row, name, value)
        elseif is_array(value) and value.size == 1 then
          row[name] = value:item()
        else
          row[name] = value
        end
      end
    else
      self:set_failed(point, failure_message(returned))
    end
    list[1] = point
    self:finish_points(list)
  end
end

---Every batch gets the same types, so that it computes the same whichever points it holds.
function Sweep:choose_dtypes()
  local points = self.points
  for k, name in ipairs(points.names) do
    local column, has_floats = points.columns[k], false
    local kind = type(column[1])
    for point = 1, points.dtypes[name] and 0 or points.count do
      local value = column[point]
      if type(value) ~= kind then
        fail(("with batch, the values of '%s' must be of one type"):format(name))
      end
      has_floats = has_floats or math_type(value) == "float"
    end
    points.dtypes[name] = points.dtypes[name] or (kind == "boolean" and "bool") or
      (kind == "number" and (has_floats and "f64" or "i64")) or nil
  end
end

---@param list integer[]
---@return table
function Sweep:batch_parameters(list)
  local parameters, points = {}, self.points
  for k, name in ipairs(points.names) do
    local column, values, dtype = points.columns[k], {}, points.dtypes[name]
    for i = 1, dtype and #list or 0 do values[i] = column[list[i]] end
    parameters[name] = dtype and gpu.array(values, dtype) or column[list[1]]
  end
  return parameters
end

---@param list integer[]
---@return string? message if it failed
function Sweep:try_batch(list)
  local parameters = self:batch_parameters(list)
  local given = {}
  for name, array in pairs(parameters) do given[name] = array end
  local succeeded, returned = pcall(run_to_end, self.run, parameters)
  if not succeeded then return failure_message(returned) end

  local columns = {}
  for name, values in pairs(self:name_results(returned)) do
    if values ~= given[name] then
      local is_list = type(values) == "table" or (is_array(values) and values.ndim == 1)
      if not is_list or #values ~= #list then
        fail(("with batch, the result '%s' must be an array with one element for each of the " ..
          "batch's %d points"):format(name, #list))
      end
      columns[name] = is_array(values) and values:totable() or values
    end
  end
  local rows = self.rows
  for i = 1, #list do self:set_done(list[i]) end
  for name, values in pairs(columns) do
    if self.is_result[name] then
      for i = 1, #list do rows[list[i]][name] = values[i] end
    else
      for i = 1, #list do check_unchanged(rows[list[i]], name, values[i]) end
    end
  end
  self:finish_points(list)
end

---Halves a batch that fails, down to the points that are to blame. But a mistake in `run` itself
---would then be met twice for each point, so nothing is halved until some point has worked.
---@param list integer[]
function Sweep:run_batch(list)
  local message = self:try_batch(list)
  if not message then return end
  local probes = 0
  while #list > 1 and self.ran == self.failures and probes < MOST_PROBES do
    probes = probes + 1
    self:run_batch { table.remove(list, private.hash(probes) % #list + 1) }
  end
  if probes == MOST_PROBES and self.ran == self.failures or probes == 0 and #list == 1 then
    for _, point in ipairs(list) do self:set_failed(point, message) end
    self:finish_points(list)
    return
  end
  local half = (#list + 1) // 2
  self:run_batch(table.move(list, 1, half, 1, {}))
  if half < #list then self:run_batch(table.move(list, half + 1, #list, 1, {})) end
end

---An array cannot hold strings, so a batch's points all have the same ones.
---@param pending integer[]
---@param size integer
function Sweep:run_in_batches(pending, size)
  self:choose_dtypes()
  local texts, groups, group_of = {}, {}, {}
  for k, name in ipairs(self.points.names) do
    texts[#texts + 1] = not self.points.dtypes[name] and self.points.columns[k] or nil
  end
  for i = 1, #pending do
    local point, key = pending[i], 0
    for k = 1, #texts do key = private.hash(key, texts[k][point]) end
    local group = group_of[key]
    if not group or #group == size then
      group = {}
      group_of[key], groups[#groups + 1] = group, group
    end
    group[#group + 1] = point
  end
  for _, group in ipairs(groups) do self:run_batch(group) end
end

---Each stretch of `ranks` points gives one to each rank. Which one varies by stretch and by launch,
---so that neither slow values of a parameter nor a dead rank's leavings all go to one rank.
---@param rank integer
---@param ranks integer
---@param launch string
---@return integer[]
function Sweep:pending_points(rank, ranks, launch)
  local pending, rows, failed, count = {}, self.rows, self.failed, self.points.count
  for first = 1, count, ranks do
    local point = ranks == 1 and first or
      first + (rank + private.hash(launch, first) % ranks) % ranks
    if point <= count and (not rows[point] or failed[point]) then pending[#pending + 1] = point end
  end
  return pending
end

---@param seconds number
---@return string
local function duration_text(seconds)
  seconds = math.ceil(seconds)
  return ("%d:%02d:%02d"):format(seconds // 3600, seconds // 60 % 60, seconds % 60)
end

---@param total integer
---@param columns integer
---@return table eraser to be closed
function Sweep:start_progress(total, columns)
  local start, next_draw = clock(), 0
  function self.show_progress()
    local now, done = clock(), self.ran
    if now < next_draw then return end
    next_draw = done == 0 and 0 or now + SECONDS_BETWEEN_DRAWS
    local filled = BAR_WIDTH * done // total
    local line = ("[%s%s] %d/%d%s%s"):format(("#"):rep(filled), ("-"):rep(BAR_WIDTH - filled),
      done, total, self.failures > 0 and (", %d failed"):format(self.failures) or "",
      done > 0 and (", %s left"):format(duration_text((now - start) * (total - done) / done)) or "")
    private.show_progress("\r" .. line:sub(1, columns - 1) .. "\27[K")
  end

  self.show_progress()
  return setmetatable({}, { __close = function() private.show_progress "\r\27[K" end })
end

---@return gpu.Rows
function Sweep:gather()
  local rows, failures, failed, count = self.rows, {}, self.failed, 0
  for point = 1, self.points.count do
    local row = rows[point]
    if row then
      count, rows[point] = count + 1, nil
      rows[count] = row
      if failed[point] then failures[#failures + 1] = row end
    end
  end
  return private.import "rows" (rows, {
    params = self.points.names,
    results = self.results,
    failures = failures,
    ran = self.ran,
    output = self.record and self.record.path,
    complete = #rows == self.points.count,
  })
end

---@param given gpu.SweepOptions
---@return gpu.Rows
return function(given)
  local options = private.check_options(given, "params", "points", "samples", "seed", "run",
    "batch", "output", "ranks", "progress")
  local batch, path = options.batch, options.output
  expect(type(options.run) == "function", "run", "a function", options.run)
  expect(batch == nil or type(batch) == "number" and batch >= 1 and batch == batch // 1, "batch",
    "a positive integer", batch)
  for _, name in ipairs { "ranks", "progress" } do
    expect(type(options[name] or false) == "boolean", name, "true or false", options[name])
  end
  if path ~= nil then private.check_path("gpu.sweep's output", path) end

  local sweep = setmetatable({
    points = private.import "points" (options),
    run = options.run,
    rows = {},
    failed = {},
    results = {},
    is_result = {},
    ran = 0,
    failures = 0,
  }, Sweep)
  for _, name in ipairs(sweep.points.names) do sweep.is_result[name] = false end
  synchronize()

  local rank, ranks, launch = private.rank()
  if not path or options.ranks == false then rank, ranks = 0, 1 end
  local journal <close> = path and sweep.points.count > 0 and private.open_journal(path, ranks > 1)
  sweep.record = journal and private.import "record" (path, journal, sweep) or nil

  local pending = sweep:pending_points(rank, ranks, launch)
  local columns = options.progress ~= false and rank == 0 and private.terminal_columns(true)
  local _ <close> = columns and #pending > 0 and sweep:start_progress(#pending, columns)
  if batch then
    sweep:run_in_batches(pending, batch)
  else
    sweep:run_singly(pending)
  end
  if sweep.record then sweep.record:finish(ranks > 1) end
  return sweep:gather()
end
