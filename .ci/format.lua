-- lua-language-server .ci/format.lua [--check] FILE...
--
-- Formats Lua files as an editor with the language server does, following .editorconfig. The
-- server has no command for that, but it runs scripts, and they can reach its formatter.
local formatter = require "code_format"

local UPDATE_CREATED = 1
assert(formatter.update_config(UPDATE_CREATED, "file:///", ".editorconfig"))

local only_checks = arg[1] == "--check"
local all_formatted = true
for _, path in ipairs { table.unpack(arg, only_checks and 2 or 1) } do
  local file = assert(io.open(path))
  local text = file:read "a"
  file:close()
  local parsed, formatted = formatter.format("file:///" .. path, text, {})
  assert(parsed, path .. " is not valid Lua")
  if formatted ~= text and only_checks then
    print(path .. " is not formatted; run `make format`")
    all_formatted = false
  elseif formatted ~= text then
    file = assert(io.open(path, "w"))
    assert(file:write(formatted))
    assert(file:close())
  end
end
os.exit(all_formatted)
