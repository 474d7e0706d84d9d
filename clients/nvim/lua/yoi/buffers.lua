-- Unsaved buffers. The server reads and writes any other file itself, and so keeps its encoding.
local M = {}

---@param path string
---@return integer?
local function unsaved(path)
  for _, buffer in ipairs(vim.fn.getbufinfo({ bufloaded = 1, bufmodified = 1 })) do
    if vim.fs.normalize(buffer.name) == vim.fs.normalize(path) then
      return buffer.bufnr
    end
  end
end

---@param params { path: string }
---@return { text: string|vim.NIL }
function M.read(params)
  local buffer = unsaved(params.path)
  if not buffer then
    return { text = vim.NIL }
  end
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  return { text = table.concat(lines, "\n") .. (vim.bo[buffer].endofline and "\n" or "") }
end

---Touches only the lines that differ, so that marks, folds and cursors stay.
---@param buffer integer
---@param lines string[]
local function patch(buffer, lines)
  local old = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n") .. "\n"
  local diff = vim.text.diff or vim.diff ---@diagnostic disable-line: deprecated
  local hunks = diff(old, table.concat(lines, "\n") .. "\n", { result_type = "indices" }) --[[@as integer[][] ]]
  for index = #hunks, 1, -1 do
    local at, removed, from, added = unpack(hunks[index])
    local row = removed == 0 and at or at - 1 -- an insertion names the line before it
    vim.api.nvim_buf_set_lines(buffer, row, row + removed, true, vim.list_slice(lines, from, from + added - 1))
  end
end

---@param params { path: string, text: string }
---@return { written: boolean }
function M.write(params)
  local buffer = unsaved(params.path)
  if buffer then
    local text, ends = params.text:gsub("\r?\n$", "")
    patch(buffer, vim.split(text, "\r?\n"))
    vim.bo[buffer].endofline = ends > 0
  end
  return { written = buffer ~= nil }
end

---Shows what a tool or an undo has changed on the disk.
function M.refresh()
  for _, buffer in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
    if buffer.changed == 0 then
      vim.cmd("silent! checktime " .. buffer.bufnr)
    end
  end
end

return M
