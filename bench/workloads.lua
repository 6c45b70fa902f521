-- Prepares, runs and checks the workloads of the manifest.
local gpu = require "gpu"
local manifest = require "bench.manifest"

local workloads = {}

local FORMATS = { u8 = "B", i32 = "i4", u32 = "I4", f32 = "f", f64 = "d" }
local CHUNK = 128 -- elements packed or compared at once

function workloads.full_size()
  return manifest(function(full) return full end)
end

function workloads.small_size()
  return manifest(function(_, small) return small end)
end

---@param groups? table[] where to look; those at full size by default
---@return bench.Workload
function workloads.find(name, groups)
  for _, group in ipairs(groups or workloads.full_size()) do
    for _, workload in ipairs(group) do
      if workload.name == name then
        return workload
      end
    end
  end
  error("no workload is named " .. name, 0)
end

--- Those with these names or, given none, all.
---@param names string[]
---@param groups? table[]|false as for `find`
---@return bench.Workload[]
function workloads.named(names, groups)
  local found = {}
  groups = groups or workloads.full_size()
  for i, name in ipairs(names) do
    found[i] = workloads.find(name, groups)
  end
  for _, group in ipairs(#names == 0 and groups or {}) do
    table.move(group, 1, #group, #found + 1, found)
  end
  return found
end

---@param argument bench.Argument
---@return string
function workloads.initial_bytes(argument)
  local format = FORMATS[argument.dtype]
  if not argument.fill then
    return format:pack(0):rep(argument.count)
  end
  local chunks, values = {}, {}
  for before = 0, argument.count - 1, CHUNK do
    local count = math.min(CHUNK, argument.count - before)
    for i = 1, count do
      values[i] = argument.fill(before + i)
    end
    chunks[#chunks + 1] = format:rep(count):pack(table.unpack(values, 1, count))
  end
  return table.concat(chunks)
end

---@class bench.Options
---@field device? gpu.DeviceOrName
---@field extension "cu"|"cl"|"lua"
---@field check? boolean
---@field sanitize? boolean
---@field initial_bytes? fun(argument: bench.Argument, position: integer): string

--- A Lua workload's file gives its function, and another that takes the C kernel's arguments. That
--- one gives a config (nil for the C kernel's grid and block) and the arguments to launch with.
---@param workload bench.Workload
---@param options bench.Options
---@return gpu.Kernel kernel
---@return fun(...): table?, ... adapt
function workloads.load(workload, options)
  local path = ("bench/kernels/%s.%s"):format(workload.name, options.extension)
  if options.extension ~= "lua" then
    local module = gpu.loadfile(path, { check = options.check, sanitize = options.sanitize })
    return module[workload.name], function(...) return nil, ... end
  end
  local body, adapt = dofile(path)
  local kernel_options = { check = options.check, sanitize = options.sanitize, float = "f32" }
  return gpu.kernel(body, kernel_options), adapt
end

--- Compiles a workload and launches it once, on fresh inputs.
---@param workload bench.Workload
---@param options bench.Options
---@return table<integer, string> outputs their bytes, by the argument's position
---@return function launch launches it again on the same arrays, and waits
---@return number seconds from the source to the end of that first launch
---@return function start launches it again, and does not wait
function workloads.run(workload, options)
  local initial_bytes = options.initial_bytes or workloads.initial_bytes
  local values = {}
  for position, argument in ipairs(workload.args) do
    values[position] = argument.value or gpu.frombytes(initial_bytes(argument, position), {
      dtype = argument.dtype,
      device = options.device,
    })
  end

  local started = gpu.clock()
  local kernel, adapt = workloads.load(workload, options)
  local arguments = { adapt(table.unpack(values)) }
  arguments[1] = arguments[1] or { grid = workload.grid, block = workload.block }
  local function start()
    kernel:launch(arguments[1], table.unpack(arguments, 2))
  end
  local function launch()
    start()
    gpu.synchronize()
  end
  launch()
  local seconds = gpu.clock() - started
  local outputs = {}
  for position, argument in ipairs(workload.args) do
    outputs[position] = argument.output and values[position]:tobytes() or nil
  end
  return outputs, launch, seconds, start
end

local function agrees(got, want, tolerance)
  if got == want or (got ~= got and want ~= want) then
    return true
  end
  local allowed = (tolerance.abs or 0) + (tolerance.rel or 0) * math.abs(want)
  return allowed < math.huge and math.abs(got - want) <= allowed
end

---@return integer count
---@return string? first
local function count_disagreements(format, got_bytes, want_bytes, tolerance)
  local size, count, first = format:packsize(), 0, nil
  for start = 1, #want_bytes, CHUNK * size do
    local last = math.min(start + CHUNK * size - 1, #want_bytes)
    if got_bytes:sub(start, last) ~= want_bytes:sub(start, last) then
      for at = start, last, size do
        local got, want = format:unpack(got_bytes, at), format:unpack(want_bytes, at)
        if not agrees(got, want, tolerance) then
          count = count + 1
          first = first or ("element %d is %s, not %s"):format((at - 1) // size + 1, got, want)
        end
      end
    end
  end
  return count, first
end

--- Compares two results of `workloads.run`, for use with `assert`.
---@param workload bench.Workload
---@return boolean agree
---@return string? reason
function workloads.compare(workload, outputs, reference)
  local tolerance = workload.tolerance
  for position, argument in ipairs(workload.args) do
    if argument.output then
      local count, first = count_disagreements(
        FORMATS[argument.dtype], outputs[position], reference[position], tolerance)
      if count > (tolerance.outliers or 0) * argument.count then
        return false, ("%s: %d of the %d elements of argument %d are wrong; %s"):format(
          workload.name, count, argument.count, position, first)
      end
    end
  end
  return true
end

--- Visits a workload's CUDA C as written (1), the same checked (2), and its Lua (3). `run` runs
--- that form, checks it against the first, and gives a function that launches it without waiting.
---@param workload bench.Workload
---@param visit fun(form: integer, run: fun(): function)
function workloads.each_cuda_form(workload, visit)
  local inputs, reference = {}, nil
  local function initial_bytes(argument, position)
    inputs[position] = inputs[position] or workloads.initial_bytes(argument)
    return inputs[position]
  end
  local forms = { { extension = "cu", check = false }, { extension = "cu" }, { extension = "lua" } }
  for form, options in ipairs(forms) do
    options.initial_bytes = initial_bytes
    visit(form, function()
      local outputs, _, _, start = workloads.run(workload, options)
      reference = reference or outputs
      assert(workloads.compare(workload, outputs, reference))
      return start
    end)
  end
end

return workloads
