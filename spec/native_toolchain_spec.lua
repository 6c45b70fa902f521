-- The C compiler behind the native tier, seen from child processes that are given fake ones.
local support = require "spec.support"
local quote = support.quote

local PRELUDE = [=[
  local gpu = require "gpu"
  local folder = os.getenv "FOLDER"
  local function new_kernel(addend)
    return gpu.kernel(([[__global__ void k(int *out, int n) {
      unsigned sum = 0;
      for (int i = 0; i < n; i++) sum = sum * 3 + threadIdx.x;
      out[threadIdx.x] = (n ? sum : 0) + %d;
    }]]):format(addend or 7))
  end
  local function answer(kernel, rounds)
    local out = gpu.zeros(64, "i32")
    kernel:launch({ grid = 1, block = 64 }, out, rounds or 0)
    return out[1]
  end
  local function heat_until(kernel, is_done)
    repeat assert(answer(kernel, 10000) == 7) until is_done()
  end
  local function has_started() return io.open(folder .. "/started") end
  local function is_alone() return gpu.info():match "interpreter only: [^\n]*" end
]=]

local LOGGING = 'echo "$0" >> "$FOLDER/runs"\n'
local REAL = 'PATH=$REAL_PATH exec cc "$@"\n'
local HANGING = [[
  mkdir "$TMPDIR/more" && touch "$TMPDIR/more/scratch.o"
  sleep 600 &
  echo $PPID $$ $! >> "$FOLDER/processes"
  touch "$FOLDER/started"
  wait
]]

describe("The native tier's compiler", function()
  local folder

  before_each(function()
    folder = support.temporary_folder()
    support.run(("cd %s; mkdir bin tmp"):format(quote(folder.path)))
  end)

  after_each(function()
    local _ <close> = folder
  end)

  local function shell(command)
    return (support.run(("cd %s; %s"):format(quote(folder.path), command)))
  end

  local function install(name, script)
    local path = folder.path .. "/bin/" .. name
    support.write_file(path, "#!/bin/sh\n" .. script)
    shell("chmod +x " .. quote(path))
    return path
  end

  local function run(source, changes)
    local environment = {
      FOLDER = folder.path,
      TMPDIR = folder.path .. "/tmp",
      REAL_PATH = os.getenv "PATH",
      CC = false,
      LUA_GPU_CC = false,
      LUA_GPU_CACHE = "off",
      LUA_GPU_DEVICE = "cpu",
      LUA_GPU_NATIVE = "always",
    }
    for name, value in pairs(changes or {}) do
      environment[name] = value
    end
    return support.run_lua(PRELUDE .. source, environment)
  end

  local function run_with(script, source, changes)
    changes = changes or {}
    changes.LUA_GPU_CC = install("fake", script)
    return run(source, changes)
  end

  --- A PATH that has our own folder's programs and Lua, and no others.
  local function bare_path()
    local lua = os.getenv "LUA" or "lua5.4"
    shell(('ln -sf "$(command -v %s)" bin/'):format(quote(lua)))
    return folder.path .. "/bin"
  end

  --- A process that has ended may stay as a zombie where nothing reaps orphans.
  local function leftovers()
    return shell [[ls -A tmp; touch processes; for id in $(cat processes); do
      grep -s '^State:.[^ZX]' /proc/$id/status; done]]
  end

  describe("is", function()
    local function chosen(changes)
      changes.PATH = bare_path()
      assert.same({ "7\n", 0 }, { run("print(answer(new_kernel()))", changes) })
      return shell("cat runs; rm runs"):match "([^/]*)\n$"
    end

    it("LUA_GPU_CC, else a plain CC, else cc, gcc or clang", function()
      for _, name in ipairs { "clang", "gcc", "cc" } do
        install(name, LOGGING .. REAL)
        assert.equal(name, chosen {})
      end
      assert.equal("gcc", chosen { CC = "gcc" })
      assert.equal("cc", chosen { CC = "gcc -m32" })
      assert.equal("clang", chosen { CC = "gcc", LUA_GPU_CC = "clang" })
    end)

    it("started by kernel:compile, which neither waits for it nor runs the kernel", function()
      assert.same({ "0\n", 0 }, { run_with(HANGING, [[
        local out = gpu.zeros(64, "i32")
        kernel = new_kernel():compile({ grid = 1, block = 64 }, out, 0)
        repeat until has_started()
        print(out[1])]], { LUA_GPU_NATIVE = "auto" }) })
    end)

    it("run by kernel:compile for just the code that the launch needs", function()
      assert.same({ "8000000\n", 0 }, { run_with(LOGGING .. REAL, [[
        local rows = gpu.frombytes(("\0"):rep(16e6), "i32"):reshape { -1, 4 }
        local step = gpu.kernel(function(a, by)
          local row = a[gpu.index()]
          row[2] = row[2] + by
        end)
        step:compile(rows, 8)
        assert(io.open(folder .. "/runs"))
        step:launch({ stream = gpu.stream() }, rows, 8)
        gpu.configure { native = "never" }
        print(rows:sum())]]) })
      assert.equal("1\n", shell "wc -l < runs")
    end)

    it("started without a shell", function()
      local name = "my cc; $(touch oops)"
      assert.equal(name, chosen { LUA_GPU_CC = install(name, LOGGING .. REAL) })
    end)

    it("not started by gpu.info(), a short launch, or under native = \"never\"", function()
      local source = [[
        print(gpu.info():match "native code by [^\n]*/(%a+)", answer(new_kernel()))
        gpu.configure { native = "never" }
        print(answer(new_kernel(), 3000000), is_alone())
      ]]
      local output = run_with(LOGGING .. REAL, source, { LUA_GPU_NATIVE = "auto" })
      assert.equal('fake\t7\n7\tinterpreter only: native is "never"\n', output)
      assert.equal("bin\ntmp\n", shell "ls")
    end)

    it("run once for identical kernels, and once each for others", function()
      local output = run_with(LOGGING .. REAL, [[
        local kernels = { new_kernel(1), new_kernel(2), new_kernel(1), new_kernel(3) }
        for _, kernel in ipairs(kernels) do io.write(answer(kernel)) end
      ]])
      assert.equal("1213", output)
      assert.equal("3\n", shell "wc -l < runs")
    end)

    it("kept from the host's terminal, files, signal mask and process group", function()
      local script = [[
        echo noise; echo noise >&2
        ls -l /proc/$$/fd > "$FOLDER/descriptors"
        read -r id name state parent group rest < /proc/$$/stat
        while read -r field value; do
          [ "$field" = SigBlk: ] && blocked=$value
        done < /proc/$$/status
        echo $((id == group)) $((0x$blocked)) $(nice) > "$FOLDER/facts"
      ]]
      local source = [[
        local held = assert(io.open(folder .. "/private", "w"))
        print(answer(new_kernel()))
      ]]
      assert.equal("7\n", (run_with(script .. REAL, source)))
      assert.matches("/dev/null", shell "cat descriptors")
      assert.no.matches("private", shell "cat descriptors")
      local niceness = math.min(tonumber(shell "nice") + 2, 19)
      assert.equal(("1 0 %d\n"):format(niceness), shell "cat facts")
      assert.equal("", shell "ls -A tmp")
    end)
  end)

  it("holds no descriptor or code for kernels that are gone", function()
    local output = run [[
      local process = io.open("/proc/self/stat"):read "n"
      local function count(command)
        local pipe <close> = io.popen(command:format(process))
        return pipe:read "n"
      end
      local kernels = {}
      for i = 1, 3 do
        kernels[i] = new_kernel(i)
        assert(answer(kernels[i]) == i)
      end
      local LOADED = "grep -c 'r-xp.*memfd' /proc/%d/maps"
      print(count "ls -l /proc/%d/fd | grep -c memfd", count(LOADED))
      kernels = nil
      collectgarbage()
      collectgarbage()
      print(count(LOADED))
    ]]
    assert.equal("0\t3\n0\n", output)
  end)

  describe("leaves the interpreter to carry on, and gpu.info() says why, when it", function()
    local SOURCE = [[
      heat_until(new_kernel(), is_alone)
      print(is_alone())
      gpu.configure { native = "always" }
      print(pcall(answer, new_kernel(8)))
    ]]

    local function assert_carries_on(reason, changes)
      changes.LUA_GPU_NATIVE = "auto"
      local output, status = run(SOURCE, changes)
      assert.equal(0, status, output)
      local said, raised = output:match "^interpreter only: ([^\n]*)\nfalse\t(.*)"
      assert.matches(reason, said or output)
      assert.matches(reason, raised)
      assert.equal("", shell "ls -A tmp")
    end

    it("is missing", function()
      assert_carries_on("no cc, gcc or clang on PATH", { PATH = bare_path() })
      assert_carries_on("LUA_GPU_CC is 'no%-such%-cc'", { LUA_GPU_CC = "no-such-cc" })
    end)

    for case, fake in pairs {
      ["fails"] = { "echo 'out of cheese' >&2; exit 3", "exit status 3:%sout of cheese" },
      ["crashes"] = { "kill -SEGV $$", "failed with signal 11" },
      ["writes nothing"] = { "exit 0", "wrote no library" },
      ["writes rubbish"] = { "echo rubbish > kernel.so", "cannot load" },
      ["builds something else"] = { "echo 'int other;' > kernel.c\n" .. REAL, "lacks" },
    } do
      it(case, function()
        assert_carries_on(fake[2], { LUA_GPU_CC = install("fake", fake[1]) })
      end)
    end

    it("hangs", function()
      local changes = { LUA_GPU_CC = install("fake", HANGING), LUA_GPU_CC_TIMEOUT = 0.5 }
      assert_carries_on("timed out after 0.5 s", changes)
      assert.equal("", leftovers())
    end)

    it("has nowhere to write", function()
      assert_carries_on("no place for its files in /dev/null", { TMPDIR = "/dev/null" })
    end)

    it("is given a bad time limit", function()
      assert_carries_on("LUA_GPU_CC_TIMEOUT must be .*'soon'", { LUA_GPU_CC_TIMEOUT = "soon" })
    end)
  end)

  it("is left alone after it has only ever failed", function()
    local output = run_with(LOGGING .. "exit 1", [[
      for i = 1, 6 do
        assert(select(2, pcall(answer, new_kernel(i))):find "exit status 1")
      end
    ]])
    assert.same({ "", "3\n" }, { output, shell "wc -l < runs" })
  end)

  describe("leaves no process or file when the host, in mid-compile,", function()
    local function run_to_ending(ending)
      local source = [[
        local process = io.open("/proc/self/stat"):read "n"
        local function send(signal)
          io.popen(("kill -%s %d"):format(signal, process))
          while true do end
        end
        kernel = new_kernel()
        heat_until(kernel, has_started)
      ]]
      local changes = { LUA_GPU_NATIVE = "auto", LUA_GPU_CC_TIMEOUT = 600 }
      local _, status = run_with(HANGING, source .. ending, changes)
      assert.matches("^%d+ %d+ %d+\n", shell "cat processes")
      return status
    end

    for case, ending in pairs {
      ["comes to its end"] = { "", 0 },
      ["calls os.exit"] = { "os.exit(5)", 5 },
      ["gets Ctrl-C"] = { "send 'INT'", 1 },
    } do
      it(case, function()
        assert.equal(ending[2], run_to_ending(ending[1]))
        assert.equal("", leftovers())
      end)
    end

    for signal, number in pairs { TERM = 15, KILL = 9 } do
      it("dies of SIG" .. signal, function()
        assert.equal(128 + number, run_to_ending(("send %q"):format(signal)))
        for _ = 1, 100 do
          if leftovers() ~= "" then
            shell "sleep 0.1"
          end
        end
        assert.equal("", leftovers())
      end)
    end

    it("drops the kernel", function()
      assert.equal(0, run_to_ending [[
        kernel = nil
        repeat collectgarbage() until os.remove(folder .. "/tmp")
        os.execute("mkdir " .. folder .. "/tmp")
      ]])
    end)
  end)

  it("runs at most twice at a time", function()
    local source = [[
      local kernels = {}
      for i = 1, 5 do
        kernels[i] = new_kernel(i)
        local start = gpu.clock()
        repeat answer(kernels[i], 100000) until gpu.clock() > start + 0.15 and has_started()
      end
      repeat local started = io.open(folder .. "/processes"):read "a" until started:find "\n.*\n"
    ]]
    assert.same({ "", 0 }, { run_with(HANGING, source, { LUA_GPU_NATIVE = "auto" }) })
    assert.equal("2\n", shell "wc -l < processes")
  end)

  describe("works in a host that", function()
    for _, habit in ipairs { "ignore", "reap" } do
      it(habit .. "s its children, and changes no signal handler", function()
        local source = support.build_probe(folder) .. ("probe.%s_children()"):format(habit) .. [[
          local before = probe.host_state()
          print(answer(new_kernel()), probe.host_state() == before)
          io.open(folder .. "/fail", "w"):close()
          print(select(2, pcall(answer, new_kernel(8))):match "exit status %d")
        ]]
        local output = run_with('[ -e "$FOLDER/fail" ] && exit 4\n' .. REAL, source)
        assert.equal("7\ttrue\nexit status 4\n", output)
      end)
    end

    it("forks in mid-compile", function()
      if support.sanitizer then return pending(support.NO_SANITIZED_FORK) end
      local script = [[
        if mkdir "$FOLDER/started"; then
          until [ -e "$FOLDER/go" ]; do sleep 0.05; done
        fi
      ]]
      local source = support.build_probe(folder) .. [[
        local kernel = new_kernel()
        heat_until(kernel, has_started)
        gpu.configure { native = "always" }
        local status = probe.fork()
        if not status then
          print("child", answer(kernel))
          os.exit(0, true)
        end
        io.open(folder .. "/go", "w"):close()
        print("parent", answer(kernel), status)
      ]]
      local output = run_with(LOGGING .. script .. REAL, source, { LUA_GPU_NATIVE = "auto" })
      assert.equal("child\t7\nparent\t7\t0\n", output)
      assert.equal("2\n", shell "wc -l < runs; ls -A tmp")
    end)
  end)
end)
