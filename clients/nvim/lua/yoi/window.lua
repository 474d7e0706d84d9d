-- The side panel: the transcript above, and the next message below.
local chat = require("yoi.chat")

local M = {}

local input = -1

---@return integer
function M.input()
  if not vim.api.nvim_buf_is_loaded(input) then
    input = chat.scratch("yoi://input")
  end
  return input
end

---@param buffer integer
---@param place vim.api.keyset.win_config
---@param bar string
---@return integer
local function show(buffer, place, bar)
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(buffer, false, place)
    local options = { wrap = true, linebreak = true, number = false, relativenumber = false, winbar = bar }
    for name, value in pairs(options) do
      vim.wo[window][0][name] = value
    end
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
  return window
end

---@param focus boolean
function M.open(focus)
  local width = math.floor(vim.o.columns * 0.4)
  local above = show(chat.buffer(), { split = "right", win = -1, width = width }, "%{v:lua.require'yoi'.status()}")
  local below = show(M.input(), { split = "below", win = above, height = 5 }, "Enter or Ctrl-S sends; Ctrl-C cancels")
  if focus then
    vim.api.nvim_set_current_win(below)
  end
end

---@return string
function M.take_input()
  local lines = vim.api.nvim_buf_get_lines(M.input(), 0, -1, true)
  vim.api.nvim_buf_set_lines(input, 0, -1, true, {})
  return table.concat(lines, "\n")
end

---Gives back a message that was not sent.
---@param text string
function M.restore_input(text)
  vim.api.nvim_buf_set_lines(M.input(), 0, -1, true, vim.split(vim.trim(text .. "\n" .. M.take_input()), "\n"))
end

return M
