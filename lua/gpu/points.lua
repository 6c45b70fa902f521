-- The points of a sweep: a grid, a list, or random samples.

---@type gpu, gpu.Private
local gpu, private = ...
local expect, fail = private.expect, private.fail

local MOST_POINTS = 10000000
local MOST_PARAMETERS = 100
local IS_PLAIN = { number = true, string = true, boolean = true }

---@class gpu.Points
---@field names string[] in alphabetical order
---@field columns gpu.Value[][] for each name, its value at each point
---@field dtypes table<string, gpu.Dtype> of the parameters that were given as arrays
---@field count integer

---@param count number
---@return integer
local function check_count(count)
  if count > MOST_POINTS then
    fail(("a sweep can have %d points, and this has %.0f"):format(MOST_POINTS, count))
  end
  return math.floor(count)
end

---@param named table
---@param what string
---@return string[]
local function sorted_names(named, what)
  local names = {}
  for name in pairs(named) do
    expect(type(name) == "string" and name ~= "", "each key of " .. what, "a name", name)
    if name == "error" or name == "_status" or name == "_id" then
      fail(("a parameter cannot be called '%s', since the sweep itself uses that"):format(name))
    end
    names[#names + 1] = name
    if #names > MOST_PARAMETERS then
      fail(("a sweep can have %d parameters"):format(MOST_PARAMETERS))
    end
  end
  table.sort(names)
  return names
end

---@param value any
---@param name string
---@return gpu.Value
local function check_value(value, name)
  if not IS_PLAIN[type(value)] then
    expect(false, ("each value of '%s'"):format(name), "a number, a string or a boolean", value)
  end
  return value
end

---@param given any
---@return boolean
local function is_interval(given)
  return type(given) == "table" and (given.min ~= nil or given.max ~= nil)
end

---@param points gpu.Points
---@param name string
---@param given any a list, an array or one value
---@return gpu.Value[]
local function values_of(points, name, given)
  if private.is_array(given) then
    if given.ndim ~= 1 then fail(("the array for '%s' must have one axis"):format(name)) end
    check_count(#given)
    points.dtypes[name] = given.dtype
    return given:totable()
  elseif type(given) ~= "table" then
    return { check_value(given, name) }
  elseif is_interval(given) then
    fail(("'%s' has a min or a max, which needs the option samples"):format(name))
  end
  local values = {}
  expect(#given > 0 or next(given) == nil, ("'%s'"):format(name), "a list of values", given)
  for i = 1, check_count(#given) do values[i] = check_value(given[i], name) end
  return values
end

---@param points gpu.Points
---@param params table
local function fill_grid(points, params)
  local axes, count = {}, 1.0
  for k, name in ipairs(points.names) do
    axes[k] = values_of(points, name, params[name])
    count = count * #axes[k]
  end
  points.count = check_count(count)
  local repeats = points.count
  for k, values in ipairs(axes) do
    local column, length = {}, #values
    repeats = repeats // math.max(length, 1)
    for i = 0, points.count - 1 do column[i + 1] = values[i // repeats % length + 1] end
    points.columns[k] = column
  end
end

---@param name string
---@param given table
---@return fun(fraction: number): number
local function interval_sampler(name, given)
  local interval = private.check_options(given, "min", "max", "log", "integer")
  local low, high = interval.min, interval.max
  local what = ("the %%s of '%s'"):format((name:gsub("%%", "%%%%")))
  expect(type(low) == "number" and math.abs(low) < math.huge, what:format "min", "finite", low)
  expect(type(high) == "number" and high >= low and high < math.huge, what:format "max",
    "finite, and not below the min", high)
  expect(not interval.log or low > 0, what:format "min", "positive, for log", low)
  if interval.integer then
    expect(math.tointeger(low), what:format "min", "an integer", low)
    expect(math.tointeger(high), what:format "max", "an integer", high)
  end
  local limit = interval.integer and high + 1.0 or high
  return function(fraction)
    local value = interval.log and low * (limit / low) ^ fraction or
      low * (1 - fraction) + limit * fraction
    value = math.max(low, math.min(value, high))
    return interval.integer and math.floor(value) or value + 0.0
  end
end

---A parameter's draws depend on its name, so more samples or parameters leave them as they were.
---@param points gpu.Points
---@param options table
local function fill_samples(points, options)
  local samples, seed = options.samples, options.seed or 0
  expect(type(samples) == "number" and samples >= 0 and samples % 1 == 0, "samples",
    "an integer that is not negative", samples)
  expect(type(seed) == "number" and math.tointeger(seed), "seed", "an integer", seed)
  points.count = check_count(samples)
  for k, name in ipairs(points.names) do
    local given = options.params[name]
    local sample
    if is_interval(given) then
      sample = interval_sampler(name, given)
    else
      local values = values_of(points, name, given)
      if #values == 0 then fail(("'%s' has no values to draw from"):format(name)) end
      sample = function(fraction) return values[math.floor(fraction * #values) + 1] end
    end
    local column, stream = {}, private.hash(name)
    for i = 1, points.count do column[i] = sample(gpu.random(seed, i, stream)) end
    points.columns[k] = column
  end
end

---@param points gpu.Points
---@param list table
local function fill_list(points, list)
  points.count = check_count(#list)
  local column_of = {}
  for i = 1, points.count do
    local point = list[i]
    expect(type(point) == "table", "each point", "a table such as { a = 1 }", point)
    if i == 1 then
      points.names = sorted_names(point, "a point")
      for k, name in ipairs(points.names) do
        points.columns[k] = {}
        column_of[name] = points.columns[k]
      end
    end
    for name in pairs(point) do
      if not column_of[name] then fail(("point %d has '%s', unlike point 1"):format(i, name)) end
    end
    for name, column in pairs(column_of) do
      if point[name] == nil then fail(("point %d has no '%s'"):format(i, name)) end
      column[i] = check_value(point[name], name)
    end
  end
end

---@param options table with `params` or `points`, and perhaps `samples` and `seed`
---@return gpu.Points
return function(options)
  local points = { names = {}, columns = {}, dtypes = {}, count = 0 }
  if options.seed ~= nil and options.samples == nil then
    fail "a seed needs the option samples"
  elseif options.points ~= nil then
    if options.params ~= nil or options.samples ~= nil then
      fail "a sweep takes points or params, not both"
    end
    local list = options.points
    expect(type(list) == "table" and (#list > 0 or not next(list)), "points", "a list", list)
    fill_list(points, list)
    return points
  end
  expect(type(options.params) == "table", "params", "a table such as { a = { 1, 2 } }",
    options.params)
  points.names = sorted_names(options.params, "params")
  if options.samples ~= nil then
    fill_samples(points, options)
  else
    fill_grid(points, options.params)
  end
  return points
end
