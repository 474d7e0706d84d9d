-- The connection. The server starts at the first request, and again at the next one after a crash.
local chat = require("yoi.chat")
local config = require("yoi.config")

local M = {}

---Takes the server's notifications, and answers its requests. The method "exit" tells of its end.
---@type fun(method: string, params: table): any
M.listener = function() end

---@type vim.lsp.rpc.PublicClient?
local client

---@alias yoi.Caller { thread: thread, method: string, id?: integer }

---The coroutines that wait for a reply, oldest first.
---@type yoi.Caller[]
local callers = {}

---@param caller yoi.Caller
---@param result? table
---@param failure? yoi.Failure
local function resume(caller, result, failure)
  for index, waiting in ipairs(callers) do
    if waiting == caller then
      assert(coroutine.resume(table.remove(callers, index).thread, result, failure))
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
  return M.listener(method, without_nulls(params)) or vim.NIL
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
  local capabilities = { approvals = true, fs = true, questions = true }
  local hello = { clientInfo = { name = "yoi.nvim" }, capabilities = capabilities }
  started.request("initialize", hello, function() end)
  return started
end

---Asks the server from within a coroutine. If the server ends first, there is neither a result nor a failure.
---@param method string
---@param params table
---@return table? result
---@return yoi.Failure? failure
function M.try(method, params)
  local missing = not client and M.missing()
  if missing then
    return nil, { message = missing }
  end
  client = client or start()
  local caller = { thread = coroutine.running(), method = method }
  table.insert(callers, caller)
  caller.id = select(
    2,
    client.request(method, params, function(failure, result)
      resume(caller, without_nulls(result), without_nulls(failure))
    end)
  )
  return coroutine.yield()
end

---Is like `try`, but shows a failure.
---@param method string
---@param params table
---@return table?
function M.request(method, params)
  local result, failure = M.try(method, params)
  if failure then
    chat.note(failure.message)
  end
  return result
end

---Cancels the requests of one method that are still waiting.
---@param method string
function M.cancel(method)
  for _, caller in ipairs(callers) do
    if client and caller.method == method then
      client.notify("$/cancelRequest", { id = caller.id })
    end
  end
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
