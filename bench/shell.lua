-- Runs the benchmark's commands.
local shell = { lua = os.getenv "LUA" or "lua5.4" }

function shell.quote(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

--- The lines that a command prints. If it fails, so does the benchmark.
---@return any ...
function shell.output_of(command)
  local pipe, lines = assert(io.popen(command)), {}
  for line in pipe:lines() do
    lines[#lines + 1] = tonumber(line) or line
  end
  if not pipe:close() then
    io.stderr:write("failed: ", command, "\n")
    os.exit(1)
  end
  return table.unpack(lines)
end

function shell.succeeds(command)
  return os.execute(command .. " >/dev/null 2>&1") == true
end

return shell
