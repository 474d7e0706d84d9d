-- What the last turn did to files, and taking that back.
local buffers = require("yoi.buffers")
local chat = require("yoi.chat")
local draft = require("yoi.draft")
local render = require("yoi.render")
local session = require("yoi.session")
local transcript = require("yoi.transcript")
local ui = require("yoi.ui")

local M = {}

---@class yoi.Restoration
---@field restored? string[]
---@field conflicts? string[]
---@field left? string[]
---@field uncovered? { path?: string, reason: string }[]

---Lists the files that are not restored, each once, with the reason.
---@param result yoi.Restoration
---@return string[]
local function gaps(result)
  local lines, listed = {}, {}
  ---@param path? string
  ---@param reason string
  local function add(path, reason)
    if not listed[path or reason] then
      listed[path or reason] = true
      table.insert(lines, (path and render.path(path) .. ": " or "") .. reason)
    end
  end
  for _, path in ipairs(result.conflicts or {}) do
    add(path, "it has changed since")
  end
  for _, gap in ipairs(result.uncovered or {}) do
    add(gap.path, gap.reason)
  end
  for _, path in ipairs(result.left or {}) do
    add(path, "a command changed it")
  end
  return lines
end

---@param heading string
---@param lines string[]
---@return string
local function list(heading, lines)
  return #lines > 0 and "\n" .. heading .. "\n- " .. table.concat(lines, "\n- ") or ""
end

---@param result yoi.Restoration
---@param done string
---@param not_done string
---@return string
local function report(result, done, not_done)
  local text = list(done, vim.tbl_map(render.path, result.restored)) .. list(not_done, gaps(result))
  return text ~= "" and text or " No file is affected."
end

---@param headline string
---@param result yoi.Restoration
local function conclude(headline, result)
  buffers.refresh()
  session.show(session.id)
  chat.note(headline .. report(result, "Restored:", "Not restored:"))
end

function M.undo()
  local last = transcript.last()
  if not last then
    return chat.note("There is no turn to undo.")
  end
  local plan = session.interrupt() and session.request("session/rewind", { commands = true, dryRun = true })
  if not plan then
    return
  end
  chat.renew(render.note("Undo the last turn?" .. report(plan, "Will restore:", "Will not restore:")), "undo")
  chat.follow()
  local agreed = ui.confirm(
    ("Undo the last turn? Files restored: %d, not restored: %d."):format(#plan.restored, #gaps(plan)),
    "Undo"
  )
  chat.remove("undo")
  if agreed and transcript.last() ~= last then
    return chat.note("The session has changed since that list was made, so nothing was undone.")
  end
  local undone = agreed and session.request("session/rewind", { commands = true, turnId = plan.turnId })
  if undone then
    conclude("The last turn is undone, and `:Yoi redo` brings it back.", undone)
    draft.restore(undone.content)
  end
end

function M.redo()
  local redone = session.request("session/redo")
  if redone then
    conclude("The turn is back.", redone)
  end
end

function M.changes()
  local changes = session.request("session/changes")
  if changes then
    local text = render.diffs(changes) .. list("Not recorded:", gaps(changes))
    chat.note(text ~= "" and "The last turn changed:" .. text or "The last turn changed no file.")
  end
end

return M
