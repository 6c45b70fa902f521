---@meta _
-- The rest of meta.lua: what Lua kernels call.
-- luacheck: ignore

---@class gpu
local gpu = {}

---Inside a kernel: the thread's position along each axis of the launch's shape, from 1.
---@return integer ...
function gpu.index() end

---Inside a kernel: the thread's position in the grid, from 1.
---@return integer x, integer y, integer z
function gpu.global_idx() end

---Inside a kernel: the thread's position in its block, from 1.
---@return integer x, integer y, integer z
function gpu.thread_idx() end

---Inside a kernel: the block's position in the grid, from 1.
---@return integer x, integer y, integer z
function gpu.block_idx() end

---Inside a kernel: the threads in a block.
---@return integer x, integer y, integer z
function gpu.block_dim() end

---Inside a kernel: the blocks in the grid.
---@return integer x, integer y, integer z
function gpu.grid_dim() end

---Inside a kernel: an array of fixed size for each block.
---@param dtype gpu.Dtype
---@param ... integer the length of each axis
---@return gpu.Array
function gpu.shared(dtype, ...) end

---Inside a kernel: an array of fixed size for each thread.
---@param dtype gpu.Dtype
---@param ... integer the length of each axis
---@return gpu.Array
function gpu.private(dtype, ...) end

---Inside a kernel: waits for the block's other threads.
function gpu.barrier() end

---Inside a kernel: the thread's place in its warp, from 1 to 32.
---@return integer
function gpu.lane_idx() end

---Inside a kernel: the value of the thread in another lane of the warp.
---@generic T: number|boolean
---@param value T
---@param lane integer
---@return T
function gpu.shuffle(value, lane) end

---Inside a kernel: the value of the thread that many lanes before, or else its own.
---@generic T: number|boolean
---@param value T
---@param distance integer
---@return T
function gpu.shuffle_up(value, distance) end

---Inside a kernel: the value of the thread that many lanes after, or else its own.
---@generic T: number|boolean
---@param value T
---@param distance integer
---@return T
function gpu.shuffle_down(value, distance) end

---Inside a kernel: the value of the thread whose lane, counted from 0, differs in those bits.
---@generic T: number|boolean
---@param value T
---@param bits integer
---@return T
function gpu.shuffle_xor(value, bits) end

---Inside a kernel: a bit for each lane of the warp in which the condition holds.
---@param condition any
---@return integer
function gpu.ballot(condition) end

---Inside a kernel: whether the condition holds in any lane of the warp.
---@param condition any
---@return boolean
function gpu.warp_any(condition) end

---Inside a kernel: whether the condition holds in every lane of the warp.
---@param condition any
---@return boolean
function gpu.warp_all(condition) end

---Inside a kernel: lets the warp's threads see each other's writes.
function gpu.warp_sync() end

---Inside a kernel: adds to `array[index]` in one step.
---@param array any
---@param index integer
---@param value number
---@return number old
function gpu.atomic_add(array, index, value) end

---Inside a kernel: lowers `array[index]` to `value`, if that is less, in one step.
---@param array any
---@param index integer
---@param value number
---@return number old
function gpu.atomic_min(array, index, value) end

---Inside a kernel: raises `array[index]` to `value`, if that is more, in one step.
---@param array any
---@param index integer
---@param value number
---@return number old
function gpu.atomic_max(array, index, value) end

---Inside a kernel: replaces `array[index]` in one step.
---@param array any
---@param index integer
---@param value number
---@return number old
function gpu.atomic_exchange(array, index, value) end

---Inside a kernel: replaces `array[index]` if it is `expected`, in one step.
---@param array any
---@param index integer
---@param expected integer
---@param value integer
---@return integer old
function gpu.atomic_cas(array, index, expected, value) end

---A number uniform in [0, 1), which follows from the arguments alone.
---@param seed integer
---@param i integer
---@param j? integer
---@return number
function gpu.random(seed, i, j) end

---A number from the standard normal distribution, which follows from the arguments alone.
---@param seed integer
---@param i integer
---@param j? integer
---@return number
function gpu.normal(seed, i, j) end

---The number in single precision.
---@param value number
---@return number
function gpu.f32(value) end

---The number in double precision.
---@param value number
---@return number
function gpu.f64(value) end
