-- Random kernels full of barriers, each written twice: in CUDA C, and as Lua that runs a block's
-- threads as coroutines. Only the threads that have returned ever miss a barrier.
local programs = { THREADS = 8, BLOCKS = 2 }

local MASK = 0xffffffff

local Writer = {}
Writer.__index = Writer

function Writer:add(c, lua)
  table.insert(self.c, c)
  table.insert(self.lua, lua or c)
end

function Writer:pick(limit)
  self.state = (self.state * 6364136223846793005 + 1442695040888963407)
  return (self.state >> 33) % limit
end

--- An expression that is the same for a whole block, though only sometimes plainly so.
function Writer:agreed(place)
  local choices = { "n", "block", "same[t]", "same[t]", place.counter }
  return ("(%s + %d)"):format(choices[self:pick(#choices) + 1], self:pick(5))
end

function Writer:condition(place, may_differ)
  local value = may_differ and (self:pick(2) == 0 and "acc" or "t") or self:agreed(place)
  return ("%s %% %d == %d"):format(value, 2 + self:pick(may_differ and 6 or 2), self:pick(2))
end

local statements = {}

function statements.work(writer)
  local expression = ("acc * %d + t"):format(3 + 2 * writer:pick(9))
  writer:add(
    ("out[g] = acc = %s;"):format(expression),
    ("acc = (%s) & MASK; out[g] = acc"):format(expression)
  )
end

function statements.read(writer)
  writer.reads = writer.reads + 1
  writer:add(
    ("acc += same[t == 5 && bad == %d ? 99 : t];"):format(writer.reads),
    ("acc = (acc + same[t == 5 and bad == %d and 99 or t]) & MASK"):format(writer.reads)
  )
end

function statements.exchange(writer, place)
  if place.divided then
    return statements.work(writer)
  end
  local other = ("s[(t + %d) %% %d]"):format(1 + writer:pick(7), programs.THREADS)
  writer:add(
    ("s[t] = acc; __syncthreads(); acc = acc * 31 + %s; __syncthreads();"):format(other),
    ("s[t] = acc; sync(); acc = (acc * 31 + %s) & MASK; sync()"):format(other)
  )
end

function statements.leave(writer, place)
  local test = writer:condition(place, writer:pick(3) > 0)
  writer:add(("if (%s) return;"):format(test), ("if %s then return end"):format(test))
end

function statements.jump(writer, place)
  if not place.counter or place.divided ~= place.loop_is_divided then
    return statements.read(writer)
  end
  local test, continues = writer:condition(place, place.divided), writer:pick(2) == 0
  writer:add(
    ("if (%s) %s;"):format(test, continues and "continue" or "break"),
    ("if %s then %s end"):format(test, continues and "goto next_" .. place.counter or "break")
  )
end

local function inside(writer, place)
  local inner = setmetatable({ depth = place.depth + 1 }, { __index = place })
  inner.divided = place.divided or writer:pick(5) == 0
  return inner
end

function statements.branch(writer, place)
  local inner = inside(writer, place)
  local test = writer:condition(place, inner.divided)
  writer:add(("if (%s) {"):format(test), ("if %s then"):format(test))
  writer:list(inner)
  if writer:pick(2) == 0 then
    writer:add("} else {", "else")
    writer:list(inner)
  end
  writer:add("}", "end")
end

function statements.loop(writer, place)
  local inner = inside(writer, place)
  local counter = "i" .. inner.depth
  local count = (inner.divided and "t" or writer:agreed(place)) .. " % 4"
  inner.counter, inner.loop_is_divided = counter, inner.divided
  writer:add(
    ("for (unsigned %s = 0; %s < %s; %s++) {"):format(counter, counter, count, counter),
    ("for %s = 0, %s - 1 do"):format(counter, count)
  )
  writer:list(inner)
  writer:add("}", ("::next_%s:: end"):format(counter))
end

local SIMPLE = { "work", "read", "exchange", "exchange", "leave", "jump" }
local NESTING = { "branch", "loop" }

function Writer:list(place)
  for _ = 1, 2 + self:pick(2) do
    local kinds = self:pick(5) < 3 - place.depth and NESTING or SIMPLE
    statements[kinds[self:pick(#kinds) + 1]](self, place)
  end
end

local function run_block(thread, block, out, same, n, bad)
  local threads, shared = {}, {}
  for t = 0, programs.THREADS - 1 do
    shared[t] = t
    threads[t] = coroutine.create(function()
      thread(t, block, block * programs.THREADS + t + 1, shared, out, same, n, bad)
    end)
  end
  while next(threads) do
    for t, running in pairs(threads) do
      if not coroutine.resume(running) then
        return false
      elseif coroutine.status(running) == "dead" then
        threads[t] = nil
      end
    end
  end
  return true
end

--- Gives the source of `kernel(out, same, n, bad)`, a function of (`same`'s one value, n, bad) that
--- gives `out` or false for a fault, and how many values of `bad` may cause one.
function programs.generate(seed)
  local writer = setmetatable({ c = {}, lua = {}, state = seed, reads = 0 }, Writer)
  writer:list { depth = 0, divided = false }
  statements.exchange(writer, {})
  statements.work(writer)
  local source = ([[
    __global__ void generated(unsigned *out, const unsigned *same, unsigned n, int bad) {
      __shared__ unsigned s[%d];
      unsigned t = threadIdx.x, block = blockIdx.x, g = block * blockDim.x + t, acc = t;
      s[t] = t;
      __syncthreads();
      %s
    }]]):format(programs.THREADS, table.concat(writer.c, "\n"))
  local thread = assert(
    load(
      "local t, block, g, s, out, same, n, bad = ...; local acc = t\n"
      .. table.concat(writer.lua, "\n"),
      "thread",
      "t",
      { sync = coroutine.yield, MASK = MASK }
    )
  )

  local function model(value, n, bad)
    local out, same = {}, {}
    for i = 1, programs.THREADS * programs.BLOCKS do
      out[i], same[i - 1] = 0, value
    end
    for block = 0, programs.BLOCKS - 1 do
      if not run_block(thread, block, out, same, n, bad) then
        return false
      end
    end
    return out
  end
  return source, model, writer.reads
end

return programs
