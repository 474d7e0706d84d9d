-- Turns notifications and stored messages into the transcript's Markdown.
local chat = require("yoi.chat")

local M = {}

---@class yoi.Diff
---@field oldText? string
---@field newText string

---@class yoi.Part
---@field type string
---@field text? string
---@field synthetic? boolean
---@field path? string
---@field startLine? integer
---@field endLine? integer
---@field toolCallId? string
---@field title? string
---@field content? yoi.Part[]
---@field isError? boolean
---@field status? string
---@field diff? yoi.Diff

local RESULT_LINES = 6

---The titles of the tool calls that have not ended.
---@type table<string, string>
local titles = {}

---Returns a run of backticks that nothing in the text can close.
---@param text string
---@param least integer
---@return string
local function ticks(text, least)
  for run in text:gmatch("`+") do
    least = math.max(least, #run + 1)
  end
  return ("`"):rep(least)
end

---@param text string
---@param language string
---@return string
local function fenced(text, language)
  local fence = ticks(text, 3)
  return "\n" .. fence .. language .. "\n" .. text:gsub("\n$", "") .. "\n" .. fence
end

---@param diff? yoi.Diff
---@return string
function M.diff(diff)
  if not diff then
    return ""
  end
  local unified = vim.text.diff or vim.diff ---@diagnostic disable-line: deprecated
  return fenced(unified(diff.oldText or "", diff.newText, { ctxlen = 3 }) --[[@as string]], "diff")
end

---The title's first line comes again at the keys, from where a tall question's top is out of sight.
---@param title string
---@param diff? yoi.Diff
---@return string
function M.question(title, diff)
  local tick = ticks(title, 1)
  local reminder = table.concat({ tick, title:match("[^\n]*"), tick }, " ")
  local keys = "`ga` allow · `gA` allow for this session · `gd` deny"
  return ("**Allow this?**%s%s\n%s\n%s"):format(fenced(title, ""), M.diff(diff), reminder, keys)
end

---@param part yoi.Part
---@return string
function M.label(part)
  if part.type ~= "file" then
    return part.text or ("[" .. part.type .. "]")
  end
  local lines = part.startLine and (":%d-%d"):format(part.startLine, part.endLine or part.startLine) or ""
  return "`" .. vim.fn.fnamemodify(part.path, ":~:.") .. lines .. "`"
end

---@param content yoi.Part[]
---@return string
function M.text(content)
  local said = vim.tbl_filter(function(part)
    return not part.synthetic
  end, content)
  return table.concat(vim.tbl_map(M.label, said), "\n")
end

---@param content yoi.Part[]
function M.user(content)
  local text = M.text(content)
  if text ~= "" then
    chat.put("## You\n\n" .. text .. "\n\n## Yoi")
  end
end

---@param text string
---@return string
local function quoted(text)
  return (text:gsub("\n", "\n> "))
end

---@param block { blockId: string, type: string, toolCallId: string, name: string }
function M.block(block)
  if block.type == "thinking" then
    chat.put("> ", block.blockId)
  elseif block.type == "tool_use" then
    titles[block.toolCallId] = block.name
  end
end

---@param block { blockId: string, type: string, delta: string }
function M.delta(block)
  if block.type == "text" then
    chat.append(block.delta, block.blockId)
  elseif block.type == "thinking" then
    chat.append(quoted(block.delta), block.blockId)
  end
end

---@param call { toolCallId: string, title: string }
function M.tool_start(call)
  titles[call.toolCallId] = call.title
  chat.put("▸ " .. call.title .. "\n", call.toolCallId)
end

---@param result { toolCallId: string, status: string, content: yoi.Part[], diff?: yoi.Diff }
function M.tool_end(result)
  local lines = vim.split(M.text(result.content), "\n", { trimempty = true })
  local more = #lines > RESULT_LINES and ("\n… %d more lines"):format(#lines - RESULT_LINES) or ""
  local body = result.diff and M.diff(result.diff)
    or fenced(table.concat(vim.list_slice(lines, 1, RESULT_LINES), "\n") .. more, "")
  chat.put(("▸ %s (%s)%s"):format(titles[result.toolCallId] or "tool", result.status, body), result.toolCallId)
  titles[result.toolCallId] = nil
end

---@param message { role: string, content: yoi.Part[] }
function M.message(message)
  if message.role == "user" then
    M.user(message.content)
    return
  end
  for _, part in ipairs(message.content) do
    if part.type == "tool_use" then
      titles[part.toolCallId] = part.title
    elseif part.type == "tool_result" then
      local status = part.status or (part.isError and "error" or "ok")
      M.tool_end({ toolCallId = part.toolCallId, status = status, content = part.content or {}, diff = part.diff })
    else
      chat.put(part.type == "thinking" and "> " .. quoted(part.text) or M.label(part))
    end
  end
end

return M
