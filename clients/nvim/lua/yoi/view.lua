-- Assembles turns from notifications or from the stored history. It knows no buffer, and passes clients/fixtures.
local M = {}

---@class yoi.Tool
---@field toolCallId string
---@field name string
---@field status string "waiting", "running", or how it ended.
---@field output string
---@field title? string
---@field content? yoi.Part[]
---@field diff? yoi.Diff
---@field diffs? yoi.Diff[]

---@class yoi.Block
---@field blockId string
---@field type string
---@field text string For a tool use, the JSON of its input.
---@field tool? yoi.Tool

---@class yoi.Message
---@field role string
---@field content yoi.Part[] The user's parts.
---@field blocks yoi.Block[] A reply's blocks.
---@field model? string
---@field createdAt? string Known only of a stored message.

---@class yoi.Turn
---@field id string
---@field messages yoi.Message[] The user's message, the steers and the finished replies.
---@field streaming yoi.Block[] The blocks of the call in flight.
---@field tools table<string, yoi.Tool>
---@field notices yoi.Notice[]
---@field model? string That of the latest call.
---@field retries? string
---@field plan? yoi.Plan
---@field stopReason? string
---@field error? yoi.Failure

---@param id string
---@return yoi.Turn
local function new(id)
  return { id = id, messages = {}, streaming = {}, tools = {}, notices = {} }
end

---@param turn yoi.Turn
---@param said { content: yoi.Part[], createdAt?: string }
local function hear(turn, said)
  -- The server also writes to the model as the user.
  if vim.iter(said.content):any(function(part)
    return not part.synthetic
  end) then
    table.insert(turn.messages, { role = "user", content = said.content, blocks = {}, createdAt = said.createdAt })
  end
end

---@param turn yoi.Turn
---@param start { blockId: string, type: string, text?: string, toolCallId?: string, name?: string, title?: string }
local function open(turn, start)
  local id = start.toolCallId
  if id then
    turn.tools[id] = { toolCallId = id, name = start.name, title = start.title, status = "waiting", output = "" }
  end
  local block = { blockId = start.blockId, type = start.type, text = start.text or "", tool = turn.tools[id] }
  table.insert(turn.streaming, block)
end

---@param turn yoi.Turn
---@param reply { model?: string, createdAt?: string }
local function end_reply(turn, reply)
  if #turn.streaming > 0 then
    table.insert(
      turn.messages,
      { role = "assistant", content = {}, blocks = turn.streaming, model = reply.model, createdAt = reply.createdAt }
    )
  end
  turn.streaming = {}
end

---News of a block whose start was missed goes to a stand-in that nobody sees. So it does for a tool.
---@param turn yoi.Turn
---@param news { blockId: string }
---@return yoi.Block
local function block_of(turn, news)
  return vim.iter(turn.streaming):find(function(block)
    return block.blockId == news.blockId
  end) or { text = "" }
end

---@param turn yoi.Turn
---@param news { toolCallId: string }
---@return yoi.Tool
local function tool_of(turn, news)
  return turn.tools[news.toolCallId] or { output = "" }
end

---A tool use that was cut short never runs, and gets no tool/end.
---@param turn yoi.Turn
---@param news { blockId: string }
local function abort(turn, news)
  local tool = block_of(turn, news).tool
  if tool then
    tool.status = "cancelled"
  end
end

---@param turn yoi.Turn
---@param result table A tool/end, or a stored result.
local function end_tool(turn, result)
  local tool = tool_of(turn, result)
  tool.status = result.status or (result.isError and "error" or "ok")
  tool.content, tool.diff, tool.diffs = result.content, result.diff, result.diffs
end

---@type table<string, fun(turn: yoi.Turn, params: table)>
local effects = {
  ["turn/steered"] = hear,
  ["block/start"] = open,
  ["block/abort"] = abort,
  ["tool/end"] = end_tool,

  ["turn/start"] = function(turn, start)
    turn.retries = start.retries
    hear(turn, start)
  end,
  ["call/start"] = function(turn, call)
    turn.model = call.model
  end,
  ["block/delta"] = function(turn, news)
    local block = block_of(turn, news)
    block.text = block.text .. news.delta
  end,
  ["block/stop"] = function(turn, stop)
    if stop.input then -- The server has repaired it.
      block_of(turn, stop).text = vim.json.encode(stop.input)
    end
  end,
  ["call/end"] = function(turn, call)
    if call.finishReason == "error" then -- The history lacks its blocks, whether or not a retry follows.
      turn.streaming = {}
    end
    turn.model = call.model
    end_reply(turn, call)
  end,
  ["call/retry"] = function(turn, retry)
    local kind = retry.model == (retry.failedModel or turn.model) and "retry" or "fallback"
    table.insert(turn.notices, { type = kind, code = retry.reason, message = retry.message, model = retry.model })
  end,
  ["tool/start"] = function(turn, start)
    local tool = tool_of(turn, start)
    tool.status, tool.title = "running", start.title
  end,
  ["tool/output"] = function(turn, news)
    local tool = tool_of(turn, news)
    tool.output = tool.output .. news.delta
  end,
  ["plan/updated"] = function(turn, plan)
    turn.plan = plan.steps
  end,
  ["session/warning"] = function(turn, warning)
    table.insert(turn.notices, { type = "warning", code = warning.code, message = warning.message })
  end,
  ["turn/end"] = function(turn, outcome)
    turn.stopReason, turn.error = outcome.stopReason, outcome.error
  end,
}

---Applies a notification to a session's turns, and returns the turn that it belongs to, if any.
---After a redo, read the history again instead.
---@param turns yoi.Turn[]
---@param method string
---@param params table
---@return yoi.Turn?
function M.follow(turns, method, params)
  if method == "turn/start" and not params.parent then
    table.insert(turns, new(params.turnId))
  elseif method == "session/rewound" and not params.redo then
    while #turns > 0 and vim.list_contains(params.turnIds, turns[#turns].id) do
      table.remove(turns)
    end
  end
  local turn = turns[#turns]
  if not turn or turn.id ~= params.turnId then
    return nil
  end
  if effects[method] then
    effects[method](turn, params)
  end
  return turn
end

---Closes the tools that are still under way, for a turn whose server died.
---@param turn yoi.Turn
function M.abandon(turn)
  for _, tool in pairs(turn.tools) do
    if tool.status == "waiting" or tool.status == "running" then
      tool.status = "cancelled"
    end
  end
end

---@param turn yoi.Turn
---@param message yoi.Message
local function restore(turn, message)
  if message.role == "user" then
    hear(turn, message)
    return
  end
  for index, part in ipairs(message.content) do
    if part.type == "tool_result" then
      end_tool(turn, part)
    else
      local id = ("%s/%d/%d"):format(turn.id, #turn.messages, index) -- The history keeps no ids of blocks.
      open(turn, vim.tbl_extend("keep", part, { blockId = id, text = part.input and vim.json.encode(part.input) }))
    end
  end
  turn.model = message.model or turn.model
  end_reply(turn, message)
end

---Returns the turns on a page of session/get, oldest first. The last may still be running.
---@param page table
---@return yoi.Turn[]
function M.of_history(page)
  local turns = {}
  local by_id = vim.defaulttable(function(id)
    table.insert(turns, new(id))
    return turns[#turns]
  end)
  -- A failed retry has no message, so only the list of turns knows its place.
  for _, ended in ipairs(page.turns) do
    local turn = by_id[ended.turnId]
    turn.stopReason, turn.error, turn.retries = ended.stopReason, ended.error, ended.retries
    vim.list_extend(turn.notices, ended.notices or {})
  end
  for _, message in ipairs(page.messages) do
    restore(by_id[message.turnId], message)
  end
  for _, ended in ipairs(page.turns) do
    M.abandon(by_id[ended.turnId])
  end
  if page.running then
    local turn = by_id[page.running.turnId]
    vim.list_extend(turn.notices, page.running.notices or {})
    for _, block in ipairs(page.running.blocks) do
      open(turn, block)
      if block.aborted then
        abort(turn, block)
      end
    end
  end
  return turns
end

return M
