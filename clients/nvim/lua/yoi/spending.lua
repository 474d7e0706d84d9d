-- What has been spent, and the caps on it.
local chat = require("yoi.chat")
local server = require("yoi.server")
local session = require("yoi.session")
local ui = require("yoi.ui")

local M = {}

---@param state table The result of session/get.
---@return string[]
local function session_lines(state)
  local unpriced = state.unpricedCalls > 0 and (", and %d calls at an unknown price"):format(state.unpricedCalls) or ""
  local cap = vim.tbl_get(state, "budget", "maxUsd")
  local tokens = state.usage
  return {
    ("This session: $%.4f%s"):format(state.sessionCostUsd, unpriced),
    ("Tokens: %d in (%d cached), %d out"):format(tokens.inputTokens, tokens.cacheReadTokens, tokens.outputTokens),
    cap and ("Cap for the session: $%.2f"):format(cap),
  }
end

function M.usage()
  local all = server.request("usage/get", vim.empty_dict())
  if not all then
    return
  end
  local state = session.id and session.request("session/get", { limit = 1 })
  local lines = state and session_lines(state) or {}
  local total, unknown = 0, false
  for _, row in ipairs(all.rows) do
    total, unknown = total + (row.costUsd or 0), unknown or not row.costUsd
  end
  table.insert(lines, ("All sessions this month: $%.4f%s"):format(total, unknown and " + unknown" or ""))
  for _, budget in ipairs(all.budgets) do
    table.insert(
      lines,
      ("Cap for the %s: $%.2f of $%.2f left"):format(budget.period, budget.remainingUsd, budget.limitUsd)
    )
  end
  for _, quota in ipairs(all.quotas) do
    for _, window in ipairs(quota.windows) do
      table.insert(lines, ("Quota of %s, %s: %.0f%% used"):format(quota.provider, window.label, window.usedPercent))
    end
    if quota.credits and quota.credits.available then
      table.insert(lines, ("Credits of %s: %s"):format(quota.provider, quota.credits.balance or "some"))
    end
  end
  chat.note("Usage\n- " .. table.concat(lines, "\n- "))
end

M.PERIODS = { "day", "month", "session" }

local KEYS = { day = "budget.daily_usd", month = "budget.monthly_usd" }

---@param period? string
---@param amount? string Dollars, or "none".
function M.budget(period, amount)
  period = period or ui.select("Change the cap for the", M.PERIODS)
  if period and not vim.list_contains(M.PERIODS, period) then
    chat.note("A cap is for the day, the month or the session, as in `:Yoi budget day 5`.")
    return
  end
  amount = amount or period and ui.input(("Cap for the %s in US dollars, or none: "):format(period))
  if not amount then
    return
  end
  local dollars = tonumber(amount:match("^%s*%$?([%d.]+)%s*$") or "")
  if not dollars and amount ~= "none" then
    chat.note(("A cap is a number of dollars or `none`, not `%s`."):format(amount))
    return
  end
  local done
  if KEYS[period] then
    done = server.request("config/set", { values = { [KEYS[period]] = dollars or vim.NIL } })
  else
    local state = session.ensure() and session.request("session/get", { limit = 1 })
    local pool = state and vim.tbl_get(state, "budget", "pool")
    done = state and session.configure({ budget = dollars and { maxUsd = dollars, pool = pool } or vim.NIL })
  end
  if done then
    session.refresh_allowance()
    chat.note(("The cap for the %s is %s."):format(period, dollars and ("$%.2f"):format(dollars) or "removed"))
  end
end

return M
