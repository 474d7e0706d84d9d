local M = {}

---@class yoi.Status
---@field model? string
---@field permissionMode? string
---@field busy? boolean
---@field asking? string|false What the user is asked for.
---@field jobs? table<string, true> Those that are running.
---@field budgets? { period: string, remainingUsd: number }[]
---@field sessionCostUsd? number
---@field unpricedCalls? integer
---@field context? { usedTokens: integer, windowTokens: integer }
---@field quota? { windows: { usedPercent: number, label: string }[] }

---@type yoi.Status
M.now = {}

local FIELDS = {
  "model",
  "permissionMode",
  "busy",
  "asking",
  "jobs",
  "budgets",
  "sessionCostUsd",
  "unpricedCalls",
  "context",
  "quota",
}

---Takes what it knows from any result or notification.
---@param news yoi.Status
function M.update(news)
  if news.model and news.model ~= M.now.model then
    M.now.quota = nil
  end
  for _, name in ipairs(FIELDS) do
    if news[name] ~= nil then
      M.now[name] = news[name]
    end
  end
  vim.cmd("redrawstatus!")
end

---Returns a line such as "codex/gpt · ask · $0.0000 · context 12% · 5 h 40%", which is empty before the first session.
---@return string
function M.line()
  local now = M.now
  if not now.model then
    return ""
  end
  local parts = { now.model, now.permissionMode }
  if now.sessionCostUsd then
    table.insert(parts, ("$%.4f%s"):format(now.sessionCostUsd, now.unpricedCalls > 0 and " + unknown" or ""))
  end
  if now.context and now.context.windowTokens > 0 then
    table.insert(parts, ("context %.0f%%"):format(100 * now.context.usedTokens / now.context.windowTokens))
  end
  for _, window in ipairs(now.quota and now.quota.windows or {}) do
    table.insert(parts, ("%s %.0f%%"):format(window.label, window.usedPercent))
  end
  for _, budget in ipairs(now.budgets or {}) do
    table.insert(parts, ("%s $%.2f left"):format(budget.period, budget.remainingUsd))
  end
  if next(now.jobs or {}) then
    table.insert(parts, "jobs " .. vim.tbl_count(now.jobs))
  end
  if now.busy then
    table.insert(parts, now.asking and "waiting for " .. now.asking or "working…")
  end
  return table.concat(parts, " · ")
end

return M
