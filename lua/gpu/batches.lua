-- Runs a sweep's points many at a time, as arrays.

---@type gpu, gpu.Private
local gpu, private = ...
local fail, is_array = private.fail, private.is_array
local type, math_type = type, math.type

local MOST_PROBES = 32

---Every batch gets the same types, so that it computes the same whichever points it holds.
---@param points gpu.Points
local function choose_dtypes(points)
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

---@param points gpu.Points
---@param list integer[]
---@return table
local function parameters_of(points, list)
  local parameters = {}
  for k, name in ipairs(points.names) do
    local column, values, dtype = points.columns[k], {}, points.dtypes[name]
    for i = 1, dtype and #list or 0 do values[i] = column[list[i]] end
    parameters[name] = dtype and gpu.array(values, dtype) or column[list[1]]
  end
  return parameters
end

---@param sweep gpu.SweepState
---@param list integer[]
---@return string? message if it failed
local function try_batch(sweep, list)
  local parameters = parameters_of(sweep.points, list)
  local given = {}
  for name, array in pairs(parameters) do given[name] = array end
  local results, message = sweep:attempt(parameters)
  if not results then return message end

  local columns = {}
  for name, values in pairs(results) do
    if values ~= given[name] then
      local is_list = type(values) == "table" or (is_array(values) and values.ndim == 1)
      if not is_list or #values ~= #list then
        fail(("with batch, the result '%s' must be an array with one element for each of the " ..
          "batch's %d points"):format(name, #list))
      end
      columns[name] = is_array(values) and values:totable() or values
    end
  end
  local rows = sweep.rows
  for i = 1, #list do sweep:set_done(list[i]) end
  for name, values in pairs(columns) do
    if sweep.is_result[name] then
      for i = 1, #list do rows[list[i]][name] = values[i] end
    else
      for i = 1, #list do sweep:check_unchanged(list[i], name, values[i]) end
    end
  end
  sweep:finish_points(list)
end

---Halves a batch that fails, down to the points that are to blame. But a mistake in `run` itself
---would then be met twice for each point, so nothing is halved until some point has worked.
---@param sweep gpu.SweepState
---@param list integer[]
local function run_batch(sweep, list)
  local message = try_batch(sweep, list)
  if not message then return end
  local probes = 0
  while #list > 1 and sweep.ran == sweep.failures and probes < MOST_PROBES do
    probes = probes + 1
    run_batch(sweep, { table.remove(list, private.hash(probes) % #list + 1) })
  end
  if probes == MOST_PROBES and sweep.ran == sweep.failures or probes == 0 and #list == 1 then
    for _, point in ipairs(list) do sweep:set_failed(point, message) end
    sweep:finish_points(list)
    return
  end
  local half = (#list + 1) // 2
  run_batch(sweep, table.move(list, 1, half, 1, {}))
  if half < #list then run_batch(sweep, table.move(list, half + 1, #list, 1, {})) end
end

---An array cannot hold strings, so a batch's points all have the same ones.
---@param sweep gpu.SweepState
---@param pending integer[]
---@param size integer
return function(sweep, pending, size)
  choose_dtypes(sweep.points)
  local texts, groups, group_of = {}, {}, {}
  for k, name in ipairs(sweep.points.names) do
    texts[#texts + 1] = not sweep.points.dtypes[name] and sweep.points.columns[k] or nil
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
  for _, group in ipairs(groups) do run_batch(sweep, group) end
end
