-- What the specs share.
local assert = require "luassert"
local busted = require "busted"
local gpu = require "gpu"

local support = {}

support.build_folder = os.getenv "LUA_GPU_BUILD" or "build"

--- "address" or "thread" when `make` was given SANITIZER, and otherwise nil.
support.sanitizer = (os.getenv "SANITIZER_FLAGS" or ""):match "%-fsanitize=(%a+)"
support.NO_SANITIZED_FORK = "a sanitizer's allocator may be left locked in a forked child"

local CPU = { tags = "#cpu", backend = "cpu" }
local INTERPRETED = { tags = "#cpu, #interpreted", backend = "cpu", native = "never" }
local NATIVE = { tags = "#cpu, #native", backend = "cpu", native = "always" }
local OPENCL = { tags = "#opencl", backend = "opencl" }
local CUDA = { tags = "#cuda", backend = "cuda" }

--- The `native` setting of the block that is running, which child processes inherit.
local inherited_native

local function why_missing(target)
  if target.native == "always" then
    local _, message = pcall(support.with_settings, { native = "always" }, function()
      gpu.kernel "__global__ void k(int *a) { *a = 1; }" (gpu.zeros(1,
        { dtype = "i32", device = "cpu" }))
    end)
    return tostring(message):match "no C compiler was found.*"
  end
  return select(2, gpu.device(target.backend))
end

local function describe_on(targets, define)
  for _, target in ipairs(targets) do
    busted.describe("on " .. target.tags, function()
      if target.missing == nil then
        target.missing = why_missing(target) or false
      end
      if target.missing then
        busted.pending("cannot run: " .. target.missing)
        return
      end
      local device = gpu.device(target.backend)
      local previous_device, previous_native = gpu.device(), gpu.configure().native
      local function use_target()
        gpu.use(device)
        gpu.configure { native = target.native }
        inherited_native = target.native
      end
      busted.before_each(use_target)
      busted.strict_teardown(function()
        gpu.use(previous_device)
        gpu.configure { native = previous_native }
        inherited_native = nil
      end)
      use_target()
      define(device, target.native)
    end)
  end
end

--- Describes `define(device, native)`'s specs once for each way to run a kernel: the CPU's two
--- tiers, OpenCL and CUDA. That device is the default, and on the CPU `native` is "never" or
--- "always". The blocks are tagged: `--exclude-tags=native,opencl,cuda` leaves the interpreter's.
function support.each_device(define)
  describe_on({ INTERPRETED, NATIVE, OPENCL, CUDA }, define)
end

--- The same with the CPU once, for specs to which its tier makes no difference.
function support.each_backend(define)
  describe_on({ CPU, OPENCL, CUDA }, define)
end

--- The same on the CPU's two tiers alone.
function support.each_tier(define)
  describe_on({ INTERPRETED, NATIVE }, define)
end

--- The same on the CPU's interpreter alone.
function support.on_interpreter(define)
  describe_on({ INTERPRETED }, define)
end

function support.on_cpu(contents, dtype)
  return gpu.array(contents, { dtype = dtype, device = "cpu" })
end

--- Calls `action` with these settings, and then puts the old ones back.
function support.with_settings(settings, action)
  local previous = gpu.configure()
  local _ <close> = setmetatable({}, { __close = function() gpu.configure(previous) end })
  gpu.configure(settings)
  return action()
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

--- The list of `make(1)` to `make(count)`.
function support.list(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

function support.read_file(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

--- `text` as one word for the shell.
function support.quote(text)
  return "'" .. tostring(text):gsub("'", [['\'']]) .. "'"
end

--- Runs a shell command. Returns all that it wrote, and its exit status (128 + a fatal signal).
function support.run(command)
  local tier = inherited_native and ("export LUA_GPU_NATIVE=%s; "):format(inherited_native) or ""
  local pipe = assert(io.popen("exec 2>&1; " .. tier .. command))
  local output = pipe:read "a"
  local _, ending, status = pipe:close()
  return output, ending == "signal" and 128 + status or status
end

--- The command for a Python that has NumPy, or nil. PYTHON names the first to try.
function support.find_numpy()
  for _, python in ipairs { os.getenv "PYTHON" or "python3", "/usr/bin/python3" } do
    if select(2, support.run(support.quote(python) .. " -c 'import numpy'")) == 0 then
      return support.quote(python)
    end
  end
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
--- `environment` set (or unset, by `false`), after the shell commands `first`. Returns as
--- `support.run` does; a hang gives 124.
function support.run_lua(source, environment, first)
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
    ("%s timeout 300 env %s %s %s"):format(
      first or "",
      table.concat(words, " "),
      os.getenv "LUA" or "lua5.4",
      support.quote(folder.path .. "/child.lua")
    )
  )
end

--- Builds spec/host_probe.c in `folder`, and gives the Lua that loads it as `probe`.
function support.build_probe(folder)
  local library = folder.path .. "/probe.so"
  local command = "cc -shared -fPIC -pthread $(pkg-config --cflags lua5.4) spec/host_probe.c -lm"
  assert.same({ "", 0 }, { support.run(command .. " -o " .. support.quote(library)) })
  return ("local probe = assert(package.loadlib(%q, 'luaopen_probe'))()\n"):format(library)
end

function support.has_pocl()
  return select(2, support.run "test -f /etc/OpenCL/vendors/pocl.icd") == 0 and gpu.device "opencl"
end

--- Runs `source` with `gpu` on spec/opencl_mock.c, in front of PoCL alone. It has that as `mock`,
--- and the expression that loads it as `LOAD_MOCK`. Returns as `support.run` does.
function support.run_on_opencl_mock(source)
  local folder <close> = support.temporary_folder()
  support.run("cp /etc/OpenCL/vendors/pocl.icd " .. support.quote(folder.path))
  local mocks = support.build_folder .. "/opencl_mock"
  local load_mock = ("package.loadlib(%q, 'luaopen_mock')()"):format(mocks .. "/libOpenCL.so.1")
  return support.run_lua(
    ("local gpu, mock, LOAD_MOCK = require 'gpu', %s, %q\n"):format(load_mock, load_mock) .. source,
    {
      LUA_GPU_DEVICE = "opencl",
      LUA_GPU_CACHE = folder.path,
      LD_LIBRARY_PATH = mocks,
      OCL_ICD_VENDORS = folder.path,
      REAL_LOADER = support.run "cc -print-file-name=libOpenCL.so.1":match "[^\n]*",
    })
end

--- Whether a child's output says that `LUA_GPU_ISA` asked for more than the processor has.
function support.lacks_isa(output)
  return output:find "this processor runs only" ~= nil
end

return support
