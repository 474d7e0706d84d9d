-- The connection. The server starts at the first request, and again at the next one after a crash.
local chat = require("yoi.chat")
local config = require("yoi.config")

local M = {}

---What answers the server's notifications and requests, by method. "exit" is told of its end.
---@type table<string, fun(params: table): any>
M.handlers = {}

---@type vim.lsp.rpc.PublicClient?
local client

---The coroutines that wait for a reply, oldest first.
---@type thread[]
local callers = {}

---@param caller thread
---@param result? table
local function resume(caller, result)
  for index, waiting in ipairs(callers) do
    if waiting == caller then
      assert(coroutine.resume(table.remove(callers, index), result))
      return
    end
  end
end

---Says how to get the server, if it is missing.
---@return string?
function M.missing()
  if vim.fn.executable(config.cmd[1]) == 0 then
    return config.cmd[1]
      .. ' was not found. Put it on PATH, or call require("yoi").setup({ cmd = { "/path/to/yoi-server" } }).'
  end
end

---Makes each null nil, as Neovim did itself before 0.12.
---@param value any
---@return any
local function without_nulls(value)
  if type(value) == "table" then
    return vim.tbl_map(without_nulls, value)
  end
  if value ~= vim.NIL then
    return value
  end
end

---@param method string
---@param params table
---@return any
local function handle(method, params)
  return M.handlers[method] and M.handlers[method](without_nulls(params)) or vim.NIL
end

---@return vim.lsp.rpc.PublicClient
local function start()
  local started = vim.lsp.rpc.start(config.cmd, {
    notification = handle,
    server_request = handle,
    on_error = vim.schedule_wrap(function(_, problem)
      chat.note(vim.inspect(problem))
    end),
    on_exit = vim.schedule_wrap(function(code, signal)
      client = nil
      handle("exit", { code = code, signal = signal })
      vim.iter(vim.list_slice(callers)):each(resume)
    end),
  })
  local hello = { clientInfo = { name = "yoi.nvim" }, capabilities = { approvals = true, fs = true } }
  started.request("initialize", hello, function() end)
  return started
end

---Asks the server from within a coroutine. A failure or the server's end is shown, and gives nil.
---@param method string
---@param params table
---@return table?
function M.request(method, params)
  local missing = not client and M.missing()
  if missing then
    return chat.note(missing)
  end
  client = client or start()
  local caller = coroutine.running()
  table.insert(callers, caller)
  client.request(method, params, function(failure, result)
    if failure then
      chat.note(failure.message)
    end
    resume(caller, without_nulls(result))
  end)
  return coroutine.yield()
end

---Returns a function that runs `body` in a coroutine, where it may make requests.
---@generic F: function
---@param body F
---@return F
function M.async(body)
  return function(...)
    coroutine.wrap(body)(...)
  end
end

return M
