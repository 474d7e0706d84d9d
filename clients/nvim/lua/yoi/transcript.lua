-- Keeps the chat in step with the view of the session's turns.
local chat = require("yoi.chat")
local render = require("yoi.render")
local view = require("yoi.view")

local M = {}

---@type yoi.Turn[]
local turns = {}

---The items of the last turn that are in the chat, each with the state in which it was drawn.
---@type table<string, string>
local drawn = {}

---Times have no trailing zeros, so they sort as text only without their zone.
---@param entry { createdAt?: string }
---@return string
local function time_of(entry)
  return ((entry.createdAt or ""):gsub("Z$", ""))
end

---Calls `item` for everything that a turn shows, in order. `text(subject)` is put off, because diffs are slow to make.
---@param turn yoi.Turn
---@param item fun(id: string, state: string, text: function, subject: any)
local function walk(turn, item)
  local noticed, speaker = 0, nil
  ---@param message? yoi.Message
  local function notices_before(message)
    while turn.notices[noticed + 1] and not (message and time_of(turn.notices[noticed + 1]) > time_of(message)) do
      noticed = noticed + 1
      item(turn.id .. "/notice/" .. noticed, "", render.notice, turn.notices[noticed])
    end
  end
  ---@param blocks yoi.Block[]
  ---@param model? string
  local function reply(blocks, model)
    local heading = "## Yoi" .. (model and " · " .. model or "")
    for _, block in ipairs(blocks) do
      if speaker ~= heading then
        speaker = heading
        item(block.blockId .. "/heading", heading, tostring, heading)
      end
      local tool = block.tool
      item(tool and tool.toolCallId or block.blockId, tool and tool.status or "", render.block, block)
    end
  end
  for index, message in ipairs(turn.messages) do
    if index > 1 or message.role ~= "user" then
      notices_before(message)
    end
    if message.role == "user" then
      speaker = nil
      item(turn.id .. "/message/" .. index, "", tostring, "## You\n\n" .. render.text(message.content))
    end
    reply(message.blocks, message.model)
  end
  notices_before()
  reply(turn.streaming, turn.model)
  if turn.stopReason and turn.stopReason ~= "stop" then
    item(turn.id .. "/end", "", render.ending, turn)
  end
end

---@param turn yoi.Turn
local function draw(turn)
  local stale = drawn
  drawn = {}
  walk(turn, function(id, state, text, subject)
    if stale[id] ~= state then
      chat.put(text(subject), id)
    end
    drawn[id], stale[id] = state, nil
  end)
  vim.iter(vim.tbl_keys(stale)):each(chat.remove)
end

---@param steps? yoi.Plan
local function show_plan(steps)
  chat.renew(steps and #steps > 0 and render.plan(steps) or nil, "plan")
end

---Shows a notification. What streams is appended, so that a long turn is not walked for every word.
---@param method string
---@param params table
function M.follow(method, params)
  local turn = view.follow(turns, method, params)
  if method == "plan/updated" then
    show_plan(params.steps)
  elseif not turn then
    if method == "session/warning" then
      chat.note(params.message)
    end
  elseif method == "block/delta" then
    if drawn[params.blockId] then
      chat.append(params.type == "thinking" and render.quoted(params.delta) or params.delta, params.blockId)
    end
  elseif method == "tool/output" then
    chat.append(render.uncoloured(params.delta), params.toolCallId)
  else
    drawn = method == "turn/start" and {} or drawn
    draw(turn)
  end
end

---Replaces the chat with a page of session/get, or with nothing.
---@param page? table
function M.show(page)
  chat.clear()
  turns, drawn = page and view.of_history(page) or {}, {}
  if page and page.nextCursor then
    chat.note("Older messages are left out. `yoi-server sessions --export " .. page.sessionId .. "` prints them all.")
  end
  for _, turn in ipairs(turns) do
    drawn = {}
    draw(turn)
  end
  show_plan(page and page.plan)
end

---@return yoi.Turn?
function M.last()
  return turns[#turns]
end

---Ends the tools that were under way when the server died.
function M.abandon()
  local turn = M.last()
  if turn and not turn.stopReason then
    view.abandon(turn)
    draw(turn)
  end
end

return M
