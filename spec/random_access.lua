-- Makes random CUDA C kernels whose threads read and write rows, structs and gathered elements,
-- each with a model in plain Lua.
local gpu = require "gpu"

local random_access = {}

local TYPES = {
  { "i8", "signed char" }, { "u8", "unsigned char" }, { "i16", "short" },
  { "u16", "unsigned short" }, { "i32", "int" }, { "i32", "int" },
  { "f32", "float" }, { "f32", "float" }, { "i64", "long long" }, { "f64", "double" },
}

local function pick(list)
  return list[math.random(#list)]
end

--- An index of a read, in C and in Lua. Rows have `words` elements, and there are n of them.
local function read_index(words)
  local k, by, trip = math.random(0, words - 1), pick { 2, 3, 6, 37 }, math.random(-2, 2)
  local form = pick {
    { "i * W + %d", function(i) return i * words + k end },
    { "i * W + %d", function(i) return i * words + k end },
    { "i * w + %d", function(i) return i * words + k end },
    { "i + n * %d", function(i, n) return i + n * k end },
    { "n - 1 - i + n * %d", function(i, n) return n - 1 - i + n * k end },
    { ("i / %d * W + %%d"):format(by), function(i) return i // by * words + k end },
    { ("i %%%% n %%%% %d %%%% n * W + %%d"):format(by), function(i) return i % by * words + k end },
    { "i * 7919LL %% n * W + %d", function(i, n) return i * 7919 % n * words + k end },
    {
      ("min(max(i + %d, 0), n - 1) + n * %%d"):format(trip),
      function(i, n) return math.min(math.max(i + trip, 0), n - 1) + n * k end,
    },
  }
  return form[1]:format(k), form[2]
end

local CONDITIONS = {
  { "true", function() return true end },
  { "true", function() return true end },
  { "true", function() return true end },
  { "i % 5 != 2", function(i) return i % 5 ~= 2 end },
  { "i >= 19", function(i) return i >= 19 end },
  { "sum & 1", function(_, sum) return sum & 1 == 1 end },
}

--- A statement in C, and a function from a thread's state to nothing.
local function statement(words)
  local kind, k = math.random(8), math.random(0, words - 1)
  local slot = ("out[i * %s + %d]"):format(pick { "W", "W", "w" }, k)
  if kind <= 2 then
    local text, index = read_index(words)
    return ("sum += (int)in[%s];"):format(text), function(t)
      t.sum = t.sum + t.input[index(t.i, t.n) + 1]
    end
  elseif kind == 3 then
    return "for (int j = 0; j < w; j++) sum += (int)in[i * w + j] * j;", function(t)
      for j = 0, words - 1 do
        t.sum = t.sum + t.input[t.i * words + j + 1] * j
      end
    end
  elseif kind == 4 then
    return ("sum += (int)%s;"):format(slot), function(t)
      t.sum = t.sum + t.output[t.i * words + k + 1]
    end
  end
  local condition = pick(CONDITIONS)
  if kind == 5 then
    local name, is_ragged = pick { "in", "out" }, math.random(2) == 1
    local text = "for (int j = 0; j < w - %s; j++) { sum += (int)%s[i * w + j]; if (%s) %s }"
    local store = "out[i * w + j] = sum & 127;"
    return text:format(is_ragged and "i % 3" or 0, name, condition[1], store),
      function(t)
        for at = t.i * words + 1, t.i * words + words - (is_ragged and t.i % 3 or 0) do
          t.sum = t.sum + (name == "in" and t.input or t.output)[at]
          t.output[at] = condition[2](t.i, t.sum) and t.sum & 127 or t.output[at]
        end
      end
  end
  return ("if (%s) %s = sum & 127;"):format(condition[1], slot), function(t)
    if condition[2](t.i, t.sum) then
      t.output[t.i * words + k + 1] = t.sum & 127
    end
  end
end

local TEMPLATE = [[
#define W %d
__global__ void k(%s *out, const %s *in, int n, int w) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
  if (i >= n) return;
  %s
  out[i * W + %d] = sum & 127;
}]]

--- Raises unless the kernel of that seed gives its model's results on the default device.
function random_access.check(seed)
  math.randomseed(seed)
  local dtype, words = pick(TYPES), pick { 1, 1, 2, 3, 4, 5, 8, 12, 16, 19, 37, 50 }
  local n = math.random(40, 700)
  local texts, steps, input, expected = {}, {}, {}, {}
  for i = 1, math.random(2, 9) do
    texts[i], steps[i] = statement(words)
  end
  for i = 1, n * words do
    input[i], expected[i] = math.random(0, 127), math.random(0, 127)
  end
  local output, last = gpu.array(expected, dtype[1]), math.random(0, words - 1)
  for i = 0, n - 1 do
    local thread = { i = i, n = n, sum = 0, input = input, output = expected }
    for _, step in ipairs(steps) do
      step(thread)
    end
    expected[i * words + last + 1] = thread.sum & 127
  end

  local source = TEMPLATE:format(words, dtype[2], dtype[2], table.concat(texts, "\n  "), last)
  local block = pick { 32, 100, 256 }
  local config = { block = block, grid = pick { n, 40000 } // block + 1 }
  gpu.kernel(source):launch(config, output, gpu.array(input, dtype[1]), n, words)
  for i, value in ipairs(output:totable()) do
    if value ~= expected[i] then
      error(("seed %d: element %d is %s, not %d, from\n%s"):format(
        seed, i, value, expected[i], source))
    end
  end
end

return random_access
