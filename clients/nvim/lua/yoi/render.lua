-- Writes the transcript's Markdown.
local M = {}

local RESULT_LINES = 6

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

---@param text string
---@return string
function M.code(text)
  local tick = ticks(text, 1)
  return table.concat({ tick, text, tick }, #tick > 1 and " " or "")
end

---@param path string
---@return string
function M.path(path)
  return M.code(vim.fn.fnamemodify(path, ":~:."))
end

---Marks words that are not the model's.
---@param text string
---@return string
function M.note(text)
  return "**Yoi:** " .. text
end

---@param change { diff?: yoi.Diff, diffs?: yoi.Diff[] }
---@return string
function M.diffs(change)
  local unified = vim.text.diff or vim.diff ---@diagnostic disable-line: deprecated
  local shown = ""
  for _, diff in ipairs(change.diffs or { change.diff }) do
    local hunks = unified(diff.oldText or "", diff.newText, { ctxlen = 3 }) --[[@as string]]
    local remark = diff.note or (diff.deleted and "deleted")
    shown = shown .. "\n" .. M.path(diff.path) .. (remark and " (" .. remark .. ")" or "")
    shown = shown .. (hunks ~= "" and fenced(hunks, "diff") or "")
  end
  return shown
end

---The title's first line comes again at the keys, from where a tall request's top is out of sight.
---@param request yoi.Request
---@return string
function M.approval(request)
  local why = request.reason and "Why you are asked: " .. request.reason
  local lines = { "**Allow this?**" .. fenced(request.title, "") .. M.diffs(request), why }
  table.insert(lines, M.code(request.title:match("[^\n]*")))
  table.insert(lines, "`ga` allow · `gA` allow for this session · `gd` deny")
  for _, option in ipairs(request.options or {}) do
    table.insert(lines, "`go` " .. option.label)
  end
  return table.concat(lines, "\n")
end

---@param request yoi.Request
---@return string
function M.questions(request)
  local lines = { ("**%s**"):format(request.title or "The model asks:") }
  for _, question in ipairs(request.questions) do
    table.insert(lines, question.text)
    for _, option in ipairs(question.options) do
      table.insert(lines, "- " .. option)
    end
  end
  return table.concat(lines, "\n") .. "\n`ga` answer · `gd` decline"
end

---@param part yoi.Part
---@return string
local function label(part)
  if part.type ~= "file" then
    return part.text or ("[" .. part.type .. "]")
  end
  local lines = part.startLine and (":%d-%d"):format(part.startLine, part.endLine or part.startLine) or ""
  return M.path(part.path .. lines)
end

---@param content yoi.Part[]
---@return string
function M.text(content)
  local said = vim.tbl_filter(function(part)
    return not part.synthetic
  end, content)
  return table.concat(vim.tbl_map(label, said), "\n")
end

---@param text string
---@return string
function M.quoted(text)
  return (text:gsub("\n", "\n> "))
end

---@param output string
---@return string
function M.uncoloured(output)
  return (output:gsub("\27%[[%d;]*%a", ""))
end

---@param tool yoi.Tool
---@return string
local function tool_call(tool)
  local heading = "▸ " .. (tool.title or tool.name)
  if tool.status == "running" then
    return heading .. "\n" .. M.uncoloured(tool.output)
  end
  local lines = vim.split(M.uncoloured(M.text(tool.content or {})), "\n", { trimempty = true })
  local more = #lines > RESULT_LINES and ("\n… %d more lines"):format(#lines - RESULT_LINES) or ""
  local result = #lines > 0 and fenced(table.concat(vim.list_slice(lines, 1, RESULT_LINES), "\n") .. more, "") or ""
  return ("%s (%s)%s%s"):format(heading, tool.status, tool.diff and "" or result, M.diffs(tool))
end

---@param block yoi.Block
---@return string
function M.block(block)
  if block.tool then
    return tool_call(block.tool)
  end
  return block.type == "thinking" and "> " .. M.quoted(block.text) or block.text
end

---@param notice yoi.Notice
---@return string
function M.notice(notice)
  return M.note(
    notice.model and ("%s. Trying %s."):format(notice.message:gsub("%.$", ""), notice.model) or notice.message
  )
end

local CURES = { auth = "`:Yoi login` signs in, and ", budget = "`:Yoi budget` changes a cap, and " }

---Says why a turn ended early, and how to go on.
---@param turn yoi.Turn
---@return string
function M.ending(turn)
  local why = turn.error and turn.error.message or ("Stopped: %s."):format((turn.stopReason:gsub("_", " ")))
  local cure = CURES[vim.tbl_get(turn, "error", "data", "kind") or turn.stopReason] or ""
  return M.note(why .. "\n" .. cure .. "`:Yoi retry` goes on.")
end

local BOXES = { in_progress = "[>]", completed = "[x]" }

---@param steps yoi.Plan
---@return string
function M.plan(steps)
  return vim.iter(steps):fold("**Plan**", function(text, step)
    return ("%s\n- %s %s"):format(text, BOXES[step.status] or "[ ]", step.text)
  end)
end

---@param job yoi.Job
---@return string
function M.job(job)
  local state = job.exitCode and "exited with " .. job.exitCode or job.status
  local ports = #job.ports > 0 and " on port " .. table.concat(job.ports, ", ") or ""
  return ("%s (%s%s)"):format(M.code(job.command:match("[^\n]*")), state, ports)
end

return M
