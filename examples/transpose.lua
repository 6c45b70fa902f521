-- A matrix is transposed four ways. Usage: transpose.lua [elements]
local gpu = require "gpu"

local side = math.floor(math.sqrt(tonumber(arg[1]) or 1e6))
local TILE = 16

-- Its reads are side by side, so its writes are a whole row apart.
local naive = gpu.kernel(function(out, a)
  local row, column = gpu.index()
  out[column][row] = a[row][column]
end)

-- A block turns its tile over in shared memory, so that reads and writes are both side by side.
-- One spare column puts the elements of a tile's column in different banks of a GPU's.
local function tiled(spare)
  return gpu.kernel(function(out, a)
    local tile = gpu.shared("f32", TILE, TILE + spare)
    local x, y = gpu.thread_idx()
    local block_x, block_y = gpu.block_idx()
    local left, top = (block_x - 1) * TILE, (block_y - 1) * TILE
    if top + y <= #a and left + x <= #out then tile[y][x] = a[top + y][left + x] end
    gpu.barrier()
    if left + y <= #out and top + x <= #a then out[left + y][top + x] = tile[x][y] end
  end)
end

local rows, columns = side, side + 3
local a = gpu.range(1, rows * columns, { dtype = "f32", shape = { rows, columns } })
local out = gpu.zeros({ columns, rows }, "f32")
local expected = gpu.range(1, columns):reshape { columns, 1 } + gpu.range(0, rows - 1) * columns
local plain, padded, config = tiled(0), tiled(1), { shape = a.shape, block = { TILE, TILE } }
for _, way in ipairs {
  { "naive", function() naive:launch({ shape = a.shape }, out, a) end },
  { "tiled", function() plain:launch(config, out, a) end },
  { "padded", function() padded:launch(config, out, a) end },
  { "built in", function() out:assign(a:transpose()) end },
} do
  out:assign(0)
  local timing = gpu.bench(way[2], { bytes = 2 * a.nbytes, runs = 9 })
  assert(out:eq(expected):all(), way[1])
  print(("%-10s %7.2f GB/s"):format(way[1], timing.gbps))
end
