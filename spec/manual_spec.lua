-- README.md and docs/: their examples run and print what they say, and their links lead somewhere.
local gpu = require "gpu"
local support = require "spec.support"

local pages = {}
for path in support.run "ls README.md docs/*.md":gmatch "[^\n]+" do pages[#pages + 1] = path end

--- A block is run if it loads the module, or marks its output with `-->`. Others are fragments.
local function program_in(page)
  local chunks, lines = { 'gpu = require "gpu"' }, {}
  for block in support.read_file(page):gmatch "```lua\n(.-)```" do
    if block:find 'require "gpu"' or block:find "%-%-> " then
      chunks[#chunks + 1] = ("assert(load(%q))()"):format(block)
      for line in block:gmatch "%-%-> ([^\n]*)" do lines[#lines + 1] = line end
    end
  end
  return chunks[2] and table.concat(chunks, "\n"), lines
end

local function check_examples(page, device)
  local source, lines = program_in(page)
  if not source then return end
  it(page .. " print what they say", function()
    local folder <close> = support.temporary_folder()
    local output, status = support.run_lua(source, { LUA_GPU_DEVICE = device },
      ("cd %s &&"):format(support.quote(folder.path)))
    assert(status == 0, output)
    local position = 1
    for _, line in ipairs(lines) do
      position = select(2, ("\n" .. output):find("\n" .. line .. "\n", position, true))
      assert(position, ("expected %q in:\n%s"):format(line, output))
    end
  end)
end

describe("The examples in", function()
  local is_for_all = { ["README.md"] = true, ["docs/tutorial.md"] = true }
  for _, page in ipairs(pages) do
    if is_for_all[page] then
      support.each_backend(function(device) check_examples(page, device.backend) end)
    else
      check_examples(page, "cpu")
    end
  end
end)

local function has_anchor(page, anchor)
  for heading in ("\n" .. support.read_file(page)):gmatch "\n#+ ([^\n]+)" do
    if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then return true end
  end
  return false
end

describe("The manual", function()
  it("has no broken link", function()
    local broken = {}
    for _, page in ipairs(pages) do
      local prose = support.read_file(page):gsub("```.-```", ""):gsub("`[^`\n]*`", "")
      for path, anchor in prose:gmatch "%]%(([%w_./-]*)#?([^):]*)%)" do
        local target = path == "" and page or page:match "^(.-)[^/]*$" .. path
        local file <close> = io.open(target)
        if not file or (anchor ~= "" and not has_anchor(target, anchor)) then
          broken[#broken + 1] = ("%s: %s#%s"):format(page, path, anchor)
        end
      end
    end
    assert.same({}, broken)
  end)

  it("names every field of the module", function()
    local text, missing = support.run "cat docs/*.md", {}
    for name in pairs(gpu) do
      missing[#missing + 1] = not text:find("[`. :]" .. name .. "[`( ]") and name or nil
    end
    assert.same({}, missing)
  end)
end)
