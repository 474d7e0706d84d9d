-- Questions are shown in the transcript, one at a time. They take no focus, so stray typing cannot answer one.
local chat = require("yoi.chat")
local render = require("yoi.render")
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
  if first then
    local keys = "`ga` allow · `gA` allow for this session · `gd` deny"
    chat.put(("**%s?**%s\n%s"):format(first.title, render.diff(first.diff), keys), "question")
    window.open(false)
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
  show()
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

function M.allow()
  answer(1, "allow")
end

function M.always()
  answer(1, "allow_session")
end

function M.deny()
  answer(1, "deny")
end

return M
