-- Signing in to providers and MCP servers.
local chat = require("yoi.chat")
local server = require("yoi.server")
local session = require("yoi.session")
local ui = require("yoi.ui")

local M = {}

---@class yoi.Provider
---@field id string
---@field name string
---@field billing string
---@field status string
---@field login? string[]
---@field hint? string
---@field notice? string

---@param provider yoi.Provider
---@return string
local function describe(provider)
  local name = provider.id == "chatgpt" and "Continue with ChatGPT" or provider.name -- as OpenAI asks
  return ("%s (%s, %s, %s)"):format(name, provider.id, provider.billing, (provider.status:gsub("_", " ")))
end

---@param provider? yoi.Provider
local function report(provider)
  if provider then
    local state = ("%s is %s."):format(provider.id, (provider.status:gsub("_", " ")))
    chat.note(table.concat({ state, provider.notice or provider.hint }, " "))
  end
end

---@return yoi.Provider[]
local function providers()
  local listed = server.request("providers/list", vim.empty_dict())
  return vim.tbl_filter(function(provider)
    return #(provider.login or {}) > 0
  end, listed and listed.providers or {})
end

local METHODS = { browser = "Sign in with the browser", api_key = "Enter an API key" }

---@param wanted? string A provider, or the address at which a browser on another machine ended.
function M.login(wanted)
  if wanted and wanted:find("^https?://") then
    server.request("auth/complete", { url = wanted })
    return
  end
  local known = providers()
  local provider = vim.iter(known):find(function(candidate)
    return candidate.id == wanted
  end)
  if wanted and not provider then
    report(server.request("auth/login", { provider = wanted })) -- The refusal says what to do instead.
    return
  end
  provider = provider or #known > 0 and ui.select("Sign in to", known, describe)
  if not provider then
    return
  end
  local method = #provider.login == 1 and provider.login[1]
    or ui.select(provider.name, provider.login, function(way)
      return METHODS[way] or way
    end)
  local key = method == "api_key" and ui.secret(("API key for %s: "):format(provider.id)) or nil
  if key or method == "browser" then
    report(server.request("auth/login", { provider = provider.id, apiKey = key }))
  end
end

---@param id? string
function M.logout(id)
  id = id or (ui.select("Sign out of", providers(), function(provider)
    return provider.id
  end) or {}).id
  if id then
    report(server.request("auth/logout", { provider = id }))
  end
end

---Lists the MCP servers, after signing in to the one that is named.
---@param name? string
function M.mcp(name)
  local listed = session.ensure() and session.request(name and "mcp/login" or "mcp/list", { name = name })
  if listed then
    local lines =
      { #listed.servers > 0 and "MCP servers. `:Yoi mcp NAME` signs in to one." or "There are no MCP servers." }
    for _, state in ipairs(listed.servers) do
      table.insert(
        lines,
        vim.trim(("- %s: %s. %s"):format(state.name, state.status:gsub("_", " "), state.message or ""))
      )
    end
    chat.note(table.concat(lines, "\n"))
  end
end

---@param page { url: string }
function M.open_page(page)
  chat.note(
    ("Sign in on this page, or give up with `:Yoi cancel`:\n%s\n"):format(page.url)
      .. "If your browser is on another machine, its last page will not load. Give that page's address to `:Yoi login`."
  )
  if page.url:find("^https?://") then -- An MCP server chooses its page, and other schemes start programs.
    vim.ui.open(page.url)
  end
end

return M
