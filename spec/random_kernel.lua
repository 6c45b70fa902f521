-- Makes random CUDA C kernels with tangled control flow, each with a model in plain Lua.
-- A node is its C text and a function that runs it on one thread's state.
local random_kernel = { INPUTS = 1024, OUTPUTS = 8 }

local function wrap(value)
  return ((value + 0x80000000) & 0xFFFFFFFF) - 0x80000000
end

local function quotient(a, b)
  return (a - math.fmod(a, b)) // b
end

local function pick(list)
  return list[math.random(#list)]
end

-- stylua: ignore
local BINARY = {
  { "(%s + %s)", function(a, b) return a + b end },
  { "(%s + %s)", function(a, b) return a + b end },
  { "(%s - %s)", function(a, b) return a - b end },
  { "(%s * %s)", function(a, b) return a * b end },
  { "(%s ^ %s)", function(a, b) return a ~ b end },
  { "(%s & %s)", function(a, b) return a & b end },
  { "(%s << (%s & 7))", function(a, b) return a << (b & 7) end },
  { "(%s >> (%s & 7))", function(a, b) return a // (1 << (b & 7)) end },
  { "(%s / (%s | 1))", function(a, b) return quotient(a, b | 1) end },
  { "(%s %% ((%s & 63) + 1))", function(a, b) return math.fmod(a, (b & 63) + 1) end },
  { "(int)((unsigned)%s / (%s & 15 | 1))",
    function(a, b) return (a & 0xFFFFFFFF) // (b & 15 | 1) end },
  { "(int)(((long long)%s * 3 + %s) / 4)", function(a, b) return quotient(a * 3 + b, 4) end },
  { "(int)((long long)%s * %s >> 20)", function(a, b) return a * b // (1 << 20) end },
  { "min(%s, %s)", math.min },
  { "max(%s, %s)", math.max },
  { "first_multiple(%s, %s)", function(a, b)
    for k = 1, 5 do
      if (wrap(a + k * b) & 3) == 0 then return k end
    end
    return 0
  end },
}

-- stylua: ignore
local TESTS = {
  { "(%s < %s)", function(a, b) return a < b end },
  { "(%s >= %s)", function(a, b) return a >= b end },
  { "(%s != %s)", function(a, b) return a ~= b end },
  { "((unsigned)%s < (unsigned)%s)", math.ult },
  { "((long long)%s <= %s)", function(a, b) return a <= b end },
  { "((%s & 3) == (%s & 3))", function(a, b) return a & 3 == b & 3 end },
}

local function combine(row, left, right, finish)
  return {
    c = row[1]:format(left.c, right.c),
    run = function(state)
      return finish(row[2](left.run(state), right.run(state)))
    end,
  }
end

local function named(name)
  return {
    c = name,
    run = function(state)
      return state[name]
    end,
  }
end

local function constant(value)
  return {
    c = ("(%d)"):format(value),
    run = function()
      return value
    end,
  }
end

local VARIABLES = { "a", "b", "c", "d" }
local expression, condition, statements

-- Mostly in the forms that real indices have, with and without a mask that hides the form.
local function input_index(scope)
  local counter = named(pick(scope.counters))
  local position = named(pick { "x", "y", "tx", "bx" })
  local stride = pick { 1, 1, 2, 3 }
  if math.random(3) == 1 then
    local any = expression(scope, 1)
    return combine({
      "(%s & %s)",
      function(a, b)
        return a & b
      end,
    }, any, constant(pick { 15, 63, random_kernel.INPUTS - 1 }), wrap)
  end
  return combine({
    pick { "(%s * ", "((long long)%s * " } .. stride .. " + %s)",
    function(a, b)
      return a * stride + b
    end,
  }, position, counter, wrap)
end

function expression(scope, depth)
  local kind = math.random(depth > 0 and 10 or 4)
  if kind == 1 then
    return constant(pick { 0, 1, 2, 3, 7, 16, 100, -1, -5, 2147483647 })
  elseif kind == 2 then
    return named(pick { "x", "y", "tx", "bx", "n", pick(scope.counters) })
  elseif kind <= 4 then
    return named(pick(VARIABLES))
  elseif kind == 5 then
    local index = input_index(scope)
    return {
      c = ("input[%s]"):format(index.c),
      run = function(state)
        return state.input[index.run(state) + 1]
      end,
    }
  elseif kind == 6 then
    local index = expression(scope, depth - 1)
    return {
      c = ("table[%s & 3]"):format(index.c),
      run = function(state)
        return state.table[index.run(state) & 3]
      end,
    }
  elseif kind == 7 then
    local test, yes, no = condition(scope, 1), expression(scope, depth - 1), expression(scope, 0)
    return {
      c = ("(%s ? %s : %s)"):format(test.c, yes.c, no.c),
      run = function(state)
        return (test.run(state) and yes or no).run(state)
      end,
    }
  end
  return combine(pick(BINARY), expression(scope, depth - 1), expression(scope, depth - 1), wrap)
end

local function unchanged(value)
  return value
end

function condition(scope, depth)
  local kind = math.random(depth > 0 and 8 or 5)
  if kind == 1 then
    return named "flag"
  elseif kind <= 5 then
    return combine(pick(TESTS), expression(scope, depth), expression(scope, 0), unchanged)
  end
  local row = pick {
    {
      "(%s && !%s)",
      function(a, b)
        return a and not b
      end,
    },
    {
      "(%s || %s)",
      function(a, b)
        return a or b
      end,
    },
  }
  return combine(row, condition(scope, depth - 1), condition(scope, depth - 1), unchanged)
end

local function assignment(scope)
  local name, value = pick(VARIABLES), expression(scope, 2)
  if math.random(6) == 1 then
    name, value = "flag", condition(scope, 1)
  end
  return {
    c = ("%s = %s;"):format(name, value.c),
    run = function(state)
      state[name] = value.run(state)
    end,
  }
end

local function swap()
  local first, second = pick(VARIABLES), pick(VARIABLES)
  return {
    c = ("exchange(&%s, &%s);"):format(first, second),
    run = function(state)
      state[first], state[second] = state[second], state[first]
    end,
  }
end

local function store(scope)
  local index, value = expression(scope, 0), expression(scope, 1)
  local name, form = "table", "table[%s & 3] += %s;"
  if math.random(2) == 1 then
    name, form = "output", "output[(%s & 3) * threads] += %s;"
  end
  return {
    c = form:format(index.c, value.c),
    run = function(state)
      local at = index.run(state) & 3
      state[name][at] = wrap(state[name][at] + value.run(state))
    end,
  }
end

-- A statement's `run` gives the jump that it ended with, if any.
local function jump(scope)
  local test, word = condition(scope, 1), pick(scope.jumps)
  return {
    c = ("if (%s) %s;"):format(test.c, word),
    run = function(state)
      return test.run(state) and word or nil
    end,
  }
end

local function branch(scope, depth)
  local test, yes = condition(scope, 1), statements(scope, depth - 1, 3)
  local no = statements(scope, depth - 1, math.random(0, 2))
  return {
    c = ("if (%s) {\n%s} else {\n%s}"):format(test.c, yes.c, no.c),
    run = function(state)
      return (test.run(state) and yes or no).run(state)
    end,
  }
end

local function within(scope, counter, ...)
  local inner = { counters = { counter, table.unpack(scope.counters) }, jumps = { ... } }
  table.move(scope.jumps, 1, #scope.jumps, #inner.jumps + 1, inner.jumps)
  return inner
end

local function loop(scope, depth)
  local counter, bound = "i" .. depth, expression(scope, 1)
  local most, step = pick { 3, 7, depth == 1 and 63 or 3 }, pick { 1, 1, 2 }
  local start = pick { constant(0), constant(1), named "tx" }
  local body = statements(within(scope, counter, "break", "continue", "break"), depth - 1, 4)
  local form = "for (int I = %s, end = I + (%s & %d); I < end; I += %d) {\n%s}"
  return {
    c = form:gsub("I", counter):format(start.c, bound.c, most, step, body.c),
    run = function(state)
      local first = start.run(state)
      for i = first, first + (bound.run(state) & most) - 1, step do
        state[counter] = i
        local jumped = body.run(state)
        if jumped and jumped ~= "continue" then
          return jumped ~= "break" and jumped or nil
        end
      end
    end,
  }
end

local function switch(scope, depth)
  local value, cases, text = expression(scope, 1), {}, {}
  for case = 0, 2 do
    cases[case] = statements(within(scope, "zero", "break", "break"), depth - 1, 2)
    text[case + 1] = ("case %d: {\n%s}\n"):format(case, cases[case].c)
  end
  return {
    c = ("switch (%s & 3) {\n%s}"):format(value.c, table.concat(text)),
    run = function(state)
      for case = value.run(state) & 3, 2 do
        local jumped = cases[case].run(state)
        if jumped then
          return jumped ~= "break" and jumped or nil
        end
      end
    end,
  }
end

function statements(scope, depth, most)
  local kinds = {
    assignment, assignment, assignment, swap, store, jump, branch, loop, loop, switch,
  }
  local list, text = {}, {}
  for i = 1, most > 0 and math.random(most // 2 + 1, most) or 0 do
    list[i] = kinds[math.random(depth > 0 and #kinds or 6)](scope, depth)
    text[i] = list[i].c .. "\n"
  end
  return {
    c = table.concat(text),
    run = function(state)
      for _, statement in ipairs(list) do
        local jumped = statement.run(state)
        if jumped then
          return jumped
        end
      end
    end,
  }
end

local TEMPLATE = [[
__device__ void exchange(int *p, int *q) { int kept = *p; *p = *q; *q = kept; }
__device__ int first_multiple(int a, int b) {
  for (int k = 1; k <= 5; k++)
    if (((a + k * b) & 3) == 0) return k;
  return 0;
}
__global__ void tangle(int *output, const int *input, int width, int threads, int n) {
  if (blockIdx.z) return;
  int tx = threadIdx.x, bx = blockIdx.x, zero = 0;
  int x = bx * blockDim.x + tx, y = blockIdx.y * blockDim.y + threadIdx.y;
  int a = input[x], b = input[y], c = n, d = 1, table[4] = {1, 2, 3, 4};
  bool flag = n > 3;
  output += y * width + x;
  {
%s  }
done:
  output[4 * threads] = a;
  output[5 * threads] = b ^ table[a & 3];
  output[6 * threads] = c + flag;
  output[7 * threads] = d;
}]]

local function run_thread(body, state)
  state.a, state.b = state.input[state.x + 1], state.input[state.y + 1]
  state.c, state.d = state.n, 1
  state.flag, state.zero, state.table = state.n > 3, 0, { [0] = 1, 2, 3, 4 }
  local output = { [0] = 0, 0, 0, 0, 0, 0, 0, 0 }
  state.output = output
  if body.run(state) ~= "return" then
    output[4], output[5] = state.a, state.b ~ state.table[state.a & 3]
    output[6], output[7] = wrap(state.c + (state.flag and 1 or 0)), state.d
  end
  return output
end

--- A kernel's source, its launch, its arguments after `output`, and what `output` should hold.
function random_kernel.make(seed)
  math.randomseed(seed)
  local body = statements({ counters = { "zero" }, jumps = { "return", "goto done" } }, 3, 6)
  local block = pick { { 1, 1 }, { 7, 3 }, { 16, 4 }, { 32, 1 }, { 64, 2 }, { 100, 1 } }
  local grid = { math.random(200 // block[1]), math.random(2) }
  local width, height, n = grid[1] * block[1], grid[2] * block[2], math.random(0, 8)
  local input, expected = {}, {}
  for i = 1, random_kernel.INPUTS do
    input[i] = math.random(4) == 1 and wrap(math.random(0)) or math.random(-3, 40)
  end
  for i = 1, random_kernel.OUTPUTS * width * height do
    expected[i] = 0
  end
  for y = 0, height - 1 do
    for x = 0, width - 1 do
      local state = { x = x, y = y, tx = x % block[1], bx = x // block[1], n = n, input = input }
      for slot, value in pairs(run_thread(body, state)) do
        expected[(slot * height + y) * width + x + 1] = value
      end
    end
  end
  -- Idle layers of blocks make the launch large, and the CPU reshapes the loops of those.
  grid[3] = pick { 1, 40000 // (width * height) }
  return {
    source = TEMPLATE:format(body.c),
    config = { grid = grid, block = block },
    input = input,
    scalars = { width, width * height, n },
    expected = expected,
  }
end

--- Raises unless the kernel of that seed gives its model's results on the default device.
function random_kernel.check(seed)
  local gpu = require "gpu"
  local case = random_kernel.make(seed)
  local output = gpu.zeros(#case.expected, "i32")
  local input = gpu.array(case.input, "i32")
  gpu.kernel(case.source):launch(case.config, output, input, table.unpack(case.scalars))
  for i, value in ipairs(output:totable()) do
    if value ~= case.expected[i] then
      local form = "seed %d: element %d is %d, not %d, from\n%s"
      error(form:format(seed, i, value, case.expected[i], case.source))
    end
  end
end

return random_kernel
