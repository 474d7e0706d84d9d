-- The session that the panel shows, and its turns. Every function here must run in a coroutine.
local chat = require("yoi.chat")
local config = require("yoi.config")
local draft = require("yoi.draft")
local outbox = require("yoi.outbox")
local render = require("yoi.render")
local server = require("yoi.server")
local status = require("yoi.status")
local transcript = require("yoi.transcript")
local ui = require("yoi.ui")

local M = {}

---@type string?
M.id = nil

---New sessions keep the model that the user chose, so that a dearer default never takes over unseen.
---@param model string
local function keep_model(model)
  config.settings = vim.tbl_extend("force", config.settings, { model = model })
end

---Brings the caps in the status line up to date, and the quota if no call has reported one yet.
function M.refresh_allowance()
  local usage = server.try("usage/get", vim.empty_dict())
  if usage and status.now.model then
    local quota = vim.iter(usage.quotas):find(function(known)
      return vim.startswith(status.now.model, known.provider .. "/")
    end)
    status.update({ budgets = usage.budgets, quota = status.now.quota or quota })
  end
end

---Creates a session unless there is one, and says whether there now is.
---@param settings? table
---@return boolean
function M.ensure(settings)
  if M.id then
    return true
  end
  local params = vim.tbl_extend("force", config.settings, { cwd = vim.fn.getcwd() }, settings or {})
  local created, failure = server.try("session/create", params)
  if created then
    if settings and settings.model then
      keep_model(created.model)
    end
    M.id = M.id or created.sessionId -- two messages in a row may both get here
    status.update(M.request("session/get", { limit = 1 }) or created)
  elseif failure then
    local lacks_model = vim.tbl_get(failure, "data", "kind") == "model_not_found"
    chat.note(failure.message .. (lacks_model and "\n`:Yoi login` signs in, and `:Yoi model` chooses a model." or ""))
  end
  return created ~= nil
end

---Asks the server about the session. Without one it says so, and gives nil.
---@param method string
---@param params? table
---@return table?
function M.request(method, params)
  if not M.id then
    return chat.note("There is no session yet. Send a message, or open one with `:Yoi sessions`.")
  end
  return server.request(method, vim.tbl_extend("error", { sessionId = M.id }, params or {}))
end

---Says whether the turn began. If it did, the transcript shows any failure.
---@param method string
---@param params table
---@return boolean
local function run_turn(method, params)
  outbox.add(params)
  local result, failure = server.try(method, params)
  local began = not outbox.take(params)
  if failure and not began then
    chat.note(failure.message)
  elseif result or failure then -- otherwise the server has ended, and asking would start it again
    server.async(M.refresh_allowance)()
  end
  return began
end

---Starts a turn, or joins the one that is running. A message that gets no turn goes back to the input.
---@param said yoi.Part
function M.send(said)
  local content = draft.take(said)
  if not M.ensure() then
    draft.restore(content)
    return
  end
  local params = { sessionId = M.id, content = content }
  if status.now.busy then
    local steer = server.request("session/steer", params)
    if not steer then
      draft.restore(content)
      return
    elseif steer.accepted then
      table.insert(outbox.steers, content)
      chat.append(render.note("This joins the turn at its next call: " .. render.text(content) .. "\n"), "steers")
      return
    end
  end
  if not run_turn("session/send", params) then
    draft.restore(content)
  end
end

function M.retry()
  local last = transcript.last()
  if status.now.busy or not last or last.stopReason == "stop" then
    chat.note("There is no failed or stopped turn to go on from.")
  else
    run_turn("session/retry", { sessionId = M.id })
  end
end

function M.cancel()
  server.cancel("auth/login")
  if M.id then
    M.request("session/cancel")
  end
end

---Stops the running turn if the user agrees, and says whether none is left running.
---@return boolean
function M.interrupt()
  if status.now.busy then
    if not ui.confirm("A turn is running.", "Stop it") then
      return false
    end
    M.request("session/cancel")
  end
  return true
end

function M.compact()
  if M.id then
    chat.renew(render.note("Summarising the session… `:Yoi cancel` stops that."), "compacting")
  end
  local result = M.request("session/compact")
  chat.remove("compacting")
  if result then
    chat.note(
      result.compacted and ("The context now has %d tokens."):format(result.context.usedTokens)
        or "Nothing was summarised."
    )
    M.refresh_allowance()
  end
end

---Changes settings, and says whether that worked.
---@param settings table
---@return boolean
function M.configure(settings)
  if not M.id then
    return M.ensure(settings)
  end
  -- A model can change only between turns. The other settings should hold for the running one.
  local applied = M.request("session/configure", vim.tbl_extend("error", settings, { now = not settings.model }))
  if applied and settings.model then
    keep_model(applied.model)
  end
  status.update({ model = applied and settings.model and applied.model }) -- it may have been showing a fallback
  return applied ~= nil
end

---Leaves the session, and says whether it did.
---@return boolean
function M.leave()
  if not M.interrupt() then
    return false
  end
  if M.id then
    M.request("session/cancel") -- sends may be queued, or a compaction running
    M.request("session/close")
  end
  M.id, status.now = nil, {}
  transcript.show()
  draft.show()
  return true
end

---Shows a session as it is stored.
---@param id string
function M.show(id)
  local page = server.request("session/get", { sessionId = id })
  if page then
    M.id = id
    transcript.show(page)
    if page.running then
      chat.note("Another program is running this turn. Open the session again to see more of it.")
    end
    draft.show()
    status.update(page)
    M.refresh_allowance()
  end
end

return M
