-- What the server's notifications and requests do, beside changing the transcript.
local account = require("yoi.account")
local approvals = require("yoi.approvals")
local buffers = require("yoi.buffers")
local chat = require("yoi.chat")
local draft = require("yoi.draft")
local outbox = require("yoi.outbox")
local render = require("yoi.render")
local status = require("yoi.status")
local transcript = require("yoi.transcript")

---@type table<string, fun(params: table): any>
local requests = {
  ["fs/read"] = buffers.read,
  ["fs/write"] = buffers.write,
  ["tool/approve"] = approvals.ask,
  ["user/ask"] = approvals.ask,
  ["tool/call"] = function()
    return { content = "This tool belongs to the program that began the session.", isError = true }
  end,
}

local function forget_steers()
  outbox.steers = {}
  chat.remove("steers")
end

---@type table<string, fun(params: table)>
local notifications = {
  ["auth/open"] = account.open_page,
  ["call/start"] = status.update,
  ["call/end"] = status.update,
  ["session/compacted"] = status.update,
  ["session/updated"] = status.update,
  ["turn/steered"] = forget_steers,

  ["turn/start"] = function()
    outbox.turn_began()
    status.update({ busy = true })
  end,
  ["turn/end"] = function(turn)
    approvals.withdraw()
    status.update({ busy = false })
    forget_steers()
    vim.iter(turn.unsent):rev():each(draft.restore)
  end,
  ["tool/end"] = function(result)
    approvals.withdraw(result.toolCallId)
    status.update(result.spending or {})
    buffers.refresh()
  end,
  ["job/updated"] = function(job)
    local jobs = status.now.jobs or {}
    jobs[job.jobId] = job.status == "running" or nil
    status.update({ jobs = jobs })
    chat.renew(render.note("Background job " .. render.job(job)), "job/" .. job.jobId)
  end,
  exit = function(exit)
    approvals.withdraw()
    transcript.abandon()
    vim.iter(outbox.steers):rev():each(draft.restore)
    forget_steers()
    status.update({ busy = false, jobs = {} })
    local cause = exit.signal ~= 0 and "signal " .. exit.signal or "status " .. exit.code
    chat.note(
      ("The server ended with %s. The session is saved, and your next message carries it on. Its log is in %s."):format(
        cause,
        vim.lsp.log.get_filename()
      )
    )
  end,
}

---@param method string
---@param params table
---@return any
return function(method, params)
  if requests[method] then
    return requests[method](params)
  end
  transcript.follow(method, params)
  if notifications[method] then
    notifications[method](params)
  end
end
