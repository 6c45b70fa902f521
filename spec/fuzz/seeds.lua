-- seeds.lua TARGET FOLDER FILE...: fills the folder with first inputs, taken from the files.
local target, folder = ...
local count = 0

local function add(seed)
  count = count + 1
  local file <close> = assert(io.open(("%s/seed%d"):format(folder, count), "wb"))
  file:write(seed)
end

local function is_c(text) return text:find "__global__" or text:find "kernel void" end

local from_file = {}

function from_file.c_source(text, path)
  if not path:find "%.lua$" then return add(text) end
  for string in text:gmatch "%[%[(.-)%]%]" do
    add(is_c(string) and string or "__global__ void k(int *out, float *in) {" .. string .. "}")
  end
  for string in text:gmatch '"([^"\n]*[;#][^"\n]*)"' do
    add(is_c(string) and string or "__global__ void k(int *a) {\n" .. string .. "\n}")
  end
end

function from_file.bytecode(text)
  for start in text:gmatch "()function[ %w_]*%([%w_]" do
    local rest = text:sub(start, start + 2000):gsub("^function[ %w_]*", "function")
    for finish in rest:gmatch "end()" do
      local source = rest:sub(1, finish - 1)
      if load("return " .. source) then
        if source:find "%[" and not source:find "[{:]" then add(source) end
        break
      end
    end
  end
end

if target == "npy" then
  for _, type in ipairs { "<f4", ">i2", "|b1", "<f2", "<u8" } do
    for _, shape in ipairs { "()", "(3,)", "(2, 0)", "(2, 3)" } do
      local header = ("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n")
        :format(type, count % 3 == 0 and "True" or "False", shape)
      local size = (({ ["()"] = 1, ["(3,)"] = 3, ["(2, 3)"] = 6 })[shape] or 0) * type:sub(3)
      local layout = count % 2 == 0 and "<BBs2" or "<BBs4"
      add("\x93NUMPY" .. layout:pack(count % 2 + 1, 0, header)
        .. ("\1"):rep(size))
    end
  end
else
  for _, path in ipairs { select(3, ...) } do
    local file <close> = assert(io.open(path))
    from_file[target](file:read "a", path)
  end
end
