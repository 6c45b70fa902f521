-- gpu.sweep: runs a function at the points that have no result yet, and gathers the rows.

---@type gpu, gpu.Private
local gpu, private = ...
local expect, fail, is_array = private.expect, private.fail, private.is_array
local synchronize, make_row = gpu.synchronize, private.make_row
local failure_message = private.import "failure"
local type = type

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
---@field progress? gpu.Progress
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

---@param point integer
---@param name string of a parameter
---@param value any
function Sweep:check_unchanged(point, name, value)
  if value ~= self.rows[point][name] and value == value then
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

---@param parameters table
---@return table? results by name, string? message if it failed
function Sweep:attempt(parameters)
  local succeeded, returned = pcall(run_to_end, self.run, parameters)
  if not succeeded then return nil, failure_message(returned) end
  return self:name_results(returned)
end

---@param list integer[] points that have their rows
function Sweep:finish_points(list)
  if self.record then self.record:add(list) end
  self.ran = self.ran + #list
  self.failures = self.failures + (self.failed[list[1]] and #list or 0)
  if self.progress then self.progress:show(self.ran, self.failures) end
end

---@param pending integer[]
function Sweep:run_singly(pending)
  local list, is_result = {}, self.is_result
  local names, columns = self.points.names, self.points.columns
  for _, point in ipairs(pending) do
    local results, message = self:attempt(make_row(names, columns, point))
    if results then
      local row = self:set_done(point)
      for name, value in pairs(results) do
        if not is_result[name] then
          self:check_unchanged(point, name, value)
        elseif is_array(value) and value.size == 1 then
          row[name] = value:item()
        else
          row[name] = value
        end
      end
    else
      self:set_failed(point, message --[[@as string]])
    end
    list[1] = point
    self:finish_points(list)
  end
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
  sweep.progress = columns and #pending > 0 and private.import "progress" (#pending, columns) or nil
  local _ <close> = sweep.progress --[[@as any]]
  if batch then
    private.import "batches" (sweep, pending, batch)
  else
    sweep:run_singly(pending)
  end
  if sweep.record then sweep.record:finish(ranks > 1) end
  return sweep:gather()
end
