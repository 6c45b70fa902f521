local USAGE = [[
make bench ARGS="[OPTION...] [NAME...]"

Times the workloads, and checks each result against PoCL's. A NAME is a workload; `core` or `other`
for a group of them; `compile` for their compile times; or `costs` for start-up, launches, threads,
copies and memory. The default is everything. `arrays`, given first, runs the array library's suite
alone, which has its own --help.

  --columns=A,B   only these columns
  --alone         only lua-gpu's columns
  --device=NAME   the device to measure (default: cpu)
  --dialect=cu    give it the CUDA C sources (default: cl, as the peers get)
  --check         time nothing: check the results of all three languages

  native, interpreter    the C source, with native = "always" and "never"
  unchecked              as native, with check = false
  lua, lua-interpreter   the Lua kernel with float = "f32", on each tier
  pocl, intel            the OpenCL C as written; INTEL_OPENCL_ICD names Intel's .icd file
  numba                  parallel loops; NUMBA_PYTHON names the Python that has Numba
  luajit, plain          loops on one core, over FFI arrays in LuaJIT and tables in Lua 5.4]]

local shell = require "bench.shell"
local statistics = require "bench.statistics"
local workloads = require "bench.workloads"

if arg[1] == "arrays" then
  table.remove(arg, 1)
  return dofile "bench/arrays/run.lua"
end

local GROUPS = { core = 1, other = 2 }

local function refuse_arguments(wants_help)
  print(USAGE)
  os.exit(wants_help)
end

local function parse_arguments()
  ---@type table<string, any>
  local options = { device = "cpu", dialect = "cl", names = {}, parts = {} }
  for _, word in ipairs(arg) do
    local option, value = word:match "^%-%-(%a+)=?(.*)"
    if option == "device" or option == "columns"
      or (option == "dialect" and (value == "cu" or value == "cl")) then
      options[option] = value
    elseif option == "alone" or option == "check" then
      options[option] = true
    elseif option then
      refuse_arguments(option == "help")
    elseif word == "costs" or word == "compile" then
      options.parts[word] = true
    else
      for _, workload in ipairs(workloads.small_size()[GROUPS[word]] or { workloads.find(word) }) do
        options.names[workload.name] = true
      end
    end
  end
  if not next(options.parts) then
    local is_everything = not next(options.names)
    options.parts = { workloads = true, costs = is_everything, compile = is_everything }
  end
  return options
end

local options = parse_arguments()

-- Inputs and reference results are kept for as long as what they come from stays the same.
local cache = ("%s/bench/%s"):format(os.getenv "LUA_GPU_BUILD" or "build",
  shell.output_of "cat bench/manifest.lua bench/kernels/*.cl | cksum | cut -d ' ' -f 1")
shell.output_of("mkdir -p " .. shell.quote(cache))

---@type table<string|integer, bench.Column>
local known = require "bench.columns" (options)
for _, column in ipairs(known) do
  known[column.name] = column
end

local function with(column, variables)
  return { dialect = column.dialect, variables = column.variables .. " " .. variables }
end

local function measure(column, ...)
  return shell.output_of(("BENCH_CACHE=%s %s %s bench/measure.lua %s"):format(
    shell.quote(cache), column.variables, shell.lua, table.concat({ ... }, " ")))
end

local function those(list, is_wanted)
  local found = {}
  for _, item in ipairs(list) do
    found[#found + 1] = is_wanted(item) and item or nil
  end
  return found
end

local function choose_columns()
  local named = {}
  for name in (options.columns or ""):gmatch "[^,]+" do
    named[known[name] or refuse_arguments(false)] = true
  end
  return those(known, function(column)
    local is_ours = column.dialect and not column.is_peer
    if (options.columns and not named[column]) or (options.alone and not is_ours) then
      return false
    end
    if column.probe and not shell.succeeds(column.probe) then
      print(("%s is skipped: it needs %s"):format(column.name, column.needs))
      return false
    end
    if column == known.native or (column.is_peer and column.dialect) then
      print(("%-9s%s"):format(column.name, measure(column, "device")))
    end
    return true
  end)
end

local function ensure_reference(name)
  if not shell.succeeds(("ls %s/%s.reference*[0-9]"):format(shell.quote(cache), name)) then
    measure(known.pocl, "check", name, "cl")
  end
end

--- `cell_for` gives the text under each of `columns`.
local function print_row(label, columns, cell_for)
  local cells = { ("%-" .. (columns.label_width or 34) .. "s"):format(label) }
  for _, column in ipairs(columns) do
    local width = math.max(#column.name, #(column.base or ""), 7) + 3
    cells[#cells + 1] = ("%" .. width .. "s"):format(cell_for(column))
  end
  print(table.concat(cells))
  io.stdout:flush()
end

local function print_heading(title, columns)
  print("\n" .. title)
  print_row("", columns, function(column) return column.name end)
end

local function as_ratio(ratio)
  return ("%.2fx"):format(ratio)
end

--- Prints a row for each name, and returns the seconds by column and then by row.
local function time_table(title, names, columns, seconds_for)
  local times = {}
  columns.label_width = 16
  print_heading(title .. ", in ms", columns)
  for row, name in ipairs(names) do
    print_row(name, columns, function(column)
      times[column] = times[column] or {}
      times[column][row] = seconds_for(column, name)
      return ("%.2f"):format(1e3 * times[column][row])
    end)
  end
  return times
end

--- The columns, and two more that only ratios have: the faster OpenCL peer for each workload, and
--- PoCL against the interpreter.
local function with_derived(columns, times)
  local all, pocl, intel = { table.unpack(columns) }, times[known.pocl], times[known.intel]
  local function add(column, seconds)
    all[#all + 1], times[column] = column, seconds
  end
  if pocl and intel then
    local least = {}
    for row = 1, #pocl do
      least[row] = math.min(pocl[row], intel[row])
    end
    add({ name = "best-opencl" }, least)
  end
  if pocl then
    add({ name = "pocl", base = "interpreter" }, pocl)
  end
  return all
end

local function print_ratios(names, columns, times)
  local function base_of(column) return known[column.base or "native"] end
  local ratios = {}
  columns = those(with_derived(columns, times),
    function(each) return each ~= known.native and times[base_of(each)] end)
  if #columns == 0 then
    return
  end
  columns.label_width = 16
  print_heading("The same, as a multiple of another column's time", columns)
  print_row("", columns, function(column) return "/" .. base_of(column).name end)
  for row, name in ipairs(names) do
    print_row(name, columns, function(column)
      ratios[column] = ratios[column] or {}
      ratios[column][row] = times[column][row] / times[base_of(column)][row]
      return as_ratio(ratios[column][row])
    end)
  end
  local summaries = {
    { "geometric mean", statistics.geometric_mean }, { "least", math.min }, { "most", math.max },
  }
  for _, summary in ipairs(summaries) do
    print_row(summary[1], columns, function(column)
      return as_ratio(summary[2](table.unpack(ratios[column])))
    end)
  end
end

local function time_workloads(title, names, columns)
  print_ratios(names, columns, time_table(title, names, columns, function(column, name)
    ensure_reference(name)
    return measure(column, column.dialect and "workload" or "loops", name, column.dialect)
  end))
end

--- Each native column fills a new cache, and is then measured again with it.
local function time_compilation(title, names, columns)
  local folder, variants = shell.quote(cache .. "/compiled"), {}
  for _, column in ipairs(those(columns, function(each) return each.dialect end)) do
    local is_cached = column == known.native or column == known.lua
    for _, suffix in ipairs { "", is_cached and "+cache" or nil } do
      local variant = with(column,
        "POCL_KERNEL_CACHE=0 LUA_GPU_CACHE=" .. (is_cached and folder or "off"))
      variant.name = column.name .. suffix
      variants[#variants + 1] = variant
    end
  end
  shell.output_of("rm -rf " .. folder)
  time_table(title .. ", from source to first result", names, variants, function(variant, name)
    return measure(variant, "compile", name, variant.dialect)
  end)
end

local function check_workloads(title, names)
  local dialects = { { name = "cu" }, { name = "cl" }, { name = "lua" } }
  print_heading(title, dialects)
  for _, name in ipairs(names) do
    ensure_reference(name)
    print_row(name, dialects, function(dialect)
      return measure(known.native, "check", name, dialect.name)
    end)
  end
end

--- The same measurement from five fresh processes, least first.
local function measure_five(column, ...)
  local results = {}
  for i = 1, 5 do
    results[i] = measure(column, ...)
  end
  table.sort(results)
  return results
end

--- Costs are those of the default settings, with no cache of compiled kernels.
local function measure_costs(columns)
  local defaults = "LUA_GPU_NATIVE=auto LUA_GPU_CACHE=off POCL_KERNEL_CACHE=0"
  local ours, lua = with(known.native, defaults), with(known.lua, defaults)
  ours.name, lua.name = "lua-gpu", "lua kernel"
  local everyone = { ours, lua }
  for _, peer in ipairs(those(columns, function(each) return each.is_peer and each.dialect end)) do
    everyone[#everyone + 1] = with(peer, defaults)
    everyone[#everyone].name = peer.name
  end
  local function print_ours(label, text) print_row(label, { ours }, function() return text end) end

  print_heading("Costs", everyone)
  print_row("require to first result (ms)", everyone, function(column)
    return ("%.2f"):format(1e3 * measure_five(column, "cold_start", column.dialect)[3])
  end)
  local seconds, allocated = {}, {}
  print_row("tiny launch and wait (us)", everyone, function(column)
    seconds[column], allocated[column] = measure(column, "tiny_launch", column.dialect)
    return ("%.2f"):format(1e6 * seconds[column])
  end)
  print_row("  Lua bytes allocated by one", { ours, lua }, function(column)
    return ("%.0f"):format(allocated[column])
  end)
  print_row("memory beyond the arrays (MB)", everyone, function(column)
    return ("%.1f"):format(measure(column, "memory_overhead", column.dialect) / 1e6)
  end)

  ensure_reference "nbody"
  local function nbody_seconds(threads)
    local column = with(known.native, "LUA_GPU_THREADS=" .. threads)
    return measure(column, "workload", "nbody", column.dialect)
  end
  print_ours("nbody, two threads against one", as_ratio(nbody_seconds(1) / nbody_seconds(2)))

  -- The best: a virtual machine is many times slower on pages that no process has touched before.
  local function copy_seconds(kind) return measure_five(ours, "copy", kind)[1] end
  local memcpy_seconds = copy_seconds "memcpy"
  print_ours("memcpy, 64 MB to new memory (ms)", ("%.2f"):format(1e3 * memcpy_seconds))
  for _, kind in ipairs { "frombytes", "tobytes", "clone" } do
    local ratio = copy_seconds(kind) / memcpy_seconds
    print_ours(("  %s, in times memcpy's"):format(kind), as_ratio(ratio))
  end
end

local function for_each_group(action, columns)
  for _, group in ipairs(workloads.small_size()) do
    local names = {}
    for _, workload in ipairs(group) do
      local is_chosen = options.names[workload.name] or not next(options.names)
      names[#names + 1] = is_chosen and workload.name or nil
    end
    if #names > 0 then
      action(group.title, names, columns)
    end
  end
end

if options.check then
  for_each_group(check_workloads)
  return
end
local columns = choose_columns()
if options.parts.workloads then
  for_each_group(time_workloads, columns)
end
if options.parts.compile then
  for_each_group(time_compilation, columns)
end
if options.parts.costs then
  measure_costs(columns)
end
if #arg == 0 then
  dofile "bench/arrays/run.lua"
end
