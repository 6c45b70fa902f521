-- examples/game, with no window.
local support = require "spec.support"
local quote = support.quote

local GAME = "timeout --foreground -k 10 120 " .. quote(support.build_folder .. "/game")

local NEXT_VERSION = [[
  local _, rows = ...
  return function()
    rows:assign { 0.25, 0, 0, 0 }
    print "stepped"
  end]]

describe("The example game", function()
  it("steps 100,000 particles", function()
    local output, status = support.run(GAME .. " examples/game/swarm.lua --headless --frames 100")
    assert.equal(0, status, output)
    -- They start evenly spread, and are pulled toward a point that is below the middle.
    local y = output:match "100 steps of 100000 particles.* centre is at [0-9.]+, ([0-9.]+)"
    assert.is_true(tonumber(y) > 0.53 and tonumber(y) < 0.8, output)
  end)

  for trouble, case in pairs {
    ["a syntax error"] = { "return function(", "expected" },
    ["no function"] = { "return 1", "must return the function" },
    ["a reach for files"] = { "(...).loadfile '/dev/null'", "no_files" },
    ["an error in a frame"] = { "return function() error {} end", "the script failed" },
    ["a fault"] = {
      "local gpu, rows = ... local k = gpu.kernel(function(a) a[0][1] = 1 end)\n" ..
      "return function() k:launch({ shape = 1, stream = gpu.stream() }, rows) end",
      "out of bounds" },
    ["a runaway kernel"] = {
      "local k = (...).kernel(function() while true do end end)\n" ..
      "return function() k:launch { shape = 1000 } end", "timed out" },
    ["runaway Lua"] = { "return function() while true do end end", "the script timed out" },
    ["a hunger for arrays"] = {
      "(...).zeros(1e8)", "out of memory" },
    ["a hunger for text"] = { "local s = 'x' while true do s = s .. s end", "not enough memory" },
  } do
    it("survives " .. trouble .. ", and loads the next version", function()
      local folder <close> = support.temporary_folder {
        ["script.lua"] = case[1], ["next.lua"] = NEXT_VERSION, ["log"] = "" }
      local output, status = support.run(([[
        cd %s
        %s script.lua --headless --paced --frames 6000 --particles 10 >log 2>&1 &
        await() { until grep -q "$1" log || ! kill -0 $!; do sleep 0.02; done; }
        await %s
        mv next.lua script.lua
        await stepped
        kill $!
        wait $!; status=$?; cat log; exit $status]])
        :format(quote(folder.path), GAME, quote(case[2])))
      assert.equal(0, status, output)
      assert.matches("centre is at 0.2500, 0.0000", output)
      assert.matches(case[2], output)
    end)
  end
end)
