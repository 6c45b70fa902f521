-- What the specs share.
local assert = require "luassert"
local busted = require "busted"
local gpu = require "gpu"

local support = {}

--- Describes `define(device)`'s specs once for each back end, with that device as the default.
--- The blocks are tagged, so `--exclude-tags=cuda,opencl` runs only the CPU's.
function support.each_device(define)
  for _, name in ipairs { "cpu", "opencl", "cuda" } do
    busted.describe("on #" .. name, function()
      local device, reason = gpu.device(name)
      if not device then
        busted.pending("needs the device: " .. reason)
        return
      end
      local previous = gpu.device()
      local function use_device()
        gpu.use(device)
      end
      busted.before_each(use_device)
      busted.teardown(function()
        gpu.use(previous)
      end)
      use_device()
      define(device)
    end)
  end
end

--- Asserts that `action` raises an error that holds every one of the plain texts, and returns it.
function support.raises(action, ...)
  local succeeded, message = pcall(action)
  assert(not succeeded, "expected an error, but none was raised")
  message = tostring(message)
  for _, text in ipairs { ... } do
    assert(message:find(text, 1, true), ("expected %q in the error:\n%s"):format(text, message))
  end
  return message
end

--- `text` as one word for the shell.
function support.quote(text)
  return "'" .. tostring(text):gsub("'", [['\'']]) .. "'"
end

--- Runs a shell command. Returns all that it wrote, and its exit status (128 + a fatal signal).
function support.run(command)
  local pipe = assert(io.popen("exec 2>&1; " .. command))
  local output = pipe:read "a"
  local _, ending, status = pipe:close()
  return output, ending == "signal" and 128 + status or status
end

function support.write_file(path, contents)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(contents))
end

--- A new folder with these files, by relative path. Its field `path` says where; closing it
--- removes it.
function support.temporary_folder(files)
  local path = support.run("mktemp -d"):match "[^\n]+"
  for name, contents in pairs(files or {}) do
    support.run("mkdir -p " .. support.quote(path .. "/" .. (name:match "(.*)/" or "")))
    support.write_file(path .. "/" .. name, contents)
  end
  return setmetatable({ path = path }, {
    __close = function()
      support.run("rm -rf " .. support.quote(path))
    end,
  })
end

--- Runs `source` in a new Lua process that can require the module, with the variables of
--- `environment` set (or unset, by `false`). Returns as `support.run` does; a hang gives 124.
function support.run_lua(source, environment)
  local folder <close> = support.temporary_folder { ["child.lua"] = source }
  local words = { "LUA_CPATH_5_4=" .. support.quote(package.cpath) }
  for name, value in pairs(environment or {}) do
    if value then
      table.insert(words, support.quote(name .. "=" .. tostring(value)))
    else
      table.insert(words, 1, "-u " .. support.quote(name))
    end
  end
  return support.run(
    ("timeout 300 env %s %s %s"):format(
      table.concat(words, " "),
      os.getenv "LUA" or "lua5.4",
      support.quote(folder.path .. "/child.lua")
    )
  )
end

return support
