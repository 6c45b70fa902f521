-- The words for faults and output. Every device uses the same code for them.
local gpu = require "gpu"
local support = require "spec.support"

local raises = support.raises

describe("a fault's message", function()
  local module = gpu.module [[
__global__ void fill(int *out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
struct Pair { float weight; int count; };
__global__ void pairs(struct Pair *pairs, int i) { pairs[0].count = pairs[i].count; }
__global__ void divide(int *out, int by) { assert(by >= 0); out[0] = 1 / by; }]]
  local out = gpu.zeros(10, { dtype = "i32", device = "cpu" })
  local ONCE = { shape = 1 }

  it("points at the access, and names the kernel, array, index and thread", function()
    raises(
      function() module.fill:launch({ shape = 11, block = 4 }, out) end,
      "<source>:2:3: out of bounds write at index 10 of 'out', which has 10 elements, in kernel "
      .. "'fill', thread (2, 0, 0) of block (2, 0, 0)\n"
      .. "  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;\n  ^"
    )
  end)

  it("counts in the elements that the source declares", function()
    for _, index in ipairs { -1, 5, (1 << 31) - 1 } do
      raises(
        function() module.pairs:launch(ONCE, out, index) end,
        ("read at index %d of 'pairs', which has 5 elements"):format(index)
      )
    end
  end)

  it("says which check failed", function()
    raises(function() module.divide:launch(ONCE, out, 0) end, ":6:", "division by zero")
    raises(function() module.divide:launch(ONCE, out, -1) end, ":6:", "assertion failed: by >= 0")
  end)
end)

describe("printf", function()
  local function printed(arguments)
    local script = 'require("gpu").kernel(%q):launch({ shape = 1 }, -3, 2.5)'
    local source = "__global__ void show(int n, float x) { printf(" .. arguments .. "); }"
    return (support.run_lua(script:format(source), { LUA_GPU_DEVICE = "cpu" }))
  end

  it("takes flags, widths and precisions", function()
    local format = "%5d|%-4i|%+08.3f|%e|%g|%c|%6.2s|%%"
    assert.equal(
      format:format(-3, -3, 2.5, 2.5, 2.5, 122, "hello"),
      printed('"' .. format .. [[", n, n, x, x, x, 'z', "hello"]])
    )
  end)

  it("keeps as many bits as the conversion says", function()
    assert.equal(
      "4294967293 fffd -56 fffffffffffffffd",
      printed '"%u %hx %hhd %llx", n, n, 200, (long long)n'
    )
  end)

  it("never reads outside a string", function()
    assert.equal(
      "lo|(not a constant string)|(not a constant string)|(null)",
      printed '"%s|%s|%s|%s", "hello" - n, "hello" + n, "hi" - n, (char *)0'
    )
  end)
end)
