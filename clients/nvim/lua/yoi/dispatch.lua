-- Tells a subcommand, one of the user's commands and a message apart. A message costs money, so in doubt it asks.
local approvals = require("yoi.approvals")
local session = require("yoi.session")
local status = require("yoi.status")
local subcommands = require("yoi.subcommands")
local ui = require("yoi.ui")
local window = require("yoi.window")

local M = {}

---More words than these are a sentence, whatever they start with.
local SHORT_WORDS = 3

---Says whether a word is the start of a name, or is the name with one letter added, left out, changed or moved by one.
---@param word string
---@param name string
---@return boolean
local function resembles(word, name)
  local same = 0
  while same < #word and word:byte(same + 1) == name:byte(same + 1) do
    same = same + 1
  end
  local typed, meant = word:sub(same + 1), name:sub(same + 1)
  return (typed == "" and same >= 3)
    or typed:sub(2) == meant
    or typed == meant:sub(2)
    or typed:sub(2) == meant:sub(2)
    or typed:sub(1, 2):reverse() .. typed:sub(3) == meant
end

---@param name string
---@param arguments string[]
---@return boolean
local function takes(name, arguments)
  return subcommands[name] ~= nil and #arguments <= (subcommands[name].arguments or 0)
end

---@param text string
function M.message(text)
  if vim.trim(text) ~= "" then
    session.send({ type = "text", text = text })
  end
end

---Has the user choose between sending the text and the subcommands that its first word resembles.
---@param text string
---@param names string[]
---@param arguments string[]
local function clarify(text, names, arguments)
  local choices = vim.tbl_map(function(name)
    return { name, unpack(takes(name, arguments) and arguments or {}) }
  end, names)
  table.insert(choices, {})
  local chosen = ui.select(("%q is not a command."):format(text:match("[^\n]*")), choices, function(words)
    return words[1] and "Run :Yoi " .. table.concat(words, " ") or "Send it to the model"
  end)
  if not chosen then
    window.restore_input(text)
  elseif chosen[1] then
    subcommands[chosen[1]].run(unpack(chosen, 2))
  else
    M.message(text)
  end
end

---Returns the subcommands that may have been meant, with a slip in either the name or the arguments.
---@param word string
---@param arguments string[]
---@return string[]
local function lookalikes(word, arguments)
  local names = vim.tbl_filter(function(name)
    return word == name or resembles(word, name) and takes(name, arguments)
  end, vim.tbl_keys(subcommands))
  table.sort(names)
  return names
end

---@param name string
---@return boolean
local function is_users_command(name)
  if status.now.busy then
    return true -- The list would wait for the turn's end, and the server refuses a name that it does not know.
  end
  local listed = session.request("commands/list")
  return vim.iter(listed and listed.commands or {}):any(function(command)
    return command.name:lower() == name:lower()
  end)
end

---Takes what was typed in the input window, where only a slash starts a command.
---@param text string
function M.input(text)
  local first, rest = text:match("^%s*(%S*)%s*(.-)%s*$")
  local name, arguments = first:match("^/([^/]+)$"), vim.split(rest, "%s+", { trimempty = true })
  if not name then
    M.message(text)
  elseif takes(name:lower(), arguments) then
    subcommands[name:lower()].run(unpack(arguments))
  elseif not session.ensure() then
    window.restore_input(text)
  elseif is_users_command(name) then
    session.send({ type = "command", name = name, arguments = rest })
  else
    clarify(text, lookalikes(name:lower(), arguments), arguments)
  end
end

---Takes what follows :Yoi.
---@param text string
function M.command_line(text)
  local arguments = vim.split(text, "%s+", { trimempty = true })
  local name = table.remove(arguments, 1):lower()
  local similar = #arguments < SHORT_WORDS and not vim.startswith(name, "/") and lookalikes(name, arguments) or {}
  if takes(name, arguments) then
    subcommands[name].run(unpack(arguments))
  elseif name == "deny" and approvals.waiting() then
    approvals.deny(table.concat(arguments, " "))
  elseif #similar > 0 then
    clarify(text, similar, arguments)
  else
    M.input(text)
  end
end

return M
