-- What the server's notifications and requests do, by method.
local approvals = require("yoi.approvals")
local buffers = require("yoi.buffers")
local chat = require("yoi.chat")
local outbox = require("yoi.outbox")
local render = require("yoi.render")
local status = require("yoi.status")
local window = require("yoi.window")

---@type table<string, fun(params: table): any>
return {
  ["fs/read"] = buffers.read,
  ["fs/write"] = buffers.write,
  ["tool/approve"] = approvals.ask,
  ["block/start"] = render.block,
  ["block/delta"] = render.delta,
  ["tool/start"] = render.tool_start,
  ["call/start"] = status.update,
  ["call/end"] = status.update,
  ["session/compacted"] = status.update,

  ["tool/call"] = function()
    return { content = "This tool belongs to the program that began the session.", isError = true }
  end,
  ["turn/start"] = function(turn)
    outbox.turn_began()
    status.update({ busy = true })
    render.user(turn.content)
  end,
  ["turn/steered"] = function(steer)
    render.user(steer.content)
  end,
  ["turn/end"] = function(turn)
    status.update({ busy = false })
    if turn.stopReason ~= "stop" and not turn.error then
      chat.note("Stopped: " .. turn.stopReason:gsub("_", " ") .. ".")
    end
    for _, content in ipairs(turn.unsent) do
      window.restore_input(render.text(content))
    end
  end,
  ["call/retry"] = function(retry)
    vim.iter(retry.discardedBlockIds):each(chat.remove)
    chat.note(("%s. Trying %s."):format(retry.message:gsub("%.$", ""), retry.model))
  end,
  ["tool/output"] = function(output)
    chat.append(output.delta, output.toolCallId)
  end,
  ["tool/end"] = function(result)
    approvals.withdraw(result.toolCallId)
    render.tool_end(result)
    buffers.refresh()
  end,
  ["session/warning"] = function(warning)
    chat.note(warning.message)
  end,
  exit = function(exit)
    approvals.withdraw()
    status.update({ busy = false })
    local cause = exit.signal ~= 0 and "signal " .. exit.signal or "status " .. exit.code
    chat.note(
      ("The server ended with %s. The session is saved, and your next message carries it on. Its log is in %s."):format(
        cause,
        vim.lsp.log.get_filename()
      )
    )
  end,
}
