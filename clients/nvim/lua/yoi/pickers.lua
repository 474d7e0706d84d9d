local chat = require("yoi.chat")
local server = require("yoi.server")
local session = require("yoi.session")

local M = {}

---@param model { id: string, billing: string, price?: { input: number, output: number } }
---@return string
local function describe(model)
  local price = model.price and (", $%g in, $%g out per million tokens"):format(model.price.input, model.price.output)
  return ("%s (%s%s)"):format(model.id, model.billing, price or "")
end

M.model = server.async(function()
  local listed = server.request("models/list", {})
  if not listed then
    return
  end
  local models = vim.tbl_filter(function(model)
    return model.available
  end, listed.models)
  if #models == 0 then
    return chat.note("No provider is ready. `:checkhealth yoi` shows how to set one up.")
  end
  vim.ui.select(models, { prompt = "Model", format_item = describe }, function(model)
    if model then
      session.set_model(model.id)
    end
  end)
end)

---@param stored { title: string, updatedAt: string }
---@return string
local function entitle(stored)
  return stored.updatedAt:sub(1, 10) .. "  " .. (stored.title ~= "" and stored.title or "(empty)")
end

M.session = server.async(function()
  local listed = server.request("session/list", { cwd = vim.fn.getcwd(), limit = 200 })
  if not listed then
    return
  end
  if #listed.sessions == 0 then
    return chat.note("This folder has no sessions yet.")
  end
  vim.ui.select(listed.sessions, { prompt = "Session", format_item = entitle }, function(stored)
    if stored then
      session.open(stored.sessionId)
    end
  end)
end)

return M
