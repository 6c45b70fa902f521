---@meta _
-- The C functions of src/bind/private/, which each script here is given after the module. This file
-- is never run. An error from one of them is blamed on the user's line.
-- luacheck: no unused

---@class gpu.Private
local private = {}

---What another script here returns.
---@param name string
---@return any
function private.import(name) end

---@param message string
function private.fail(message) end

---Unless `condition` holds, raises "`what` must be `expected`, not `value`".
---@param condition any
---@param what string
---@param expected string
---@param value any
function private.expect(condition, what, expected, value) end

---A plain copy of a table of options, or of nil, which may have only the names given.
---@param options any
---@param ... string
---@return table
function private.check_options(options, ...) end

---@param word any
---@param what string
---@param choices string[]
---@return string word
function private.check_choice(word, what, choices) end

---@param value any
---@return boolean
function private.is_array(value) end

---The arrays that this launch would use, captured ones too. Each is true if it is only written.
---@param kernel gpu.Kernel
---@param config gpu.Config
---@param ... any
---@return table<gpu.Array, boolean>
---@return gpu.Array[]? variables those of a C kernel's module that it writes
function private.arrays_used(kernel, config, ...) end

---Raises unless `path` is a path and the host allows files.
---@param what string
---@param path any
function private.check_path(what, path) end

---@param path string
---@param contents string
function private.write_file(path, contents) end

---The width of standard output or standard error, if it is a terminal.
---@param of_errors? boolean
---@return integer?
function private.terminal_columns(of_errors) end

---Writes to standard error.
---@param text string
function private.show_progress(text) end

---@return integer index from 0
---@return integer count
---@return string launch the same for all the ranks
function private.rank() end

---Depends on the values' types and bits, and on nothing else.
---@param ... gpu.Value
---@return integer
function private.hash(...) end

---A table of each column's value at a point, under its name.
---@param names string[]
---@param columns any[][]
---@param point integer
---@param room? integer for that many more fields
---@return gpu.Row
function private.make_row(names, columns, point, room) end

---One line of CSV.
---@param ... gpu.Value?
---@return string
function private.join_cells(...) end

---Reads the line of CSV at `position` into `cells`. It gives nothing if a quote never closes.
---@param text string
---@param position integer
---@param separator string
---@param cells table
---@return integer count
---@return integer next_position
---@return integer[]? odd the columns with text that `join_cells` would not have written so
function private.split_cells(text, position, separator, cells) end

---A file as in src/runtime/journal.h. It is closed by `<close>`.
---@class gpu.Journal
---@field lock fun(self)
---@field unlock fun(self)
---@field read fun(self): string
---@field is_as_left fun(self): boolean
---@field tail fun(self): string its last bytes, or none if it was replaced since it was read
---@field append fun(self, text: string)
---@field replace fun(self, text: string)
---@field truncate fun(self, size: integer)
---@field wait fun(self): boolean whether every rank has stopped work; it pauses if not

---@param path string
---@param is_shared boolean among the ranks
---@return gpu.Journal
function private.open_journal(path, is_shared) end

---As in src/runtime/stopwatch.h. It is closed by `<close>`.
---@class gpu.Stopwatch
---@field start fun(self, runs_loose: boolean)
---@field stop fun(self): number, boolean, boolean the seconds, `is_by_device` and `had_loose`

---@return gpu.Stopwatch
function private.stopwatch() end

---As in src/runtime/profile.h. It starts at once, and is closed by `<close>`.
---@class gpu.Profiler
local Profiler = {}

---@return integer spans, integer dropped
function Profiler:finish() end

---@param position integer
---@return string kind, string name, string? device, integer stream 0 for the main queue
---@return number start, number seconds, integer bytes
function Profiler:span(position) end

---@return gpu.Profiler
function private.profiler() end

---Positions are in pixels from the top left, and colours are 0xRRGGBB. It starts white.
---@class gpu.Canvas
---@field fill fun(self, left: number, top: number, right: number, bottom: number, colour: integer)
---@field line fun(self, x: number, y: number, x2: number, y2: number, radius: number, rgb: integer)
---@field text fun(self, x: number, y: number, text: string, colour: integer, upward?: boolean)
---@field measure fun(self, text: string): integer
---@field save fun(self, path: string)

---@param width integer
---@param height integer
---@return gpu.Canvas
function private.canvas(width, height) end

---The text of meta.lua and meta_kernel.lua.
---@return string
function private.annotations() end

---The name that a misspelt word was meant to be, if one is near.
---@param word string
---@param named table whose keys are the names
---@return string?
function private.nearest(word, named) end
