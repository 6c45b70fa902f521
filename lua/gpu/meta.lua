---@meta gpu
-- The public interface, for editors. It is never run; docs/reference.md has the details.
-- luacheck: no unused

---@alias gpu.Dtype "bool"|"i8"|"u8"|"i16"|"u16"|"i32"|"u32"|"i64"|"u64"|"f32"|"f64"
---@alias gpu.Element number|boolean
---@alias gpu.Shape number|number[]
---@alias gpu.DeviceOrName gpu.Device|string
---@alias gpu.Options gpu.Dtype|{ dtype: gpu.Dtype?, device: gpu.DeviceOrName?, shape: gpu.Shape? }

---@alias gpu.Operand gpu.Array|gpu.Element|table
---@alias gpu.RandomOptions gpu.Options|{ seed: number? }
---@alias gpu.Tolerance { rtol: number?, atol: number?, equal_nan: boolean? }

---@class gpu.Settings
---@field threads? integer CPU threads
---@field schedule? "dynamic"|"static" how blocks are shared among them
---@field native? "auto"|"never"|"always" when the CPU runs kernels as machine code
---@field cache? string|boolean the folder for compiled kernels; `false` for none
---@field memory_limit? number|string|false bytes of arrays on each device
---@field timeout? number|false seconds that one launch on `cpu` may take

---@class gpu.KernelOptions
---@field name? string which C kernel of several, or what messages call a Lua one
---@field language? "cuda"|"opencl"|"lua"
---@field float? "f32"|"f64" the precision of a Lua kernel's plain floats
---@field defines? table<string, number|string|boolean>
---@field include? string|string[] folders for #include
---@field check? boolean false drops the checks
---@field fast_math? boolean
---@field sanitize? boolean on the CPU, also report races and reads of unwritten shared memory

---@class gpu.Config
---@field shape? gpu.Shape one thread for each element, the last axis along x
---@field grid? number|number[] blocks along x, y and z
---@field block? number|number[] a block's threads along x, y and z
---@field shared? integer bytes for `extern __shared__`
---@field stream? gpu.Stream runs it in the background
---@field timeout? number seconds, on `cpu`

---@class gpu.Device
---@field id string such as "cpu" or "cuda:0"
---@field backend "cpu"|"cuda"|"opencl"
---@field index integer from 0, within the back end
---@field name string the hardware's
---@field details string
---@field is_gpu boolean
---@field rounds_correctly boolean
---@field compute_units integer
---@field total_memory integer
---@field max_allocation integer
---@field max_shared integer
---@field max_threads integer
---@field max_block integer[]
local Device = {}

---This Lua state's bytes on the device.
---@return { used: integer, cached: integer, total: integer }
function Device:memory() end

---Waits for queued work, and raises its fault if it had one.
function Device:synchronize() end

---Gives the cached memory back.
function Device:trim() end

---It works on each element. Of a Lua value, it gives a Lua value.
---@alias gpu.Unary fun(x: gpu.Operand): any
---It works on each pair of elements, after broadcasting. Of Lua values, it gives a Lua value.
---@alias gpu.Binary fun(x: gpu.Operand, y: gpu.Operand): any
---With no axis, it gives a Lua value.
---@alias gpu.Reduction fun(array: gpu.Operand, axis?: integer): any

---Each is both a function of the module and a method of arrays. See docs/arrays.md.
---@class gpu.ArrayFunctions
---@field abs gpu.Unary
---@field sign gpu.Unary
---@field floor gpu.Unary
---@field ceil gpu.Unary
---@field trunc gpu.Unary
---@field round gpu.Unary To the nearest integer, with ties to the even one.
---@field sqrt gpu.Unary
---@field rsqrt gpu.Unary `1 / sqrt(x)`
---@field cbrt gpu.Unary
---@field exp gpu.Unary
---@field exp2 gpu.Unary
---@field expm1 gpu.Unary `exp(x) - 1`
---@field log gpu.Unary
---@field log2 gpu.Unary
---@field log10 gpu.Unary
---@field log1p gpu.Unary `log(1 + x)`
---@field sin gpu.Unary
---@field cos gpu.Unary
---@field tan gpu.Unary
---@field asin gpu.Unary
---@field acos gpu.Unary
---@field sinh gpu.Unary
---@field cosh gpu.Unary
---@field tanh gpu.Unary
---@field asinh gpu.Unary
---@field acosh gpu.Unary
---@field atanh gpu.Unary
---@field erf gpu.Unary
---@field erfc gpu.Unary
---@field gamma gpu.Unary
---@field lgamma gpu.Unary
---@field isnan gpu.Unary
---@field isinf gpu.Unary
---@field isfinite gpu.Unary
---The arc tangent of each element, or of `y / x` in the right quadrant.
---@field atan fun(y: gpu.Operand, x?: gpu.Operand): any
---@field lt gpu.Binary `x < y`
---@field le gpu.Binary `x <= y`
---@field gt gpu.Binary `x > y`
---@field ge gpu.Binary `x >= y`
---@field eq gpu.Binary `x == y`
---@field ne gpu.Binary `x ~= y`
---@field fmod gpu.Binary
---@field copysign gpu.Binary
---@field hypot gpu.Binary
---@field atan2 gpu.Binary
---@field sum gpu.Reduction The sum of the elements.
---@field prod gpu.Reduction The product of the elements.
---@field mean gpu.Reduction The average of the elements.
---@field argmin gpu.Reduction The position of the first least element.
---@field argmax gpu.Reduction The position of the first greatest element.
---@field any gpu.Reduction Whether any element is true.
---@field all gpu.Reduction Whether every element is true.
---For each element, `x` where the condition holds and `y` elsewhere.
---@field where fun(condition: gpu.Operand, x: gpu.Operand, y: gpu.Operand): any
---Each element, brought within the bounds.
---@field clip fun(array: gpu.Operand, low?: gpu.Operand, high?: gpu.Operand): gpu.Array
---For each element, whether `abs(x - y) <= atol + rtol * abs(y)`.
---@field isclose fun(x: gpu.Operand, y: gpu.Operand, tolerance?: gpu.Tolerance): gpu.Array
---Whether `isclose` holds everywhere.
---@field allclose fun(x: gpu.Operand, y: gpu.Operand, tolerance?: gpu.Tolerance): boolean
---The standard deviation. The count is less by `correction`, which is 0 by default.
---@field std fun(array: gpu.Operand, axis?: integer, correction?: integer): any
---The variance. The count is less by `correction`, which is 0 by default.
---@field var fun(array: gpu.Operand, axis?: integer, correction?: integer): any
---Folds the elements with a Lua function of two.
---@field reduce fun(array: gpu.Operand, fn: function, initial: gpu.Element, options?: table): any
---The sum of the products of two arrays' elements.
---@field dot fun(x: gpu.Operand, y: gpu.Operand): any
---The matrix product.
---@field matmul fun(x: gpu.Operand, y: gpu.Operand, options?: { blas: boolean? }): any
---Running sums.
---@field cumsum fun(array: gpu.Operand, axis?: integer): gpu.Array
---Running products.
---@field cumprod fun(array: gpu.Operand, axis?: integer): gpu.Array
---A sorted copy, along the last axis by default, with NaNs last.
---@field sort fun(array: gpu.Operand, axis?: integer): gpu.Array
---The positions that would sort it. Equal elements keep their order.
---@field argsort fun(array: gpu.Operand, axis?: integer): gpu.Array
---The elements at those positions, which count from 1.
---@field take fun(array: gpu.Operand, indices: gpu.Array|table, axis?: integer): gpu.Array
---The elements where the mask is true.
---@field select fun(array: gpu.Operand, mask: gpu.Array|table): gpu.Array
---How many elements fall in each of some equal bins.
---@field histogram fun(array: gpu.Operand, bins?: number, low?: number, high?: number): gpu.Array
---Joins arrays, along the first axis by default.
---@field concat fun(...: gpu.Array|table|integer): gpu.Array the arrays, then perhaps an axis
---Writes a NumPy `.npy` file, or gives nil and the reason.
---@field save fun(array: gpu.Array, path: string): true?, string?

---@class gpu.Array: gpu.ArrayFunctions
---@field min gpu.Reduction
---@field max gpu.Reduction
---@field shape integer[] the length of each axis
---@field ndim integer the number of axes
---@field size integer the number of elements
---@field nbytes integer the bytes that they take
---@field dtype gpu.Dtype
---@field device gpu.Device
---@field contiguous boolean whether they lie in row-major order with no gaps
---@field [integer] any an element, or a view of a row
---@operator len: integer
---@operator add(gpu.Operand): gpu.Array
---@operator sub(gpu.Operand): gpu.Array
---@operator mul(gpu.Operand): gpu.Array
---@operator div(gpu.Operand): gpu.Array
---@operator idiv(gpu.Operand): gpu.Array
---@operator mod(gpu.Operand): gpu.Array
---@operator pow(gpu.Operand): gpu.Array
---@operator band(gpu.Operand): gpu.Array
---@operator bor(gpu.Operand): gpu.Array
---@operator bxor(gpu.Operand): gpu.Array
---@operator shl(gpu.Operand): gpu.Array
---@operator shr(gpu.Operand): gpu.Array
---@operator unm: gpu.Array
---@operator bnot: gpu.Array
local Array = {}

---A view. Each argument is `{first, last, step}` for an axis, or an index that drops the axis.
---@param ... table|integer
---@return gpu.Array
function Array:slice(...) end

---A view with another shape, in which one length may be -1.
---@param ... gpu.Shape
---@return gpu.Array
function Array:reshape(...) end

---A view with the axes in the order given, or reversed.
---@param ... integer|integer[]
---@return gpu.Array
function Array:transpose(...) end

---The elements, as nested lists.
---@return any
function Array:totable() end

---The elements in row-major order, as a string.
---@return string
function Array:tobytes() end

---The value of an array that has one element.
---@return gpu.Element
function Array:item() end

---A copy on a device.
---@param device gpu.DeviceOrName
---@param options? gpu.Options
---@return gpu.Array
function Array:to(device, options) end

---A converted copy. Floats truncate and saturate.
---@param dtype gpu.Options
---@return gpu.Array
function Array:astype(dtype) end

---A contiguous copy.
---@param options? gpu.Options
---@return gpu.Array
function Array:clone(options) end

---Overwrites every element. A string holds their bytes.
---@param source gpu.Array|table|string|gpu.Element
---@return gpu.Array self
function Array:assign(source) end

---Computes an expression now.
---@return gpu.Array self
function Array:eval() end

---Lets go of the memory now.
function Array:free() end

---@class gpu.Kernel
---@field name string
---@field language "cuda"|"opencl"|"lua"
---@field compilations? integer how often a Lua kernel's function has been compiled
---@field checked boolean
---@overload fun(...: any)
local Kernel = {}

---Runs the kernel on the device of its arrays. `kernel(...)` works out the config itself.
---@param config gpu.Config
---@param ... any
function Kernel:launch(config, ...) end

---Builds ahead. Takes nothing, a launch's arguments, or its config and then its arguments.
---@param ... any
---@return gpu.Kernel self
function Kernel:compile(...) end

---What the kernel becomes for a kind of device, which need not be there.
---@param target "cuda"|"opencl"|"ir"
---@return string
---@param ... any a Lua kernel's arguments
function Kernel:source(target, ...) end

---@class gpu.Event
local Event = {}

---Whether the work before it has finished. It never waits.
---@return boolean
function Event:done() end

---Waits for the work before it, and raises its fault.
function Event:synchronize() end

---@class gpu.Stream
---@field device gpu.Device
local Stream = {}

---Whether all its work has finished. It never waits.
---@return boolean
function Stream:done() end

---Waits for all its work, and raises its fault.
function Stream:synchronize() end

---An event that stands for all of the stream's work so far.
---@return gpu.Event
function Stream:record() end

---Makes the stream's later work wait for an event.
---@param event gpu.Event
function Stream:wait(event) end

---As `to:assign(from)`, in the background.
---@param to gpu.Array
---@param from gpu.Array
---@return gpu.Array to
function Stream:copy(to, from) end

---Lets go of the stream now. Its work goes on.
function Stream:close() end

---@class gpu.Module
---@field [string] gpu.Kernel
local Module = {}

---An array over a `__constant__` or `__device__` variable.
---@param name string
---@param device? gpu.DeviceOrName
---@return gpu.Array
function Module:global(name, device) end

---@alias gpu.Value number|string|boolean
---@alias gpu.Row table<string, any>

---@class gpu.SweepOptions
---@field params? table<string, any> lists or arrays; for `samples`, also `{ min =, max = }`
---@field points? gpu.Row[] in place of `params`
---@field samples? integer how many random points to draw from `params`
---@field seed? integer for `samples`
---@field run fun(p: gpu.Row): any gives a table of results by name
---@field batch? integer `run` gets and returns arrays of up to this many points
---@field output? string the CSV file to write, and to resume from
---@field ranks? boolean false keeps the points from being shared under mpirun or srun
---@field progress? boolean false hides the progress bar

---@class gpu.Rows
---@field [integer] gpu.Row a point's parameters, and its results or its `error`
---@field params string[] the parameters' names
---@field results string[] the results' names
---@field failures gpu.Row[] the rows of the points that raised
---@field ran integer how many points this call ran
---@field output? string the path of its file
---@field complete boolean false if other ranks have points to finish
local Rows = {}

---The row with the least or the greatest number in a column, if any has one.
---@param name? string needed if there are several results
---@param goal? "min"|"max"
---@return gpu.Row
function Rows:best(name, goal) end

---A column's values, with NaN for a row that has none.
---@param name? string
---@return any[]
function Rows:column(name) end

---@class gpu.BenchOptions
---@field bytes? number that one call reads and writes, for `gbps`
---@field flops? number that one call does, for `gflops`
---@field seconds? number for how long to repeat it; 0.2 by default
---@field runs? integer exactly how often to repeat it
---@field setup? function is called before each run, and is not timed

---@class gpu.Timing
---@field median number seconds
---@field min number
---@field max number
---@field mean number
---@field std number
---@field runs integer
---@field gbps? number gigabytes a second, at the median
---@field gflops? number
---@field clock? "device"|"host"

---@class gpu.ReportEntry
---@field kind "kernel"|"copy"|"compile"
---@field name string
---@field device? string
---@field calls integer
---@field seconds number
---@field bytes integer

---@class gpu.Report
---@field [integer] gpu.ReportEntry the longest first
---@field seconds number in all
---@field kernel number seconds in kernels
---@field copy number seconds in copies and fills
---@field compile number seconds compiling
---@field dropped integer events that there was no room for

---@class gpu.TuneOptions
---@field kernel string|function|gpu.Kernel
---@field args any[] a launch's arguments, which are left as they were
---@field block? any a list of blocks to try, or a function of the defines that gives one
---@field defines? table<string, any> for each, a list of values to try
---@field shape? gpu.Shape|function a function is given the defines and the block
---@field grid? number|number[]|function likewise
---@field shared? integer|function likewise
---@field timeout? number|function likewise: seconds for one launch, on `cpu`
---@field options? gpu.KernelOptions for gpu.kernel
---@field tolerance? number how far floats may differ, relatively; 1e-4 in f32 and 1e-9 in f64
---@field seconds? number for how long to time each variant; 0.05 by default

---@class gpu.Trial
---@field defines table<string, gpu.Value>
---@field block? number|number[]
---@field config gpu.Config
---@field seconds? number
---@field error? string why it was rejected

---@class gpu.Tuned: gpu.Kernel
---@field kernel gpu.Kernel
---@field defines table<string, gpu.Value>
---@field block? number|number[]
---@field config gpu.Config
---@field seconds number
---@overload fun(...: any)

---@class gpu.PictureOptions
---@field file? string a PNG file to write, in place of printing
---@field text? boolean return the characters, in place of printing them
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field width? integer in pixels, or characters
---@field height? integer

---@class gpu.PlotOptions: gpu.PictureOptions
---@field style? "line"|"scatter"
---@field labels? string[] one for each line
---@field logx? boolean
---@field logy? boolean
---@field x? string for a sweep's rows: the column along x
---@field y? string|string[] the column along y, or several
---@field by? string|string[] the columns that tell the lines apart; other rows are averaged

---@class gpu.ImageOptions: gpu.PictureOptions
---@field min? number the value of the darkest colour
---@field max? number
---@field log? boolean
---@field label? string for the scale of colours
---@field x? any the columns' coordinates; for a sweep's rows, the parameter along x
---@field y? any likewise
---@field value? string for a sweep's rows: the result to show

---@class gpu: gpu.ArrayFunctions
---@field pow gpu.Binary
---@field version string
local gpu = {}

---The device of that name, or nil and why it is missing.
---@param name gpu.DeviceOrName
---@return gpu.Device? device, string? reason
---@overload fun(): gpu.Device
function gpu.device(name) end

---A line of work that runs beside the caller.
---@param device? gpu.DeviceOrName
---@return gpu.Stream
function gpu.stream(device) end

---Sets the default device.
---@param device gpu.DeviceOrName
---@return gpu.Device
function gpu.use(device) end

---Every device that was found.
---@return gpu.Device[]
function gpu.devices() end

---A report of the devices found, and why the others were not.
---@return string
function gpu.info() end

---Waits for all queued work, and raises its fault if it had one.
function gpu.synchronize() end

---Changes the settings given, and returns them all.
---@param settings? gpu.Settings
---@return gpu.Settings
function gpu.configure(settings) end

---Seconds on a clock that never goes back.
---@return number
function gpu.clock() end

---An array with a copy of the contents.
---@param contents any a nested table, an array or one element
---@param options? gpu.Options
---@return gpu.Array
function gpu.array(contents, options) end

---An array of zeros: `f64`, unless the options say otherwise.
---@param shape gpu.Shape
---@param options? gpu.Options
---@return gpu.Array
function gpu.zeros(shape, options) end

---An array of ones: `f64`, unless the options say otherwise.
---@param shape gpu.Shape
---@param options? gpu.Options
---@return gpu.Array
function gpu.ones(shape, options) end

---An array with one value throughout.
---@param shape gpu.Shape
---@param value gpu.Element
---@param options? gpu.Options
---@return gpu.Array
function gpu.full(shape, value, options) end

---The integers that a numeric `for` would give.
---@param first number
---@param last number
---@param step? number
---@param options? gpu.Options
---@return gpu.Array
---@overload fun(first: number, last: number, options: gpu.Options): gpu.Array
function gpu.range(first, last, step, options) end

---Evenly spaced numbers, with both ends among them.
---@param first number
---@param last number
---@param count number
---@param options? gpu.Options
---@return gpu.Array
function gpu.linspace(first, last, count, options) end

---An array of the little-endian elements in a string: `u8`, unless the options say otherwise.
---@param bytes string
---@param options? gpu.Options
---@return gpu.Array
function gpu.frombytes(bytes, options) end

---Uniform in [0, 1).
---@param shape gpu.Shape
---@param options? gpu.RandomOptions
---@return gpu.Array
function gpu.rand(shape, options) end

---From the standard normal distribution.
---@param shape gpu.Shape
---@param options? gpu.RandomOptions
---@return gpu.Array
function gpu.randn(shape, options) end

---Reads a .npy file.
---@param path string
---@param options? gpu.Options
---@return gpu.Array?
---@return string? cause
function gpu.load(path, options) end

---Applies a Lua function to each element. Arguments that are not arrays go to every call.
---@param fn function
---@param ... any
---@return gpu.Array
function gpu.map(fn, ...) end

---The least of its arguments, element by element; or of one array.
---@param ... gpu.Operand
---@return any
function gpu.min(...) end

---The greatest of its arguments, element by element; or of one array.
---@param ... gpu.Operand
---@return any
function gpu.max(...) end

---Compiles one kernel from CUDA C, OpenCL C or Lua.
---@param source string|function
---@param options? gpu.KernelOptions
---@return gpu.Kernel
function gpu.kernel(source, options) end

---Compiles all of a source's kernels.
---@param source string
---@param options? gpu.KernelOptions
---@return gpu.Module
function gpu.module(source, options) end

---Compiles all of a file's kernels.
---@param path string
---@param options? gpu.KernelOptions
---@return gpu.Module
function gpu.loadfile(path, options) end

---Runs a function at every point of a grid, a list or a random sample, and gives a row for each.
---@param options gpu.SweepOptions
---@return gpu.Rows
function gpu.sweep(options) end

---Times a function: warms it up, then repeats it, evaluating its expressions and waiting each time.
---@param action function
---@param options? gpu.BenchOptions
---@return gpu.Timing
function gpu.bench(action, options) end

---Runs a function once, and reports its time by kernel, copy and compilation.
---@param action function
---@param options? { trace: string? } the path of a trace to write, for Perfetto
---@return gpu.Report
function gpu.profile(action, options) end

---Tries every block and define, and gives the fastest variant that agrees with the first.
---@param options gpu.TuneOptions
---@return gpu.Tuned kernel, gpu.Trial[] trials
function gpu.tune(options) end

---Draws lines or points, in the terminal or as a PNG file. `x` may be left out.
---@param x gpu.Array|table|gpu.Rows
---@param y? gpu.Array|table one line, or a list or array of several
---@param options? gpu.PlotOptions
---@return string? text_or_path
function gpu.plot(x, y, options) end

---Draws a heat map, in the terminal or as a PNG file.
---@param values gpu.Array|number[][]|gpu.Rows
---@param options? gpu.ImageOptions
---@return string? text_or_path
function gpu.imshow(values, options) end

---Explains a call, or lists them all.
---@param subject? any a name such as "sweep" or "kernel:launch", a function, or an object
---@return string
function gpu.help(subject) end

return gpu
