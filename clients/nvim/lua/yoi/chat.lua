-- The transcript: a buffer of items, each followed by a blank line. Blocks interleave and are taken back,
-- so any item can change.
local render = require("yoi.render")

local M = {}

---@class yoi.Item
---@field id? string
---@field lines string[]

---@type yoi.Item[]
local items = {}
local buffer = -1

---@param first integer
---@param last integer
---@param lines string[]
local function write(first, last, lines)
  local count = vim.api.nvim_buf_line_count(buffer)
  local following = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == count
  end, vim.fn.win_findbuf(buffer))
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first, last, true, lines)
  vim.bo[buffer].modifiable = false
  for _, window in ipairs(following) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

---@param name string
---@return integer
function M.scratch(name)
  local old = vim.fn.bufnr(name)
  if old ~= -1 then
    vim.api.nvim_buf_delete(old, { force = true })
  end
  local new = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(new, name)
  vim.bo[new].filetype = "markdown"
  return new
end

---Returns the buffer, which is filled anew if the user has deleted it.
---@return integer
function M.buffer()
  if not vim.api.nvim_buf_is_loaded(buffer) then
    buffer = M.scratch("yoi://chat")
    vim.bo[buffer].undolevels = -1
    local lines = {}
    for _, item in ipairs(items) do
      table.insert(vim.list_extend(lines, item.lines), "")
    end
    write(0, 0, lines)
  end
  return buffer
end

---Returns an item's index and its first row. For an unknown id these lie past the end.
---@param id? string
---@return integer, integer
local function find(id)
  M.buffer()
  local row = 0
  for index, item in ipairs(items) do
    if id and item.id == id then
      return index, row
    end
    row = row + #item.lines + 1
  end
  return #items + 1, row
end

---Returns an item's first and last line.
---@param id string
---@return integer, integer
function M.span(id)
  local index, row = find(id)
  return row + 1, row + #items[index].lines
end

---Makes the transcript's windows follow its end again.
function M.follow()
  for _, window in ipairs(vim.fn.win_findbuf(M.buffer())) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

---Adds an item, or replaces the one with this id.
---@param text string
---@param id? string
function M.put(text, id)
  local index, row = find(id)
  local old, lines = items[index], vim.split(text, "\r?\n")
  items[index] = { id = id, lines = lines }
  write(row, row + (old and #old.lines + 1 or 0), vim.list_extend(vim.list_slice(lines), { "" }))
end

---@param delta string
---@param id string
function M.append(delta, id)
  local index, row = find(id)
  if not items[index] then
    M.put(delta, id)
    return
  end
  local lines = items[index].lines
  local changed = vim.split(table.remove(lines) .. delta, "\r?\n")
  write(row + #lines, row + #lines + 1, changed)
  vim.list_extend(lines, changed)
end

---@param id string
function M.remove(id)
  local index, row = find(id)
  if items[index] then
    write(row, row + #table.remove(items, index).lines + 1, {})
  end
end

---Moves an item to the end with new text, or removes it if there is none.
---@param text? string
---@param id string
function M.renew(text, id)
  M.remove(id)
  if text then
    M.put(text, id)
  end
end

---Shows words that are not the model's.
---@param text string
function M.note(text)
  M.put(render.note(text))
end

function M.clear()
  M.buffer()
  items = {}
  write(0, -1, {})
end

return M
