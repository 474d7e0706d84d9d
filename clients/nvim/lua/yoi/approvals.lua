-- Approvals and questions are shown in the transcript, one at a time. They take no focus, so stray typing cannot
-- answer one.
local chat = require("yoi.chat")
local render = require("yoi.render")
local status = require("yoi.status")
local ui = require("yoi.ui")
local window = require("yoi.window")

local M = {}

---The params of tool/approve or user/ask.
---@class yoi.Request
---@field toolCallId? string
---@field title string
---@field reason? string
---@field diff? yoi.Diff
---@field diffs? yoi.Diff[]
---@field options? { id: string, label: string }[]
---@field questions? { text: string, options: string[] }[]
---@field answers string[] Those that the user has given so far.
---@field asker thread

---@type yoi.Request[]
local requests = {}

local function show()
  local first = requests[1]
  status.update({ asking = first ~= nil and (first.questions and "your answer" or "approval") })
  chat.renew(first and (first.questions and render.questions or render.approval)(first), "request")
  if first then
    window.reveal(chat.span("request"))
  else
    chat.follow()
  end
end

---Does nothing if the request was withdrawn while a picker was open.
---@param request yoi.Request
---@param result table
local function answer(request, result)
  for index, waiting in ipairs(requests) do
    if waiting == request then
      table.remove(requests, index)
      show()
      coroutine.resume(request.asker, result)
      return
    end
  end
end

---@param request yoi.Request
---@param reason? string
local function refuse(request, reason)
  answer(request, request.questions and vim.empty_dict() or { decision = "deny", message = reason })
end

---@param request yoi.Request
---@return table
function M.ask(request)
  request.asker, request.answers = coroutine.running(), {}
  table.insert(requests, request)
  if #requests == 1 then
    show()
  end
  return coroutine.yield()
end

---@return boolean
function M.waiting()
  return #requests > 0
end

---Drops the requests about a tool call that has ended, or with no id every request.
---@param id? string
function M.withdraw(id)
  for _, request in ipairs(vim.list_slice(requests)) do
    if not id or request.toolCallId == id then
      refuse(request)
    end
  end
end

local ANOTHER = "Another answer…"

---A dismissed picker leaves the request waiting, with the answers so far.
---@param request yoi.Request
local function interview(request)
  for index = #request.answers + 1, #request.questions do
    local question = request.questions[index]
    ---@type string?
    local given = ANOTHER
    if #question.options > 0 then
      given = ui.select(question.text, vim.list_extend(vim.list_slice(question.options), { ANOTHER }))
    end
    if given == ANOTHER then
      given = ui.input(question.text .. " ")
    end
    if not given then
      return
    end
    request.answers[index] = given
  end
  answer(request, { answers = request.answers })
end

---A request that is off the screen is brought back, and not allowed unseen.
---@param decide fun(request: yoi.Request): table?
local function grant(decide)
  local request = requests[1]
  if not request then
    return
  elseif not window.shows(chat.span("request")) then
    show()
  elseif request.questions then
    interview(request)
  else
    local result = decide(request)
    if result then
      answer(request, result)
    end
  end
end

function M.allow()
  grant(function()
    return { decision = "allow" }
  end)
end

function M.always()
  grant(function()
    return { decision = "allow_session" }
  end)
end

---Offers the request's wider answers.
function M.options()
  grant(function(request)
    local choices = { { label = "Allow", result = { decision = "allow" } } }
    for _, option in ipairs(request.options or {}) do
      for _, save in ipairs({ false, true }) do
        local label = option.label .. (save and " (save for every session)" or "")
        table.insert(choices, { label = label, result = { decision = "allow", option = option.id, save = save } })
      end
    end
    local chosen = ui.select(request.title:match("[^\n]*"), choices, function(choice)
      return choice.label
    end)
    return chosen and chosen.result
  end)
end

---@param reason? string What the model is told.
function M.deny(reason)
  if requests[1] then
    refuse(requests[1], reason)
  end
end

return M
