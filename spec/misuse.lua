-- Calls every public function wrongly. It finds calls that work by trying everyday arguments, and
-- then spoils each argument in turn. Any Lua error will do, so it runs in a process of its own.
require "embedder".limit { memory = 64 << 20, timeout = 0.05, no_files = true, no_compiler = true }
local gpu = require "gpu"
gpu.use "cpu"
math.randomseed(tonumber(os.getenv "SEED") or 1)

local C_SOURCE = [[
  struct Pair { float *p; int n; };
  __device__ float total[2];
  __global__ void k(float *a, int n) { a[threadIdx.x] = total[0] + n; }
  __global__ void pair(Pair pair) { pair.p[threadIdx.x] = pair.n; }]]
local module = gpu.module(C_SOURCE)
local lua_kernel = gpu.kernel(function(a, n) a[gpu.index()] = n end)
local table_kernel = gpu.kernel(function(t) t.p[gpu.index()] = t.n end)

--- All that the call in hand was given and that can be freed.
local handles = {}

local function kept(handle)
  handles[#handles + 1] = handle
  return handle
end

local function free_everything()
  for _, handle in ipairs(handles) do local _ <close> = handle end
end

local function vector() return kept(gpu.range(1, 4, "f32")) end
local function stream() return kept(gpu.stream()) end

--- A function among these makes a value, and `quoted` gives a function as it is.
local function quoted(value) return function() return value end end

local EVERYDAY = {
  1, 2, 4, 0.5, "f32", "cpu", "ir", "total", ("\0"):rep(16), "__global__ void k() {}",
  vector, vector, vector,
  function() return kept(vector() + 1) end,
  function() return kept(gpu.range(1, 4):reshape(2, 2)) end,
  function() return kept(gpu.array { 2, 1 }) end,
  function() return kept(vector():gt(2)) end,
  function() return { 2, 2 } end,
  function() return { { 1, 2 }, { 3, 4 } } end,
  function() return { vector(), vector() } end,
  function() return { p = vector(), n = 1 } end,
  function() return { dtype = "f32", device = "cpu" } end,
  function() return { shape = { 4 }, stream = stream() } end,
  function() return { defines = { A = 1 } } end,
  function() return stream():record() end,
  quoted(function(x, y) return x + (y or 1) end),
}

local function freed(make)
  return function()
    local handle <close> = make()
    return handle
  end
end

local WRONG = {
  quoted(nil), false, true, 0, -1, 1.5, 0 / 0, math.huge, 2 ^ 63, 1 << 31, 1 << 40, math.maxinteger,
  math.mininteger, "", "\0", "%s%n", ("x"):rep(5000), io.stdout, quoted(print),
  coroutine.create(print), gpu, gpu.device(), module, module.k, lua_kernel, freed(vector),
  freed(stream), stream, quoted(function() error "no" end), quoted(free_everything),
  function() return kept(gpu.zeros { 0, 3 }) end,
  function() return kept(gpu.array(true)) end,
  function() return {} end,
  function() return { math.mininteger, math.maxinteger, math.mininteger } end,
  function() return setmetatable({}, getmetatable(vector())) end,
  function() return setmetatable({}, { __len = quoted(math.maxinteger) }) end,
  function()
    local loop = {}
    loop[1] = loop
    return loop
  end,
}

local function make(maker)
  if type(maker) == "function" then return maker() end
  return maker
end

local MISCHIEF = {
  free_everything,
  function() error {} end,
  coroutine.yield,
  function(original)
    for key in pairs(original) do original[key] = nil end
    collectgarbage()
    collectgarbage()
  end,
}

--- Stands for a table, and does the mischief when it is read for the `turn`th time.
local function proxy(original, mischief, turn)
  local function read(value)
    turn = turn - 1
    if turn == 0 then mischief(original) end
    return value
  end
  return setmetatable({}, {
    __index = function(_, key) return read(original[key]) end,
    __len = function() return read(#original) end,
    __pairs = function() return next, read(original) end,
  })
end

--- Has the collector free every handle in its `cycle`th cycle from now.
local function free_in_finaliser(cycle)
  setmetatable({}, {
    __gc = function() if cycle > 1 then free_in_finaliser(cycle - 1) else free_everything() end end,
  })
end

--- Each has a function, and how to make its first argument if it is a method.
local targets = {}

local function add_targets(owner, functions, self)
  for name, value in pairs(functions) do
    if type(value) == "function" then
      targets[#targets + 1] = { name = owner .. name, call = value, self = self }
    end
  end
end

add_targets("gpu.", gpu)
add_targets("module:", getmetatable(module), module)
add_targets("module:", { global = module.global }, module)
for owner, self in pairs {
  array = vector, device = gpu.device(), kernel = module.k, pair_kernel = module.pair,
  lua_kernel = lua_kernel, table_kernel = table_kernel, stream = stream,
  event = function() return stream():record() end,
} do
  local metatable = getmetatable(make(self))
  add_targets(owner .. ":", metatable, self)
  add_targets(owner .. ":", select(2, debug.getupvalue(metatable.__index, 2)), self)
end
table.sort(targets, function(first, second) return first.name < second.name end)

local settings, calls = gpu.configure(), 0

local function try(target, makers, spoil)
  handles = {}
  local arguments = {}
  for position, maker in ipairs(makers) do arguments[position] = make(maker) end
  if spoil then spoil(arguments) end
  calls = calls + 1
  local succeeded, result = coroutine.resume(coroutine.create(target.call),
    table.unpack(arguments, 1, #makers))
  if succeeded and getmetatable(result) == getmetatable(vector()) then pcall(tostring, result) end
  free_everything()
  while not pcall(gpu.synchronize) do end
  gpu.configure(settings)
  return succeeded
end

local function spoil_in_turn(target, makers)
  for position, maker in ipairs(makers) do
    for _, wrong in ipairs(WRONG) do
      try(target, makers, function(arguments) arguments[position] = make(wrong) end)
    end
    for _, mischief in ipairs(type(make(maker)) == "table" and MISCHIEF or {}) do
      for turn = 1, 3 do
        try(target, makers, function(arguments)
          arguments[position] = proxy(arguments[position], mischief, turn)
        end)
      end
    end
  end
  collectgarbage("incremental", 1, 1000, 40)
  for cycle = 1, 4 do
    try(target, makers, function()
      collectgarbage()
      free_in_finaliser(cycle)
    end)
  end
  collectgarbage("incremental", 200, 100, 13)
end

local reached = 0
for _, target in ipairs(targets) do
  -- After a crash, the last name is the culprit's.
  io.stderr:write(target.name, " ")
  local worked, any_worked = {}, false
  for _ = 1, 600 do
    local makers = { target.self }
    for _ = 1, math.random(0, 3) do makers[#makers + 1] = EVERYDAY[math.random(#EVERYDAY)] end
    if not worked[#makers] and try(target, makers) then
      worked[#makers], any_worked = true, true
      spoil_in_turn(target, makers)
    end
  end
  reached = reached + (any_worked and 1 or 0)
end

local a = gpu.zeros(4, "f32")
lua_kernel(a, 2)
assert(a:sum() == 8)
print(("\n%d calls of %d functions, of which %d also worked"):format(calls, #targets, reached))
