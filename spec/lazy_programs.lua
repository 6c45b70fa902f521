-- Runs a seeded random program twice over: with expressions left pending, and with each result
-- computed at once and copied before it is assigned. The two must agree.
local gpu = require "gpu"

local SLOTS = 5

local increment = gpu.kernel(function(a)
  local i, j = gpu.index()
  a[i][j] = a[i][j] + 1
end)

local VIEWS = {
  function(a) return a end,
  function(a) return a end,
  function(a) return a:transpose() end,
  function(a) return a:slice { -1, 1, -1 } end,
  function(a) return a:slice({}, { -1, 1, -1 }) end,
}

local FORMULAS = {
  function(a, b) return a + b end,
  function(a, b) return a * 3 - b end,
  function(a, b) return gpu.where(a:lt(b), a + 1, b[1]) end,
  function(a, b) return a ~ (b * b):sum(1) end,
  function(a, b) return gpu.map(function(x, y) return x - 2 * y end, a, b) end,
}

-- Each takes the arrays, what to do with a result, and its random choices.
local STEPS = {
  function(arrays, settle, to, from, other, formula, view)
    arrays[to] = settle(formula(view(arrays[from]), arrays[other]))
  end,
  function(arrays, settle, to, from, other, formula, view)
    arrays[to]:assign(settle(formula(arrays[other], view(arrays[from]))))
  end,
  function(arrays, settle, to, from, _, formula, view)
    view(arrays[to]):assign(settle(formula(arrays[to], arrays[from])))
  end,
  function(arrays, settle, to, from, other, formula)
    arrays[to]:slice { 2, -1 }:assign(settle(formula(arrays[from], arrays[other]):slice { 1, -2 }))
  end,
  function(arrays, settle, to, from, _, _, view) arrays[to]:assign(settle(view(arrays[from]))) end,
  function(arrays, _, to, from, _, _, view) arrays[to] = view(arrays[from]):slice {} end,
  function(arrays, _, to, from, other) arrays[to][from][other] = 9 end,
  function(arrays, _, to, from) arrays[to][from] = from end,
  function(arrays, _, to) increment(arrays[to]) end,
  function(arrays, settle, to)
    local old <close> = arrays[to]
    arrays[to] = settle(old + 1)
  end,
}

local function leave(array) return array end
local function compute(array) return array:clone() end
local function one_of(list) return list[math.random(#list)] end

return function(seed, side, length)
  math.randomseed(seed)
  local lazy, eager = {}, {}
  for slot = 1, SLOTS do
    eager[slot] = gpu.range(slot, side * side + slot - 1, { shape = { side, side } })
    lazy[slot] = eager[slot]:clone()
  end
  for count = 1, length do
    local step = math.random(3) == 1 and STEPS[1] or one_of(STEPS)
    local to, from, other = math.random(SLOTS), math.random(SLOTS), math.random(SLOTS)
    local formula, view = one_of(FORMULAS), one_of(VIEWS)
    step(lazy, leave, to, from, other, formula, view)
    step(eager, compute, to, from, other, formula, view)
    if math.random(6) == 1 then
      assert(lazy[from]:eq(eager[from]):all(), ("seed %d differs by step %d"):format(seed, count))
    end
  end
end
