local config = require("yoi.config")
local server = require("yoi.server")

local M = {}

local TIMEOUT_MS = 10000

---Asks a server of its own, so that a check leaves the chat alone.
local function check_providers()
  local request = vim.json.encode({ jsonrpc = "2.0", id = 1, method = "providers/list" })
  local run = vim.system(config.cmd, { stdin = request }):wait(TIMEOUT_MS)
  local answered, reply = pcall(vim.json.decode, run.stdout)
  if not answered or reply.error then
    return vim.health.error(answered and reply.error.message or "the server did not answer: " .. run.stderr)
  end
  local ready = false
  for _, provider in ipairs(reply.result.providers) do
    if provider.status == "ready" then
      ready = true
      vim.health.ok(("%s is ready (%s)"):format(provider.id, provider.billing))
    elseif provider.tier == "first_class" or provider.status ~= "not_configured" then
      vim.health.info(provider.id .. ": " .. provider.hint)
    end
  end
  if not ready then
    vim.health.error("no provider is ready", "Run `:Yoi login`, or start Ollama.")
  end
end

function M.check()
  vim.health.start("yoi")
  local problem = vim.fn.has("nvim-0.11") == 0 and "Neovim 0.11 or later is needed." or server.missing()
  if problem then
    return vim.health.error(problem)
  end
  vim.health.ok("the server is " .. vim.fn.exepath(config.cmd[1]))
  check_providers()
end

return M
