-- The layout of gpu.info().

local ROW = "%s %-9s %s"

---@param bytes number
---@return string
local function size_text(bytes)
  if bytes >= 10 << 30 then
    return (bytes >> 30) .. " GiB"
  end
  return bytes >= 10 << 20 and (bytes >> 20) .. " MiB" or (bytes >> 10) .. " KiB"
end

---@param device gpu.Device
---@param remark string?
---@return string[]
local function facts_about(device, remark)
  local facts = {
    device.details,
    ("%d compute units, %s of memory; blocks of up to %d threads and %s of shared memory"):format(
      device.compute_units,
      size_text(device.total_memory),
      device.max_threads,
      size_text(device.max_shared)
    ),
    remark,
  }
  if not device.rounds_correctly then
    facts[#facts + 1] = "cannot round f32 correctly, so its results may differ from other devices'"
  end
  return facts
end

---@param devices gpu.Device[]
---@param missing { backend: string, reason: string }[]
---@param settings gpu.Settings
---@param default gpu.Device|string the default device, or why there is none
---@param remarks table<string, string> by back end, and under `cache` any trouble with that
---@return string
return function(devices, missing, settings, default, remarks)
  if settings.native == "never" then
    remarks.cpu = 'interpreter only: native is "never"'
  end
  local lines = { "Devices (* is the default):" }
  if type(default) == "string" then
    lines[1] = "No default device: " .. default
  end
  for _, device in ipairs(devices) do
    lines[#lines + 1] = ROW:format(device == default and "*" or " ", device.id, device.name)
    for _, fact in ipairs(facts_about(device, remarks[device.backend])) do
      lines[#lines + 1] = ROW:format(" ", "", fact)
    end
  end
  for _, kind in ipairs(missing) do
    lines[#lines + 1] = ROW:format(" ", kind.backend, "not available: " .. kind.reason)
  end
  local shown = {}
  for i, name in ipairs { "threads", "schedule", "native", "memory_limit", "timeout" } do
    shown[i] = ("%s = %s"):format(name, settings[name] == math.huge and "off" or settings[name])
  end
  lines[#lines + 1] = "Settings: " .. table.concat(shown, ", ")
  lines[#lines + 1] = ("Cache: %s%s"):format(
    settings.cache or "off",
    remarks.cache and " (cannot be written: " .. remarks.cache .. ")" or ""
  )
  return table.concat(lines, "\n")
end
