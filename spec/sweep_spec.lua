local gpu = require "gpu"
local support = require "spec.support"
local read = support.read_file

local function plain(rows) return table.move(rows, 1, #rows, 1, {}) end
local function never() error "this point should have come from the file" end
local function product(p) return { loss = p.a * p.b } end

describe("gpu.sweep", function()
  it("runs a grid in order, and finds the best row", function()
    local params = { b = { 3, -1 }, a = gpu.array { 1, 2 }, c = "x" }
    local rows = gpu.sweep { params = params, run = product }
    assert.same({
      { a = 1, b = 3, c = "x", loss = 3 }, { a = 1, b = -1, c = "x", loss = -1 },
      { a = 2, b = 3, c = "x", loss = 6 }, { a = 2, b = -1, c = "x", loss = -2 },
    }, plain(rows))
    assert.equal(rows[4], rows:best())
    assert.equal(rows[3], rows:best("loss", "max"))
    assert.same({ 3, -1, 6, -2 }, rows:column "loss")
    assert.equal("a   b  c  loss\n1   3  x     3\n1  -1  x    -1\n2   3  x     6\n" ..
      "2  -1  x    -2\n4 points", tostring(rows))
    support.raises(function() rows:best "los" end, "sweep_spec.lua", "did you mean 'loss'")
    assert.equal(0, #gpu.sweep { params = { a = {}, b = { 1 } }, run = never })
  end)

  it("takes a list of points, and lets run yield", function()
    local next_value = coroutine.wrap(function()
      return gpu.sweep { points = { { a = 5 }, { a = 7 } }, run = function(p)
        return (coroutine.yield(p.a))
      end }
    end)
    assert.same({ 5, 7 }, { next_value(), next_value(1) })
    assert.same({ { a = 5, result = 1 }, { a = 7, result = 2 } }, plain(next_value(2)))
  end)

  it("draws samples that depend only on the seed", function()
    local function draw(samples, seed)
      return gpu.sweep { samples = samples, seed = seed, run = function() end, params = {
        rate = { min = 1e-4, max = 1, log = true }, n = { min = 1, max = 3, integer = true },
        x = { min = -1, max = 1 }, kind = { "a", "b" },
      } }
    end
    local rows, counts = draw(3000, 1), { 0, 0, 0, a = 0, b = 0, small = 0, negative = 0 }
    for _, row in ipairs(rows) do
      assert(row.rate >= 1e-4 and row.rate <= 1 and math.abs(row.x) <= 1)
      counts[row.n], counts[row.kind] = counts[row.n] + 1, counts[row.kind] + 1
      counts.small = counts.small + (row.rate < 1e-2 and 1 or 0)
      counts.negative = counts.negative + (row.x < 0 and 1 or 0)
    end
    for key, count in pairs(counts) do assert.near(tonumber(key) and 1000 or 1500, count, 120) end
    assert.same(rows[10], draw(10, 1)[10])
    assert.are_not.same(rows[10], draw(10, 2)[10])
  end)

  it("names mistakes in its options and in what run returns", function()
    local function refused(options, text)
      options.run = options.run or product
      support.raises(function() gpu.sweep(options) end, "sweep_spec.lua", text)
    end
    local many = gpu.range(1, 1000)
    refused({ params = {}, ouput = "x" }, "did you mean 'output'")
    refused({ params = { a = { {} } } }, "each value of 'a' must be a number")
    refused({ params = { a = many, b = many, c = many } }, "this has 1000000000")
    refused({ params = { a = { min = 0, max = 1 } } }, "needs the option samples")
    refused({ points = { { a = 1 }, { b = 1 } } }, "point 2 has 'b'")
    refused({ params = { a = 1 }, batch = 0 }, "batch must be a positive integer")
    refused({ params = { a = 1 }, run = function() return { a = 2 } end }, "a parameter's name")
    refused({ params = { a = { 1, 2 } }, batch = 2, run = function(p) return p.a:sum() end },
      "one element for each of the batch's 2 points")
    refused({ params = { a = 1 }, output = "/no/such/folder/r.csv" }, "No such file")
    refused({ params = { a = 1 }, output = "spec" }, "not a regular file")
  end)

  support.each_backend(function()
    local invert = gpu.kernel(function(out, n) out[gpu.index()] = 60 // n[gpu.index()] end)
    local function inverses(n)
      local out = gpu.zeros(#n, "i64")
      invert(out, n)
      return out
    end

    it("blames a kernel's fault on the point that launched it", function()
      local rows = gpu.sweep { params = { n = { 1, 0, 2 } }, run = function(p)
        inverses(gpu.array { p.n })
      end }
      assert.same({ rows[2] }, rows.failures)
      assert.matches("by zero", rows[2].error)
    end)

    it("runs batches, and finds the point that spoils one", function()
      local sizes = {}
      local rows = gpu.sweep { params = { n = gpu.range(-20, 79) }, batch = 64, run = function(p)
        sizes[#sizes + 1] = #p.n
        return { inverse = inverses(p.n) }
      end }
      assert.same({ 64, 36 }, { sizes[1], sizes[#sizes] })
      assert.is_true(#sizes < 20)
      assert.same({ rows[21] }, rows.failures)
      for _, row in ipairs(rows) do assert.equal(row.n ~= 0 and 60 // row.n or nil, row.inverse) end
    end)
  end)

  it("gives each batch one value of a string, and the same types", function()
    local rows = gpu.sweep { params = { a = { 1, 2, 2.5 }, f = { "abs", "sign" } }, batch = 2,
      run = function(p)
        assert(p.a.dtype == "f64")
        return { y = gpu[p.f](-p.a) }
      end }
    assert.same({ 1, -1, 2, -1, 2.5, -1 }, rows:column "y")
  end)

  it("gives up soon on a batch that can never work", function()
    local calls = 0
    local rows = gpu.sweep { params = { a = gpu.range(1, 5000) }, batch = 5000, run = function()
      calls = calls + 1
      error "a typo"
    end }
    assert.same({ 5000, 33 }, { #rows.failures, calls })
    support.raises(function() rows:best "loss" end, "every point failed", "a typo")
  end)

  it("draws progress on a terminal, and only there", function()
    local source = 'require "gpu".sweep { params = { a = { 1, 2 } }, run = function() end }'
    assert.same({ "", 0 }, { support.run_lua(source) })
    local command = ("%s -e %s"):format(os.getenv "LUA" or "lua5.4", support.quote(source))
    assert.matches("1/2, %d:%d%d:%d%d left",
      (support.run("script -qec " .. support.quote(command) .. " /dev/null </dev/null")))
  end)
end)

describe("A sweep's file", function()
  local folder, path
  before_each(function()
    folder = support.temporary_folder()
    path = folder.path .. "/r.csv"
  end)
  after_each(function()
    local _ <close> = folder
    assert.equal("r.csv\n", (support.run("ls -A " .. support.quote(folder.path))))
  end)

  local function sweep(params, run)
    return gpu.sweep { params = params, run = run, output = path }
  end

  it("brings every value back to the bit, and holds no formula", function()
    local values = {
      0.1 + 0.2, 1 / 3, 5e-324, 1.7976931348623157e308, 0.0, -0.0, 0, 1, 1.0, "1", 2 ^ 53, 1e15,
      math.maxinteger, math.mininteger, math.huge, -math.huge, 0 / 0, -(0 / 0), true, false, "true",
      string.unpack("d", string.pack("j", 0x7FF8000000000123)), "", " a ", "nan", "inf", "=1+1",
      "+a", "-a", "@a", "\t=a", "'a", 'a"b', '"', "a,b;c", "a\nb\r\nc", "\0", "é", "e", "1,5", 1,
    }
    local function bits(value)
      return math.type(value) == "float" and ("d"):pack(value) or ("%q"):format(value)
    end
    sweep({ ["=x"] = values }, function(p) return { ["@y"] = p["=x"] } end)
    local rows = sweep({ ["=x"] = values }, never)
    assert.same({ #values, 0 }, { #rows, rows.ran })
    for i, value in ipairs(values) do
      assert.same({ bits(value), bits(value) }, { bits(rows[i]["=x"]), bits(rows[i]["@y"]) })
    end
    for cell in ("\n" .. read(path)):gmatch '[,\n]"?([=+@\t-][^,\n]*)' do
      assert(tonumber(cell), cell)
    end
  end)

  it("tries failures again, and then forgets them", function()
    local function run(p) return assert(p.a ~= 2, "no twos") and { error = p.a / 2 } end
    assert.matches("no twos\n.*of which 1 failed", tostring(sweep({ a = { 1, 2, 3 } }, run)))
    assert.equal(1, sweep({ a = { 1, 2, 3 } }, run).ran)
    assert.equal(1, select(2, read(path):gsub("failed: [^\n]*no twos", "")))
    local rows = sweep({ a = { 1, 2, 3 } }, function() return { error = 0, extra = "new" } end)
    assert.same({ 1, 2, {} }, { rows.ran, rows:best "error".a, rows.failures })
    assert.equal("a,_status,error,extra,_id\n1,ok,0.5,,\n3,ok,1.5,,\n2,ok,0,new,\n",
      (read(path):gsub("p%x+", "")))
  end)

  it("matches parameters exactly, and keeps the rows of other points", function()
    sweep({ a = { 0.3, 1 }, b = 2 }, product)
    local rows = sweep({ a = { 0.1 + 0.2, 1 }, b = 2 }, product)
    assert.same({ 2, 1 }, { #rows, rows.ran })
    assert.equal(0, sweep({ a = { 0.3, 0.1 + 0.2 }, b = 2 }, never).ran)
  end)

  it("resumes when it is cut off at any byte", function()
    local params = { a = { 1, 22, 333 } }
    local function run(p) return { text = 'x,"\n' .. p.a, y = p.a * 1000 } end
    local expected, whole = plain(sweep(params, run)), read(path)
    for size = 0, #whole do
      support.write_file(path, whole:sub(1, size))
      local rows = sweep(params, run)
      assert.same(expected, plain(rows))
      assert.equal(3 - select(2, whole:sub(1, size):gsub("p" .. ("%x"):rep(16), "")), rows.ran)
      assert.equal(whole, read(path):gsub("\n?$", "\n", 1), size)
    end
  end)

  it("says why a header in capitals cannot be resumed", function()
    sweep({ a = 1, b = 2 }, product)
    support.write_file(path, (read(path):gsub("^[^\n]+", string.upper)))
    support.raises(function() sweep({ a = 1, b = 2 }, never) end, "letter case")
  end)

  it("resumes after a spreadsheet has saved it", function()
    local params = { a = { 1 / 3, 2.0, (1 << 60) + 1 }, b = 0.5, on = true }
    sweep(params, product)
    local rounded = read(path):gsub("true", "TRUE"):gsub("%f[^\n,][%d.e+]+%f[,]", function(number)
      return ("%.9G"):format(number)
    end)
    for _, saved in ipairs {
      rounded, "\xEF\xBB\xBF" .. rounded:gsub("\n", "\r\n"), (rounded:gsub(",", "\t")),
      (rounded:gsub(",", ";"):gsub("%.", ",")), "My sweep\n\n" .. rounded .. ",,,\n\n",
      (rounded:gsub("[^,\n]+", '"%0"')), (rounded:gsub("\n", ",\r")), rounded:sub(1, -2),
      (rounded:gsub("^a,b", "A,B")), (rounded:gsub("TRUE", "WAHR"):gsub(",ok,", ",Ok,")),
      (rounded:gsub("([^,\n]+),([^\n]+),([^,\n]+),([^,\n]+)\n", "%3,%4,%2,%1\n")),
    } do
      support.write_file(path, saved)
      assert.same({ a = 1 / 3, b = 0.5, on = true, loss = 0.166666667 }, sweep(params, never)[1])
      assert.equal(saved, read(path))
      local more = { a = { 7, table.unpack(params.a) }, b = 0.5, on = true }
      assert.equal(1, sweep(more, product).ran)
      assert.same({ 3.5, 0.166666667, 1, 5.76460752e17 }, sweep(more, never):column "loss")
    end
  end)

  it("keeps each of several values, and a boolean in a spreadsheet's language", function()
    sweep({ a = 1 }, function() return false, "WAHR" end)
    support.write_file(path, (read(path):gsub("false", "FALSCH")))
    local rows = sweep({ a = 1 }, never)
    assert.same({ a = 1, result = false, result2 = "WAHR" }, rows[1])
    assert.matches("; 1 came from .*r.csv$", tostring(rows))
  end)

  it("takes rows that have no id by their values", function()
    support.write_file(path, "a,b,_status,loss,_id\n1,2,ok,99,\n3,2,,98,\n")
    assert.same({ 99, 6 }, sweep({ a = { 1.0, 3.0 }, b = 2 }, product):column "loss")
  end)

  it("is refused and left alone when it is not this sweep's", function()
    sweep({ a = { 1, 2 }, b = 1234 }, product)
    local own = read(path)
    for text, reason in pairs {
      ["name,age\nAda,36\n"] = "no header with the columns _status and _id",
      ["one line of notes"] = "not the CSV file of a sweep",
      ["\xFF\xFE" .. own:gsub(".", "%0\0")] = "UTF-16",
      [own:gsub("a,b", "a,c")] = "are (a, c), and this one's are (a, b)",
      ["a,b,c,_status,loss,_id\n1,1234,0,ok,5,p0123456789abcdef\n"] = "are (a, b, c)",
      [own:gsub(",ok,", ",ok?,")] = "row 2 has 'ok?' under _status",
      [own:gsub("\n2,", "\n5,")] = "row 3 has a = 5, but the _id of a point where it is 2",
      [own:gsub("ok,1234", 'ok,"1,234"')] = "row 2 has '1,234' under loss",
      [own:gsub(",", ";"):gsub(";2468", ";2.468"):gsub("ok;1234", "ok;0,5")] = "has '2.468'",
      [own:gsub("ok,1234", 'ok,"1234')] = "row 2 has a quotation mark that is never closed",
      [own:gsub("loss", "speed"):gsub(",p%x", ",p0")] = "the results (speed), not (loss)",
    } do
      support.write_file(path, text)
      support.raises(function() sweep({ a = { 1, 2, 3 }, b = 1234 }, product) end, path, reason)
      assert.equal(text, read(path))
    end
  end)

  --- A script that logs each point that it finishes, and is killed as it starts those in KILL.
  local function script(count)
    return ([[
      local gpu = require "gpu"
      local rows = gpu.sweep { params = { a = gpu.range(1, %d) }, output = %q, run = function(p)
        if p.a == tonumber(os.getenv "KILL") then os.execute(os.getenv "HOW" or "kill -9 $PPID") end
        if p.a == 1 then os.execute "sleep 0.3" end
        io.stderr:write(("ran %%d\n"):format(p.a))
        return { square = p.a * p.a, ["odd" .. p.a %% 7] = true }
      end }
      io.stderr:write(("has %%d, %%s\n"):format(#rows, rows.complete))]]):format(count, path)
  end

  local function assert_each_ran_once(count, log)
    local ran = {}
    for a in log:gmatch "ran (%d+)" do ran[#ran + 1] = tonumber(a) end
    table.sort(ran)
    assert.same(gpu.range(1, count):totable(), ran)
    assert.same((gpu.range(1, count) ^ 2):totable(),
      sweep({ a = gpu.range(1, count) }, never):column "square")
    assert.equal(count + 1, select(2, read(path):gsub("\n", "")))
  end

  it("loses nothing to a kill or to Ctrl-C", function()
    local killed, status = support.run_lua(script(30), { KILL = 10 })
    assert.equal(137, status)
    local stopped = support.run_lua(script(30):gsub("os.execute(%b())", "io.popen%1:read 'a'"),
      { KILL = 20, HOW = "kill -INT $PPID" })
    assert.matches("interrupted!", stopped)
    assert.not_matches("ran 21", stopped)
    assert_each_ran_once(30, killed .. stopped .. support.run_lua(script(30)))
  end)

  it("is written by one run at a time", function()
    sweep({ a = 1 }, function()
      return { other = (support.run_lua(script(1))) }
    end)
    assert.matches("another run is writing to it", read(path))
  end)

  it("is shared among Slurm's tasks, and outlives one of them", function()
    local function srun(tasks, job, kill)
      local log = ""
      for task = 0, tasks - 1 do
        log = log .. support.run_lua(script(40), {
          KILL = kill,
          SLURM_JOB_ID = job,
          SLURM_STEP_ID = 0,
          SLURM_STEP_NUM_TASKS = tasks,
          SLURM_PROCID = task,
        })
      end
      return log
    end
    local first = srun(2, 1, 15)
    assert.not_matches("true", first)
    local second = srun(3, 2)
    assert.matches("has 40, true\n$", second)
    assert_each_ran_once(40, first .. second)
  end)

  it("is not shared by a batch script that has not called srun", function()
    assert_each_ran_once(9,
      (support.run_lua(script(9), { SLURM_JOB_ID = 1, SLURM_NTASKS = 4, SLURM_PROCID = 0 })))
  end)

  local has_mpi = select(2, support.run "command -v mpirun") == 0
  local with_mpi = has_mpi and it or pending
  with_mpi("is shared among the ranks of mpirun, if that is installed", function()
    local scripts <close> = support.temporary_folder { ["s.lua"] = script(300) }
    local log, status = support.run(("LUA_GPU_DEVICE=cpu timeout 100 mpirun --allow-run-as-root " ..
      "--oversubscribe -n 3 %s %s/s.lua"):format(os.getenv "LUA" or "lua5.4", scripts.path))
    assert(status == 0, log)
    assert.matches("has 300, true", log)
    assert_each_ran_once(300, log)
  end)
end)

describe("A rank", function()
  it("takes its turn among the #cuda devices", function()
    if not gpu.device "cuda" then return pending "there is no CUDA device" end
    for _, name in ipairs { false, "cuda" } do
      assert.same({ "true\n", 0 }, { support.run_lua([[
        local gpu, count = require "gpu", 0
        while gpu.device("cuda:" .. count) do count = count + 1 end
        print(gpu.device().index == 5 % count)
      ]], {
        CUDA_STANDIN_DEVICES = 3,
        LUA_GPU_DEVICE = name,
        OMPI_COMM_WORLD_SIZE = 16,
        OMPI_COMM_WORLD_RANK = 13,
        OMPI_COMM_WORLD_LOCAL_RANK = 5,
      }) })
    end
  end)

  it("has its share of the cores", function()
    local function threads(variables)
      variables.LUA_GPU_THREADS = false
      return tonumber((support.run_lua("print(require 'gpu'.configure().threads)", variables)))
    end
    local cores = threads {}
    assert.equal(1, threads { OMPI_COMM_WORLD_RANK = 1, OMPI_COMM_WORLD_SIZE = 4096 })
    local function on_node(node)
      return threads { SLURM_PROCID = 1, SLURM_STEP_NUM_TASKS = 8193, SLURM_NODEID = node,
        SLURM_STEP_TASKS_PER_NODE = "4096(x2),1" }
    end
    assert.same({ 1, cores }, { on_node(1), on_node(2) })
  end)
end)
