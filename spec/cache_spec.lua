-- The cache of compiled kernels, and its settings.
local gpu = require "gpu"
local support = require "spec.support"
local quote, raises = support.quote, support.raises

local PRELUDE = [=[
  local gpu = require "gpu"
  local function answer(value, options, first_line)
    local source = gpu.device().backend == "cuda"
        and "__global__ void k(int *out) { out[threadIdx.x] = %s; }"
      or "__kernel void k(__global int *out) { out[get_global_id(0)] = %s; }"
    local out = gpu.zeros(4, "i32")
    gpu.kernel((first_line or "") .. "\n" .. source:format(value), options)
      :launch({ grid = 1, block = 4 }, out)
    return out[4]
  end
  local function trouble() return gpu.info():match "cannot be written: ([^\n]*)%)" end
]=]

describe("The settings native and cache", function()
  local original = gpu.configure()
  after_each(function() gpu.configure(original) end)

  local function from_environment(changes)
    local environment =
    { LUA_GPU_NATIVE = false, LUA_GPU_CACHE = false, XDG_CACHE_HOME = false, HOME = "/home/ada" }
    for name, value in pairs(changes) do
      environment[name] = value
    end
    local source = [[local settings = require("gpu").configure()
      io.write(settings.native, " ", tostring(settings.cache))]]
    return (support.run_lua(source, environment))
  end

  it("start from the environment", function()
    assert.equal("auto /home/ada/.cache/lua-gpu", from_environment {})
    assert.equal("auto /xdg/lua-gpu", from_environment { XDG_CACHE_HOME = "/xdg" })
    assert.equal("auto /home/ada/.cache/lua-gpu", from_environment { XDG_CACHE_HOME = "relative" })
    assert.equal("auto false", from_environment { HOME = false })
    assert.equal("auto false", from_environment { LUA_GPU_CACHE = "off" })
    assert.matches("^never ", from_environment { LUA_GPU_NATIVE = "never" })
    assert.equal("auto /home/ada/kept", from_environment { LUA_GPU_CACHE = "~/kept" })
    assert.matches("LUA_GPU_NATIVE must be .*'yes'", from_environment { LUA_GPU_NATIVE = "yes" })
    assert.matches("LUA_GPU_CACHE must be .*'0'", from_environment { LUA_GPU_CACHE = 0 })
  end)

  it("can be changed", function()
    assert.equal("always", gpu.configure({ native = "always" }).native)
    assert.is_false(gpu.configure({ cache = false }).cache)
    assert.matches("Cache: off", gpu.info())
    local working = support.run("pwd -P"):match "[^\n]*"
    assert.equal(working .. "/kept", gpu.configure({ cache = "kept" }).cache)
  end)

  it("refuse bad values", function()
    for _, native in ipairs { "sometimes", true, 1 } do
      raises(function() gpu.configure { native = native } end, 'native must be "auto", "never" or')
    end
    for _, cache in ipairs { "", 0, {}, ("long"):rep(2000) } do
      raises(function() gpu.configure { cache = cache } end, "cache must be the path of a folder")
    end
    assert.same(original, gpu.configure())
  end)
end)

describe("The cache", function()
  local folder, device

  before_each(function() folder = support.temporary_folder() end)
  after_each(function()
    local _ <close> = folder
  end)

  local function shell(command)
    return (support.run(("cd %s; %s"):format(quote(folder.path), command)))
  end

  local function run(source, environment)
    environment = environment or {}
    environment.LUA_GPU_CACHE = environment.LUA_GPU_CACHE or folder.path .. "/cache"
    environment.LUA_GPU_DEVICE, environment.LUA_GPU_NATIVE = device, "always"
    local output, status = support.run_lua(PRELUDE .. source, environment)
    assert.equal(0, status, output)
    return output
  end

  --- PoCL's binaries are kept from the second build on.
  local function fill(source)
    return run(device:find "opencl" and source .. ";" .. source or source)
  end

  --- It changes whenever an entry is written, since that makes a new file.
  local function inodes()
    return shell "ls -i cache"
  end

  local function entry_count()
    return tonumber(shell "ls cache | wc -l")
  end

  support.each_backend(function(each)
    before_each(function() device = each.id end)

    it("serves a kernel to a later process, and never another in its place", function()
      fill "answer(11)"
      local before = inodes()
      shell "touch -d 2001-01-01 cache/*"
      assert.equal("11", run "io.write(answer(11))")
      assert.equal(before, inodes())
      assert.equal("", shell "find cache -type f -mtime +1")
      assert.equal("12", run "io.write(answer('N', { defines = { N = 12 } }))")
      assert.equal(2, entry_count())
    end)

    it("rebuilds a damaged entry silently", function()
      fill "answer(11)"
      local path = folder.path .. "/" .. shell("ls cache/*"):match "[^\n]*"
      local whole = shell "cat cache/*"
      local middle = #whole // 2
      for _, damaged in ipairs {
        "",
        whole:sub(1, middle),
        whole:sub(1, middle - 1) .. string.char(whole:byte(middle) ~ 1) .. whole:sub(middle + 1),
      } do
        support.write_file(path, damaged)
        assert.equal("11", run "io.write(answer(11))")
        assert.is_true(damaged ~= shell "cat cache/*")
      end
    end)

    it("does not outlive an edit to a header, even one that keeps its size and date", function()
      shell "mkdir -p first second/inner"
      support.write_file(folder.path .. "/second/outer.h", '#include "inner/value.h"\n')
      local source = ([[io.write(answer("VALUE", { check = false, include = { %q, %q } },
        '#include "outer.h"'))]]):format(folder.path .. "/first", folder.path .. "/second")
      for value = 1, 2 do
        support.write_file(folder.path .. "/second/inner/value.h", "#define VALUE " .. value)
        shell "touch -d 2001-01-01 second/inner/value.h"
        assert.matches("^" .. value .. "+$", fill(source))
      end
      support.write_file(folder.path .. "/first/outer.h", "#define VALUE 3\n")
      assert.equal("3", run(source))
    end)

    if each.backend ~= "cpu" then
      it("follows a header that only the device's compiler reads, or that a macro names", function()
        for _, directive in ipairs { '# /* spaced */ inc\\\nlude "value.h"', "#include NAME" } do
          local lines = '#if defined __clang__ || defined __CUDACC_RTC__\n#define NAME "value.h"\n'
            .. directive
            .. "\n#else\n#define VALUE 0\n#endif"
          local source = ("io.write(answer('VALUE', { check = false, include = %q }, %q))"):format(
            folder.path, lines)
          support.write_file(folder.path .. "/value.h", "#define VALUE 1\n")
          assert.matches("^1+$", fill(source))
          support.write_file(folder.path .. "/value.h", "#define VALUE 2\n")
          assert.equal("2", run(source))
        end
      end)
    end

    it("is shared by eight processes at once", function()
      support.write_file(folder.path .. "/child.lua", PRELUDE .. [[
        for _ = 1, 3 do
          io.write(answer(5))
          collectgarbage()
        end
      ]])
      local command = table.concat({
        "LUA_CPATH_5_4=" .. quote(package.cpath),
        "LUA_GPU_CACHE=" .. quote(folder.path .. "/cache"),
        "LUA_GPU_DEVICE=" .. device,
        "LUA_GPU_NATIVE=always",
        os.getenv "LUA" or "lua5.4",
        quote(folder.path .. "/child.lua"),
        "&",
      }, " ")
      assert.equal(("5"):rep(24), (support.run(command:rep(8) .. "wait")))
      assert.equal(1, entry_count())
      assert.equal("5", run "io.write(answer(5))")
    end)

    if each.details:find "Portable Computing Language" then
      it("keeps no binary that PoCL built with its own cache off", function()
        for _ = 1, 2 do
          assert.equal("11", run("io.write(answer(11))", { POCL_KERNEL_CACHE = 0 }))
        end
        assert.equal("", shell "ls")
      end)
    end

    if each.name:lower():find "stand" then
      it("rebuilds a binary that the driver refuses", function()
        fill "answer(11)"
        local before = inodes()
        local failing = { CUDA_STANDIN_FAIL = "cuModuleLoadDataEx:1:CUDA_ERROR_INVALID_IMAGE" }
        assert.equal("11", run("io.write(answer(11))", failing))
        assert.no.equal(before, inodes())
      end)

      it("keeps apart the binaries of different GPUs and options", function()
        run "answer(11) answer(11, { check = false })"
        run "answer(11, { check = false, fast_math = true })"
        run("answer(11)", { CUDA_STANDIN_CC = "14.0" })
        assert.equal(4, entry_count())
      end)
    end
  end)

  describe("folder", function()
    before_each(function() device = "cpu" end)

    it("is made only when needed, and private", function()
      local nested = { LUA_GPU_CACHE = folder.path .. "/cache/deep" }
      assert.equal("nil\n",
        run("gpu.configure { native = 'auto' } answer(1) print(trouble())", nested))
      assert.equal("", shell "ls")
      run("answer(1)", nested)
      assert.equal("700\n700\n600\n", shell "stat -c %a cache cache/deep cache/deep/*")
    end)

    it("need not be executable, since no file in it is mapped", function()
      fill "answer(1)"
      local maps = run [[
        collectgarbage "stop"
        answer(1)
        io.write(io.open("/proc/self/maps"):read "a")
      ]]
      assert.matches("r%-xp[^\n]*memfd:lua%-gpu", maps)
      assert.is_nil(maps:find(folder.path, 1, true))
    end)

    it("saves starting the compiler, until that is replaced", function()
      local compiler = { LUA_GPU_CC = folder.path .. "/fake" }
      local script = ('#!/bin/sh\necho >> %s\nexec cc "$@"\n'):format(quote(folder.path .. "/runs"))
      for version = 1, 2 do
        support.write_file(compiler.LUA_GPU_CC, script .. ("#"):rep(version))
        shell "chmod +x fake"
        run("answer(1)", compiler)
        run("answer(1)", compiler)
        assert.equal(version, tonumber(shell "wc -l < runs"))
      end
    end)

    it("does not serve an entry under another's name", function()
      fill "answer(1)"
      shell "mv cache/* other"
      fill "answer(2)"
      shell "cp other cache/*"
      assert.equal("2", run "io.write(answer(2))")
    end)

    it("that cannot be made is done without", function()
      shell "touch cache"
      assert.equal("1\tNot a directory\n", run "print(answer(1), trouble())")
    end)

    it("that is read-only still serves", function()
      if shell "id -u" == "0\n" then
        return pending "root can write to any folder"
      end
      fill "answer(1)"
      shell "chmod 500 cache"
      local output = run "print(answer(1), answer(2), trouble())"
      shell "chmod 700 cache"
      assert.equal("1\t2\tPermission denied\n", output)
    end)

    it("is not read or changed if others can write to it", function()
      fill "answer(1)"
      shell "chmod 777 cache; touch -d 2001-01-01 cache/*"
      assert.equal("1\t2\tother users can write to it\n",
        run "print(answer(1), answer(2), trouble())")
      assert.equal("777\n", shell "stat -c %a cache; find cache -type f -mtime -1")
    end)

    it("has an entry replaced if others can write to that", function()
      fill "answer(1)"
      shell "chmod 666 cache/*"
      assert.equal("1", run "io.write(answer(1))")
      assert.equal("600\n", shell "stat -c %a cache/*")
    end)

    it("is not read or changed if it or an entry is another user's", function()
      if shell "id -u" ~= "0\n" then
        return pending "only root can give a file away"
      end
      fill "answer(1)"
      for _, command in ipairs { "chown 12345 cache/*", "chown 0 cache/*; chown 12345 cache" } do
        shell(command .. "; touch -d 2001-01-01 cache/*")
        assert.matches("^1\t.*another user\n$", run "print(answer(1), trouble())")
        assert.equal("", shell "find cache -type f -mtime -1")
      end
    end)

    local function entry_name(number)
      return ("cache/%032x.luagpu"):format(number)
    end

    it("loses its least recently used entries past 256 MiB, and no other file", function()
      fill "answer(1)"
      local used = shell("ls cache/*"):match "[^\n]*"
      shell "truncate -s 1G cache/notes.txt; touch -d 2001-01-01 cache/*"
      for year = 2002, 2006 do
        shell(("truncate -s 60M %s; touch -d %d-01-01 %s"):format(entry_name(year), year,
          entry_name(year)))
      end
      run "answer(1) answer(2)"
      local kept = shell "ls cache/*"
      for _, name in ipairs { used, "cache/notes.txt", entry_name(2003), entry_name(2006) } do
        assert.truthy(kept:find(name, 1, true), name)
      end
      assert.is_nil(kept:find(entry_name(2002), 1, true))
    end)

    it("holds at most 4096 entries", function()
      shell "mkdir -m 700 cache"
      for number = 1, 4200 do
        support.write_file(folder.path .. "/" .. entry_name(number), "")
      end
      run "answer(1)"
      assert.equal(4096, entry_count())
    end)
  end)
end)
