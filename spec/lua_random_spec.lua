-- LUA_SEEDS=FIRST:COUNT runs other random functions than the usual ones.
local generator = require "spec.lua_generator"
local support = require "spec.support"

local PER_KERNEL = 10

describe("Random Lua functions", function()
  local first, count = (os.getenv "LUA_SEEDS" or ""):match "(%d+):(%d+)"

  support.each_device(function(_, native)
    -- A C compiler takes far longer over them than the interpreter does.
    local start = tonumber(first) or 1
    local last = start - 1 + (tonumber(count) or native == "never" and 500 or 60)
    it(("%d to %d give what plain Lua gives"):format(start, last), function()
      for seed = start, last, PER_KERNEL do
        -- The CPU compiles a large launch for its sizes.
        generator.check(seed, PER_KERNEL, seed // PER_KERNEL % 5 == 0 and 2100 or 40)
      end
    end)
  end)
end)
