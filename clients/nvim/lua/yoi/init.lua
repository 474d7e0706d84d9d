local approvals = require("yoi.approvals")
local chat = require("yoi.chat")
local config = require("yoi.config")
local pickers = require("yoi.pickers")
local session = require("yoi.session")
local window = require("yoi.window")

local M = {}

---@param options? yoi.Options
function M.setup(options)
  for name, value in pairs(options or {}) do
    config[name] = value
  end
end

M.status = require("yoi.status").line

---@type table<string, fun()>
local actions = {
  allow = approvals.allow,
  always = approvals.always,
  cancel = session.cancel,
  deny = approvals.deny,
  model = pickers.model,
  new = session.new,
  sessions = pickers.session,
  undo = session.undo,
}

local function submit()
  session.send(window.take_input())
end

local function map_keys()
  for _, buffer in ipairs({ chat.buffer(), window.input() }) do
    for key, action in pairs({ ga = "allow", gA = "always", gd = "deny", ["<C-c>"] = "cancel" }) do
      vim.keymap.set("n", key, actions[action], { buffer = buffer, desc = "Yoi: " .. action })
    end
  end
  vim.keymap.set("n", "<CR>", submit, { buffer = window.input(), desc = "Yoi: send" })
  vim.keymap.set({ "n", "i" }, "<C-s>", submit, { buffer = window.input(), desc = "Yoi: send" })
end

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  if command.range > 0 then
    session.attach(command.line1, command.line2)
  end
  local words = vim.trim(command.args)
  window.open(words == "")
  map_keys()
  local action = actions[words:lower()]
  if action then
    action()
  elseif words ~= "" then
    session.send(words)
  end
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, lead) and not line:find("Yoi%s+%S+%s")
  end, vim.tbl_keys(actions))
  table.sort(names)
  return names
end

return M
