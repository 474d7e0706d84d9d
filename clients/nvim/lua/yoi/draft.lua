-- What goes with the next message, and the way back for a message that was not sent or was undone.
local chat = require("yoi.chat")
local config = require("yoi.config")
local render = require("yoi.render")
local window = require("yoi.window")

local M = {}

---@type yoi.Part[]
local attached = {}

function M.show()
  chat.renew(#attached > 0 and "Attached to your next message:\n" .. render.text(attached) or nil, "attached")
end

---@param first integer
---@param last integer
function M.attach(first, last)
  local name = vim.api.nvim_buf_get_name(0)
  local text = table.concat(vim.api.nvim_buf_get_lines(0, first - 1, last, true), "\n")
  table.insert(
    attached,
    { type = "file", path = name ~= "" and name or "untitled", text = text, startLine = first, endLine = last }
  )
  M.show()
end

function M.detach()
  attached = {}
  M.show()
end

---Names the file in this window, or from the panel the one that the user came from.
---@return yoi.Part?
local function current_file()
  local windows = { vim.fn.win_getid(), vim.fn.win_getid(vim.fn.winnr("#")), unpack(vim.api.nvim_tabpage_list_wins(0)) }
  local buffer = vim.iter(windows):map(vim.api.nvim_win_get_buf):find(function(candidate)
    return vim.bo[candidate].buftype == ""
  end)
  local name = buffer and vim.api.nvim_buf_get_name(buffer) or ""
  if name ~= "" then
    return { type = "text", text = ("[The file that is open in the user's editor: %s]"):format(name), synthetic = true }
  end
end

---Returns a whole message that starts with this part, and begins a new draft.
---@param said yoi.Part
---@return yoi.Part[]
function M.take(said)
  local content = vim.list_extend({ said }, attached)
  content[#content + 1] = config.send_file_name and current_file() or nil
  M.detach()
  return content
end

---Puts a message's text back into the input, and its attachments into the draft.
---@param content yoi.Part[]
function M.restore(content)
  local texts = {}
  for _, part in ipairs(content) do
    if part.type == "command" then
      table.insert(texts, ("/%s %s"):format(part.name, part.arguments))
    elseif part.type ~= "text" then
      table.insert(attached, part)
    elseif not part.synthetic then
      table.insert(texts, part.text)
    end
  end
  window.restore_input(table.concat(texts, "\n"))
  M.show()
end

return M
