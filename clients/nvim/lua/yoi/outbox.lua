-- The messages that were sent and are not yet stored. Turns begin in the order of their messages.
local M = {}

---@type table[]
local messages = {}

---@param message table
function M.add(message)
  table.insert(messages, message)
end

function M.turn_began()
  table.remove(messages, 1)
end

---Takes a message out, and says whether it was still there.
---@param message table
---@return boolean
function M.take(message)
  local count = #messages
  messages = vim.tbl_filter(function(other)
    return other ~= message
  end, messages)
  return #messages < count
end

---The messages that wait to join the running turn.
---@type yoi.Part[][]
M.steers = {}

return M
