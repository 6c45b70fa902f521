-- Prints tables that can be pasted into the docs.
local markdown = {}

---@param cells string[]
function markdown.row(cells)
  print(("| %s |"):format(table.concat(cells, " | ")))
  io.stdout:flush()
end

---@param cells string[]
function markdown.heading(cells)
  print()
  markdown.row(cells)
  print(("|---"):rep(#cells) .. "|")
end

return markdown
