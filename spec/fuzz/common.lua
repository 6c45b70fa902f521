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

return common
