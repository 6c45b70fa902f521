-- gpu.help: explains a call from its annotations in meta.lua, which editors read too.

---@type gpu, gpu.Private
local gpu, private = ...

local LINE_WIDTH = 80
local MODULE, SHARED = "gpu", "gpu.ArrayFunctions"
local OBJECTS = { "gpu.Array", "gpu.Kernel", "gpu.Device", "gpu.Stream", "gpu.Event", "gpu.Rows" }
for _, class in ipairs(OBJECTS) do OBJECTS[class] = true end

---@class gpu.Topic
---@field class string
---@field name string
---@field heading string
---@field prose string[]
---@field lines string[] its parameters and results

local topics = {} ---@type gpu.Topic[]
local fields_of, aliases = {}, {}

---@param class string
---@param name string
---@param is_method boolean
---@return string
local function qualified(class, name, is_method)
  if class == MODULE or class == SHARED then return "gpu." .. name end
  return class:match "%w+$":lower() .. (is_method and ":" or ".") .. name
end

---@param class string
---@param line string what follows `@field`
---@param prose string[]
local function read_field(class, line, prose)
  fields_of[class][#fields_of[class] + 1] = line
  local name, kind = line:match "^([%w_]+)%?? (.*)"
  if not name or not (OBJECTS[class] or class == MODULE or class == SHARED) then return end
  local alias = aliases[kind:match "^[%w.]+"]
  if alias and alias.text:find "^fun%(" then
    prose = { kind:match "^%S+ ?(.*)", table.unpack(alias.prose) }
    kind = alias.text
  end
  local signature = kind:match "^fun(%(.*)"
  if class == SHARED then prose[#prose + 1] = "It is also a method of arrays." end
  topics[#topics + 1] = {
    class = class,
    name = name,
    heading = qualified(class, name, signature ~= nil) .. (signature or (": " .. kind)),
    prose = prose,
    lines = {},
  }
end

local function read_annotations()
  local class, class_of, prose, lines = MODULE, {}, {}, {}
  for line in private.annotations():gmatch "([^\n]*)\n" do
    local tag, rest = line:match "^%-%-%-@(%a+) (.*)"
    local owner, name, parameters = line:match "^function (%w+)[.:]([%w_]+)(%b())"
    if tag == "param" or tag == "return" then
      lines[#lines + 1] = tag == "param" and rest:gsub(" ", ": ", 1) or "returns " .. rest
    elseif line:find "^%-%-%-[^@]" then
      prose[#prose + 1] = line:sub(4)
    elseif tag ~= "overload" and tag ~= "generic" then
      if tag == "class" then
        class = rest:match "^[%w.]+"
        local parent = rest:match ": (%S+Options)"
        fields_of[class] = { table.unpack(fields_of[parent] or {}) }
      elseif tag == "alias" then
        aliases[rest:match "^%S+"] = { text = rest:match "^%S+ (.*)", prose = prose }
      elseif tag == "field" then
        read_field(class, rest, prose)
      elseif owner then
        local heading = qualified(class_of[owner], name, true) .. parameters
        topics[#topics + 1] =
        { class = class_of[owner], name = name, heading = heading, prose = prose, lines = lines }
      elseif line:find "^local " then
        class_of[line:match "^local (%w+)"] = class
      end
      prose, lines = {}, {}
    end
  end
end
read_annotations()

---@param text string
---@return string
local function wrapped(text)
  local lines = {}
  for word in text:gmatch "%S+" do
    if lines[1] and #lines[#lines] + #word < LINE_WIDTH then
      lines[#lines] = lines[#lines] .. " " .. word
    else
      lines[#lines + 1] = "  " .. word
    end
  end
  return table.concat(lines, "\n")
end

---Tables of options and of results are spelt out, but not objects, whose members are topics.
---@param topic gpu.Topic
---@return string
local function explain(topic)
  local parts, is_shown = { topic.heading }, {}
  parts[2] = topic.prose[1] and wrapped(table.concat(topic.prose, " ")) or nil
  for _, line in ipairs(topic.lines) do
    parts[#parts + 1] = "    " .. line
    for kind in line:gmatch "gpu%.%u%w+" do
      if not is_shown[kind] and aliases[kind] then
        parts[#parts + 1] = ("      %s is %s"):format(kind, aliases[kind].text)
      end
      local is_object = OBJECTS[kind] and not (kind == "gpu.Rows" and line:find "^returns")
      local fields = not is_shown[kind] and not is_object and fields_of[kind] or {}
      if fields[1] and line:match "gpu%.%u%w+" ~= kind then
        parts[#parts + 1] = ("    where each %s has"):format(kind)
      end
      for _, field in ipairs(fields) do parts[#parts + 1] = "      " .. field:gsub(" ", ": ", 1) end
      is_shown[kind] = true
    end
  end
  return table.concat(parts, "\n")
end

---@param only? string a class
---@return string
local function overview(only)
  local names_of = {}
  for _, topic in ipairs(topics) do
    names_of[topic.class] = names_of[topic.class] or {}
    table.insert(names_of[topic.class], topic.name)
  end
  local parts = {}
  for _, class in ipairs(only and { only, only == "gpu.Array" and SHARED or nil } or
    { MODULE, SHARED, table.unpack(OBJECTS) }) do
    table.sort(names_of[class])
    parts[#parts + 1] = class == SHARED and "Both in gpu and methods of arrays:" or class .. ":"
    parts[#parts + 1] = wrapped(table.concat(names_of[class], " "))
  end
  parts[#parts + 1] = 'gpu.help "name" explains one, such as "sweep" or "kernel:launch".'
  return table.concat(parts, "\n")
end

---@param name string
---@return string[] one for each call that has an option of that name
local function explain_option(name)
  local found = {}
  for _, topic in ipairs(topics) do
    for field, text in explain(topic):gmatch "\n      ([%w_]+)%?: ([^\n]*)" do
      if field == name then
        found[#found + 1] = ("%s\n    %s: %s"):format(topic.heading, name, text)
      end
    end
  end
  return found
end

---@param subject any a name, a function of the module, or an object
---@return string
return function(subject)
  if subject == nil or subject == gpu then return overview() end
  for name, value in pairs(gpu) do
    if type(value) == "function" and rawequal(value, subject) then subject = "gpu." .. name end
  end
  local metatable = type(subject) ~= "string" and getmetatable(subject)
  local kind = type(metatable) == "table" and tostring(metatable.__name):match "^gpu%.(%a+)$"
  private.expect(kind or type(subject) == "string", "what gpu.help explains",
    "a name such as \"sweep\"", subject)
  local owner, name = (kind or subject):match "^(.-)[.:]?([^.:]*)$"
  local found, preferred, names = {}, {}, {}
  for _, topic in ipairs(topics) do
    names[topic.name] = true
    if topic.class:lower() == "gpu." .. name:lower() and (kind or not rawget(gpu, name)) then
      return overview(topic.class)
    elseif topic.name == name then
      found[#found + 1] = explain(topic)
      if topic.heading:sub(1, #subject) == subject or owner == "" and topic.class == MODULE then
        preferred[#preferred + 1] = found[#found]
      end
    end
  end
  found = found[1] and found or explain_option(name)
  if #found == 0 then
    local _ = gpu[name] -- which raises for another library's name, and says what to write
    local meant = private.nearest(name, names)
    private.fail(("there is no help on '%s'%s; gpu.help() lists the names"):format(name:sub(1, 100),
      meant and (" (did you mean '%s'?)"):format(meant) or ""))
  end
  return table.concat(preferred[1] and preferred or found, "\n\n")
end
