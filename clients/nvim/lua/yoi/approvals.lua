-- Questions are shown in the transcript, one at a time. They take no focus, so stray typing cannot answer one.
local chat = require("yoi.chat")
local render = require("yoi.render")
local status = require("yoi.status")
local window = require("yoi.window")

local M = {}

---@class yoi.Question
---@field toolCallId string
---@field title string
---@field diff? yoi.Diff
---@field asker thread

---@type yoi.Question[]
local questions = {}

local function show()
  chat.remove("question")
  local first = questions[1]
  status.update({ asking = first ~= nil })
  if first then
    chat.put(render.question(first.title, first.diff), "question")
    window.reveal(chat.span("question"))
  else
    chat.follow()
  end
end

---@param index integer
---@param decision string
local function answer(index, decision)
  local question = table.remove(questions, index)
  if question then
    show()
    coroutine.resume(question.asker, { decision = decision })
  end
end

---@param question yoi.Question
---@return { decision: string }
function M.ask(question)
  question.asker = coroutine.running()
  table.insert(questions, question)
  if #questions == 1 then
    show()
  end
  return coroutine.yield()
end

---Drops the question about a tool call that has ended, or with no id every question.
---@param id? string
function M.withdraw(id)
  for index = #questions, 1, -1 do
    if not id or questions[index].toolCallId == id then
      answer(index, "deny")
    end
  end
end

---A question that is off the screen is brought back, and not allowed unseen.
---@param decision string
local function grant(decision)
  if questions[1] and not window.shows(chat.span("question")) then
    show()
  else
    answer(1, decision)
  end
end

function M.allow()
  grant("allow")
end

function M.always()
  grant("allow_session")
end

function M.deny()
  answer(1, "deny")
end

return M
