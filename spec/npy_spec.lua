local gpu = require "gpu"
local support = require "spec.support"

local function file_with(header, data)
  return "\x93NUMPY\1\0" .. string.pack("<s2", header .. "\n") .. (data or "")
end

local function file_of(descr, shape, data)
  return file_with(("{'descr': %s, 'fortran_order': False, 'shape': %s, }"):format(descr, shape),
    data)
end

local function load(contents, options)
  local folder <close> = support.temporary_folder { ["a.npy"] = contents }
  return gpu.load(folder.path .. "/a.npy", options)
end

describe(".npy files", function()
  support.each_backend(function(device)
    it("go to a device and back", function()
      local folder <close> = support.temporary_folder()
      local path = folder.path .. "/a.npy"
      assert.is_true(gpu.array({ { 1, 2 }, { 3, 4 } }, "i16"):save(path))
      local loaded = gpu.load(path)
      assert.same({ device.id, "i16", { { 1, 2 }, { 3, 4 } } },
        { loaded.device.id, loaded.dtype, loaded:totable() })
    end)
  end)

  it("may be written as other programs write them", function()
    local header = '{"shape":(2L,2L),\r\n"fortran_order":True,"descr":">u2"}'
    local a = load(file_with(header, "\0\1\0\2\0\3\0\4"), { device = "cpu", dtype = "f32" })
    assert.same({ "f32", true, { { 1, 3 }, { 2, 4 } } }, { a.dtype, a.contiguous, a:totable() })
    assert.equal("\0\1", load(file_of("'|b1'", "(2,)", "\0\7")):tobytes())
  end)

  it("give nil and the cause", function()
    for contents, cause in pairs {
      [""] = "empty",
      ["1,2,3\n"] = "not a .npy file",
      ["PK\3\4"] = "zip archive",
      ["\x93NUMPY\4\0\0\0"] = "version 4",
      ["\x93NUMPY\2\0\255\255\255\255"] = "header claims",
      [file_of("'<c8'", "(1,)")] = "complex",
      [file_of("'|O'", "(1,)")] = "Python objects",
      [file_of("[('x', '<f4')]", "(1,)")] = "structured",
      [file_of("'<f8'", "(1000000000000,)")] = "truncated",
      [file_of("'<f8'", "(99999999999999999999, 9)")] = "too large",
      [file_of("'<f8'", "(-1,)")] = "negative",
      [file_of("'<f8'", "(1, 1, 1, 1, 1, 1, 1, 1, 1)")] = "8 axes",
      [file_with "{'descr': '<f8'}"] = "lacks 'fortran_order'",
    } do
      local array, message = load(contents)
      assert.is_nil(array)
      assert.matches(cause, message, 1, true)
    end
    assert.matches("No such file", select(2, gpu.load "spec/missing.npy"))
    assert.matches("directory", select(2, gpu.load "spec"))
  end)

  it("are refused when cut short anywhere", function()
    local whole = file_of("'<i4'", "(2,)", string.pack("<i4i4", 1, 2))
    local folder <close> = support.temporary_folder()
    for length = 6, #whole - 1 do
      support.write_file(folder.path .. "/a.npy", whole:sub(1, length))
      assert.matches("truncated", select(2, gpu.load(folder.path .. "/a.npy")))
    end
  end)

  it("stay whole when a save fails", function()
    local folder <close> = support.temporary_folder {
      ["a.npy"] = "old",
      ["save.lua"] = 'print(require "gpu".zeros(1e5, { device = "cpu" }):save "a.npy")',
    }
    local command = "cd %s && ulimit -f 8 && LUA_CPATH_5_4=%s %s save.lua && ls -A && cat a.npy"
    local output = support.run(command:format(support.quote(folder.path),
      support.quote(package.cpath), os.getenv "LUA" or "lua5.4"))
    assert.equal("nil\tcannot save 'a.npy': File too large\na.npy\nsave.lua\nold", output)
  end)

  it("keep their permissions and links when replaced", function()
    local folder <close> = support.temporary_folder { ["a.npy"] = "old" }
    local there = "cd " .. support.quote(folder.path) .. " && "
    support.run(there .. "chmod 600 a.npy && ln -s a.npy link.npy")
    assert.is_true(gpu.array { 7 }:save(folder.path .. "/link.npy"))
    assert.equal("600\n", (support.run(there .. "stat -c %a a.npy")))
    assert.same({ 7 }, gpu.load(folder.path .. "/a.npy"):totable())
  end)
end)
