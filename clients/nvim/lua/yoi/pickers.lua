-- The choices that the user makes from a list.
local chat = require("yoi.chat")
local render = require("yoi.render")
local server = require("yoi.server")
local session = require("yoi.session")
local ui = require("yoi.ui")
local window = require("yoi.window")

local M = {}

---@param settings table
---@param name string
local function choose(settings, name)
  if session.configure(settings) then
    chat.note(("This session now uses %s. `:Yoi save` keeps its model and mode for new ones."):format(name))
    session.refresh_allowance()
  end
end

---@param model { id: string, billing: string, price?: { input: number, output: number } }
---@return string
local function describe(model)
  local price = model.price and (", $%g in, $%g out per million tokens"):format(model.price.input, model.price.output)
  return ("%s (%s%s)"):format(model.id, model.billing, price or "")
end

---@return string?
local function pick_model()
  local listed = server.request("models/list", {})
  if not listed then
    return
  end
  local models = vim.tbl_filter(function(model)
    return model.available
  end, listed.models)
  if #models == 0 then
    return chat.note("No provider is ready. `:Yoi login` signs in to one.")
  end
  return (ui.select("Model", models, describe) or {}).id
end

---@param id? string
function M.model(id)
  id = id or pick_model()
  if id then
    choose({ model = id }, id)
  end
end

M.MODES = { "read_only", "ask", "workspace", "full" }

local MEANINGS = {
  read_only = "reads the project and changes nothing",
  ask = "asks before each edit and command",
  workspace = "edits the project and runs sandboxed commands without asking",
  full = "never asks",
}

---@param mode? string
function M.mode(mode)
  mode = mode or ui.select("Permission mode", M.MODES, function(name)
    return name .. ": " .. MEANINGS[name]
  end)
  if mode then
    choose({ permissionMode = mode }, "the mode " .. mode)
  end
end

---Makes the session's model and mode the defaults.
function M.save()
  local state = session.request("session/get", { limit = 1 })
  local saved = state
    and server.request("config/set", { values = { model = state.model, permission_mode = state.permissionMode } })
  if state and saved then
    local text = ("The defaults are now %s and the mode %s."):format(state.model, state.permissionMode)
    chat.note(table.concat({ text, saved.notice }, " "))
  end
end

---@param stored { sessionId: string, title: string, updatedAt: string }
---@return string
local function entitle(stored)
  return stored.updatedAt:sub(1, 10) .. "  " .. (stored.title ~= "" and stored.title or "(empty)")
end

function M.session()
  local listed = server.request("session/list", { cwd = vim.fn.getcwd(), limit = 200 })
  if not listed then
    return
  end
  if #listed.sessions == 0 then
    return chat.note("This folder has no sessions yet.")
  end
  local stored = ui.select("Session", listed.sessions, entitle)
  if stored and session.leave() then
    session.show(stored.sessionId)
  end
end

function M.job()
  local listed = session.request("jobs/list")
  if not listed then
    return
  end
  local running = vim.tbl_filter(function(job)
    return job.status == "running"
  end, listed.jobs)
  if #running == 0 then
    return chat.note("No background job is running.")
  end
  local job = ui.select("Stop a job", running, render.job)
  if job then
    session.request("jobs/stop", { jobId = job.jobId })
  end
end

---Puts a command into the input, where the user can add its arguments.
function M.command()
  local listed = session.ensure() and session.request("commands/list")
  if not listed then
    return
  end
  if #listed.commands == 0 then
    return chat.note("There are no commands. Each Markdown file in `.agents/commands` is one.")
  end
  local chosen = ui.select("Command", listed.commands, function(command)
    return ("/%s  %s"):format(table.concat({ command.name, command.hint }, " "), command.description)
  end)
  if chosen then
    window.restore_input("/" .. chosen.name)
    window.open(true)
  end
end

return M
