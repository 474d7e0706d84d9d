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
  local below = show(M.input(), { split = "below", win = above, height = 5 }, "Ctrl-S sends; :Yoi cancel stops")
  if focus then
    vim.api.nvim_set_current_win(below)
  end
end

---Opens the panel at these lines of the transcript, or at their start if they do not fit.
---@param first integer
---@param last integer
function M.reveal(first, last)
  M.open(false)
  vim.api.nvim_win_call(vim.fn.bufwinid(chat.buffer()), function()
    vim.cmd(("normal! %dGzb"):format(last))
    vim.fn.winrestview({ lnum = first, col = 0, topline = math.min(first, vim.fn.line("w0")), skipcol = 0 })
  end)
end

---Says whether any of these lines of the transcript is on the screen.
---@param first integer
---@param last integer
---@return boolean
function M.shows(first, last)
  local window = vim.fn.bufwinid(chat.buffer())
  return window ~= -1 and first <= vim.fn.line("w$", window) and last >= vim.fn.line("w0", window)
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
