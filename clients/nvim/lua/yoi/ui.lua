-- Neovim's prompts, as functions that wait within a coroutine. Each gives nil if the user dismisses it.
local M = {}

---@param prompt fun(done: fun(answer: any))
---@return any
local function await(prompt)
  local caller = coroutine.running()
  ---@param answer any
  local function done(answer)
    assert(coroutine.resume(caller, answer))
  end
  -- The built-in prompts block and answer at once, so they must begin after the yield, on a screen that is up to date.
  vim.schedule(function()
    vim.cmd.redraw()
    local shown, problem = pcall(prompt, done)
    if problem == "Keyboard interrupt" then -- Ctrl-C
      done(nil)
    elseif not shown then
      error(problem, 0)
    end
  end)
  return coroutine.yield()
end

---@generic T
---@param prompt string
---@param items T[]
---@param describe? fun(item: T): string
---@return T?
function M.select(prompt, items, describe)
  return await(function(done)
    vim.ui.select(items, { prompt = prompt, format_item = describe or tostring }, done)
  end)
end

---@param prompt string
---@param action string
---@return boolean
function M.confirm(prompt, action)
  return M.select(prompt, { action, "Cancel" }) == action
end

---@param prompt string
---@return string?
function M.input(prompt)
  return await(function(done)
    vim.ui.input({ prompt = prompt }, done)
  end)
end

---Reads text that is neither shown nor kept in the history of inputs.
---@param prompt string
---@return string?
function M.secret(prompt)
  return await(function(done)
    local text = vim.fn.inputsecret(prompt)
    done(text ~= "" and text or nil)
  end)
end

return M
