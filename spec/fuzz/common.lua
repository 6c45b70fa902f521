-- What the fuzzing scripts share.
local common = {}

common.DTYPES = { "f32", "i32", "f64", "i64", "u32", "u8", "u64", "i16", "u16", "i8", "bool" }

--- As pcall, but the compiler's report of a mistake of its own is a find.
function common.try(action, ...)
  local succeeded, result = pcall(action, ...)
  if not succeeded and tostring(result):find "^[^\n]*internal compiler error" then
    error(result, 0)
  end
  return succeeded, result
end

--- An array of 60 elements for each type, and a function that gives them the same values again.
function common.arrays(exact_array)
  local arrays, contents = {}, {}
  for _, dtype in ipairs(common.DTYPES) do
    arrays[dtype] = exact_array(dtype, tonumber(dtype:match "%d+" or 8) // 8, 60)
    contents[dtype] = require "gpu".range(-3, 56):astype(dtype):tobytes()
  end
  return arrays, function()
    for dtype, array in pairs(arrays) do array:assign(contents[dtype]) end
  end
end

local NUMBERS = {
  "0", "1", "2", "3", "31", "32", "33", "64", "255", "1024", "65536", "2147483647", "2147483648",
  "4294967295", "9223372036854775807", "(-1)", "0.5", "1e38",
}

--- Gives a function that changes source by whole tokens and statements, so that it often still
--- compiles. Each of `kinds` holds words that can stand for each other, and `inserts` are
--- statements in which each `$` becomes one of the source's names.
function common.mutator(kinds, statement_pattern, inserts)
  local function pick(list) return list[math.random(#list)] end
  local kind_of = {}
  for _, words in ipairs(kinds) do
    local kind = {}
    for word in words:gmatch "%S+" do
      table.insert(kind, word)
      kind_of[word] = kind
    end
  end

  local function spans(source, pattern)
    local found = {}
    for first, text, after in source:gmatch("()(" .. pattern .. ")()") do
      found[#found + 1] = { first = first, text = text, after = after }
    end
    return found[1] and found or { { first = 1, text = "", after = 1 } }
  end

  local function replaced(source, span, text)
    return source:sub(1, span.first - 1) .. text .. source:sub(span.after)
  end

  return function(source, seed)
    math.randomseed(seed)
    local words, choice = spans(source, "[%w_]+"), math.random(10)
    local function name()
      for _ = 1, 20 do
        local word = pick(words).text
        if word:find "^%a%w?%w?$" and not kind_of[word] then return word end
      end
      return pick(NUMBERS)
    end
    if choice <= 6 then
      local span = pick(choice <= 4 and words or spans(source, "[-+*/%%<>=!&|^~]+"))
      local kind = kind_of[span.text] or span.text:find "^%d" and NUMBERS
      return replaced(source, span, kind and pick(kind) or name())
    end
    local statements = spans(source, statement_pattern)
    local span = pick(statements)
    local added = choice == 7 and pick(statements).text
      or " " .. pick(inserts):gsub("%$", name) .. " "
    return replaced(source, span, choice == 8 and "" or added .. span.text)
  end
end

return common
