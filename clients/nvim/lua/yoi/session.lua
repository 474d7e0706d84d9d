-- The session that the panel shows, and what the user can do to it.
local buffers = require("yoi.buffers")
local chat = require("yoi.chat")
local config = require("yoi.config")
local outbox = require("yoi.outbox")
local render = require("yoi.render")
local server = require("yoi.server")
local status = require("yoi.status")
local window = require("yoi.window")

server.handlers = require("yoi.events")

local M = {}

---@type string?
local id
---What goes with the next message.
---@type yoi.Part[]
local attached = {}

---@param model? string
---@return boolean
local function create(model)
  local params = vim.tbl_extend("force", config.settings, { cwd = vim.fn.getcwd(), model = model })
  local created = server.request("session/create", params)
  if created then
    id = id or created.sessionId -- two messages in a row may both get here
    status.update(created)
  end
  return created ~= nil
end

---@param parts yoi.Part[]
local function set_attached(parts)
  attached = parts
  chat.remove("attached")
  if #parts > 0 then
    chat.put("Attached to your next message:\n" .. render.text(parts), "attached")
  end
end

---@param first integer
---@param last integer
function M.attach(first, last)
  local name = vim.api.nvim_buf_get_name(0)
  local text = table.concat(vim.api.nvim_buf_get_lines(0, first - 1, last, true), "\n")
  local part =
    { type = "file", path = name ~= "" and name or "untitled", text = text, startLine = first, endLine = last }
  set_attached(vim.list_extend(attached, { part }))
end

---Starts a turn, or joins the one that is running.
---@type fun(text: string)
M.send = server.async(function(text)
  if vim.trim(text) == "" then
    return
  end
  if not id and not create() then
    return window.restore_input(text)
  end
  local parts = attached
  local params = { sessionId = id, content = vim.list_extend({ { type = "text", text = text } }, parts) }
  set_attached({})
  local steer = status.now.busy and server.request("session/steer", params)
  if steer and steer.accepted then
    return chat.note("Your message joins this turn at its next call.")
  end
  outbox.add(params)
  server.request("session/send", params)
  if outbox.take(params) then
    set_attached(parts)
    window.restore_input(text)
  end
end)

M.cancel = server.async(function()
  if id then
    server.request("session/cancel", { sessionId = id })
  end
end)

local function leave()
  if id then
    M.cancel()
    server.request("session/close", { sessionId = id })
  end
  id, status.now = nil, {}
  chat.clear()
  set_attached(attached)
end

M.new = server.async(leave)

---@param wanted string
local function show(wanted)
  local page = server.request("session/get", { sessionId = wanted })
  if page then
    id = wanted
    chat.clear()
    if page.nextCursor then
      chat.note("Older messages are left out. `yoi-server sessions --export " .. id .. "` prints them all.")
    end
    vim.iter(page.messages):each(render.message)
    set_attached(attached)
    status.update(page)
  end
end

---@type fun(wanted: string)
M.open = server.async(function(wanted)
  leave()
  show(wanted)
end)

---@type fun(model: string)
M.set_model = server.async(function(model)
  if id then
    status.update(server.request("session/configure", { sessionId = id, model = model }) or {})
  else
    create(model)
  end
end)

M.undo = server.async(function()
  if not id then
    return chat.note("There is no turn to undo.")
  end
  M.cancel()
  local undone = server.request("session/rewind", { sessionId = id, files = true })
  if undone then
    buffers.refresh()
    show(id)
    chat.note("The last turn is undone.")
    for _, path in ipairs(undone.conflicts) do
      chat.note(path .. " has changed since, and is left as it is.")
    end
    if #(undone.left or {}) > 0 then
      chat.note("Commands changed these, and they stay: " .. table.concat(undone.left, ", "))
    end
  end
end)

return M
