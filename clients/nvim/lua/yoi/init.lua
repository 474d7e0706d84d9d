local chat = require("yoi.chat")
local config = require("yoi.config")
local dispatch = require("yoi.dispatch")
local draft = require("yoi.draft")
local server = require("yoi.server")
local subcommands = require("yoi.subcommands")
local window = require("yoi.window")

server.listener = require("yoi.events")

local M = {}

---@param options? yoi.Options
function M.setup(options)
  for name, value in pairs(options or {}) do
    config[name] = value
  end
end

M.status = require("yoi.status").line

local KEYS = { ga = "allow", gA = "always", go = "options", gd = "deny", ["<C-c>"] = "cancel" }

local submit = server.async(function()
  dispatch.input(window.take_input())
end)

local function map_keys()
  for _, buffer in ipairs({ chat.buffer(), window.input() }) do
    for key, name in pairs(KEYS) do
      vim.keymap.set("n", key, server.async(subcommands[name].run), { buffer = buffer, desc = "Yoi: " .. name })
    end
  end
  vim.keymap.set("n", "<CR>", submit, { buffer = window.input(), desc = "Yoi: send" })
  vim.keymap.set({ "n", "i" }, "<C-s>", submit, { buffer = window.input(), desc = "Yoi: send" })
end

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  if command.range > 0 then
    draft.attach(command.line1, command.line2)
  end
  local words = vim.trim(command.args)
  window.open(words == "")
  map_keys()
  if words ~= "" then
    server.async(command.bang and dispatch.message or dispatch.command_line)(words)
  end
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local before = line:sub(1, #line - #lead):match("Yoi!?%s+(.-)%s*$")
  local words = before == "" and vim.tbl_keys(subcommands) or vim.tbl_get(subcommands, before or "", "choices") or {}
  local matches = vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
  table.sort(matches)
  return matches
end

return M
