-- gpu.profile: where a function's time goes, as a report and as a trace for Perfetto.

---@type gpu, gpu.Private
local _, private = ...
local timing = private.import "timing"

local TRACK = '{"ph":"M","name":"thread_name","pid":1,"tid":%d,"ts":0,"args":{"name":%s}}'

---@param report gpu.Report
---@return string
local function to_text(report)
  local lines = {}
  for i, entry in ipairs(report) do
    lines[i] = {
      kind = entry.kind,
      name = entry.name,
      device = entry.device,
      calls = entry.calls,
      time = ("%8s"):format(timing.text(entry.seconds)),
      each = ("%8s"):format(timing.text(entry.seconds / entry.calls)),
      ["%"] = math.floor(100 * entry.seconds / report.seconds + 0.5),
      ["GB/s"] = entry.bytes > 0 and ("%.2f"):format(entry.bytes / entry.seconds / 1e9) or nil,
    }
  end
  return ("%s\n%s in all: %s in kernels, %s copying, %s compiling%s"):format(
    private.import "tabulate" (lines,
      { "kind", "name", "device", "calls", "time", "each", "%", "GB/s" }),
    timing.text(report.seconds), timing.text(report.kernel), timing.text(report.copy),
    timing.text(report.compile),
    report.dropped > 0 and ("; the last %d events are not counted"):format(report.dropped) or "")
end

---@param text string
---@return string
local function json_string(text)
  local unsafe = utf8 and utf8.len(text) and '[%c"\\]' or '[%c"\\\x80-\xFF]'
  return '"' .. text:gsub(unsafe, function(byte) return ("\\u%04x"):format(byte:byte()) end) .. '"'
end

---Made of integers, since a locale could give a float a comma.
---@param seconds number
---@return string
local function microseconds(seconds)
  local nanoseconds = math.max(0, math.floor(seconds * 1e9))
  return ("%d.%03d"):format(nanoseconds // 1000, nanoseconds % 1000)
end

---Chrome's Trace Event Format, with a track for each queue and one for compiling.
---@param profiler gpu.Profiler
---@param count integer
---@return string
local function trace_of(profiler, count)
  local events, track_of, tracks, streams = {}, {}, 0, 0
  for position = 1, count do
    local kind, name, device, stream, start, seconds, bytes = profiler:span(position)
    local key = (device or "compiling") .. (stream ~= 0 and " " .. stream or "")
    if not track_of[key] then
      tracks, streams = tracks + 1, streams + (stream ~= 0 and 1 or 0)
      track_of[key] = tracks
      events[#events + 1] = TRACK:format(tracks,
        json_string(stream ~= 0 and device .. " stream " .. streams or key))
    end
    events[#events + 1] = ('{"ph":"X","cat":"%s","name":%s,"pid":1,"tid":%d,"ts":%s,"dur":%s%s}')
      :format(kind, json_string(name), track_of[key], microseconds(start), microseconds(seconds),
        bytes > 0 and (',"args":{"bytes":%d}'):format(bytes) or "")
  end
  return '{"traceEvents":[\n' .. table.concat(events, ",\n") .. "\n]}\n"
end

---@param action function
---@param given? { trace: string? }
---@return gpu.Report
return function(action, given)
  private.expect(type(action) == "function", "what gpu.profile runs", "a function", action)
  local path = private.check_options(given, "trace").trace
  if path ~= nil then private.check_path("gpu.profile's trace", path) end

  local stopwatch <close> = private.stopwatch()
  local profiler <close> = private.profiler()
  stopwatch:start(false)
  timing.evaluate(action())
  local report = { seconds = stopwatch:stop(), kernel = 0, copy = 0, compile = 0 }
  local count, dropped = profiler:finish()
  report.dropped = dropped

  local entry_of = {}
  for position = 1, count do
    local kind, name, device, _, _, seconds, bytes = profiler:span(position)
    local key = ("%s %s %s"):format(kind, device, name)
    local entry = entry_of[key]
    if not entry then
      entry = { kind = kind, name = name, device = device, calls = 0, seconds = 0, bytes = 0 }
      entry_of[key], report[#report + 1] = entry, entry
    end
    entry.calls, entry.bytes = entry.calls + 1, entry.bytes + bytes
    entry.seconds, report[kind] = entry.seconds + seconds, report[kind] + seconds
  end
  table.sort(report --[[@as gpu.ReportEntry[] ]],
    function(first, second) return first.seconds > second.seconds end)
  if path then private.write_file(path, trace_of(profiler, count)) end
  return setmetatable(report, { __tostring = to_text, __name = "gpu.report" })
end
