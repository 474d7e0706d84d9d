-- What the tests share: a user's hands and eyes, and the fake provider's controls.
local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0])))
vim.opt.runtimepath:prepend(plugin)
vim.cmd("runtime plugin/yoi.lua")
vim.o.swapfile, vim.o.showmode = false, false
local yoi = require("yoi")

-- No test may start a browser.
vim.ui.open = function() end

local function text(buffer)
  return table.concat(vim.fn.getbufline(buffer or "yoi://chat", 1, "$"), "\n")
end

local function wait(condition)
  assert(vim.wait(20000, condition, 5), "timed out; the chat has:\n" .. text())
end

local function has(whole, part)
  return whole:find(part, 1, true) ~= nil
end

local function see(part)
  wait(function()
    return has(text(), part)
  end)
end

local function finish(part)
  see(part)
  wait(function()
    return not has(yoi.status(), "working") and not has(yoi.status(), "waiting")
  end)
end

local function equal(got, want)
  assert(vim.deep_equal(got, want), vim.inspect(got) .. " is not " .. vim.inspect(want))
end

local function fake(path, ...)
  local run = vim.system({ "curl", "--silent", "--fail-with-body", vim.env.OLLAMA_HOST .. path, ... }):wait()
  assert(run.code == 0, run.stdout)
  return run.stdout
end

local function script(...)
  fake("/script", "--data-binary", vim.json.encode({ ... }))
end

local function request_count()
  return #vim.json.decode(fake("/requests"))
end

local function last_request()
  local requests = vim.json.decode(fake("/requests"))
  return vim.json.encode(requests[#requests])
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

---Answers the next pickers, each with the first item that has a part. False dismisses one.
local function choose(...)
  local parts = { ... }
  vim.ui.select = function(items, options, done)
    local part = table.remove(parts, 1)
    assert(part ~= nil, "an unexpected picker: " .. options.prompt)
    done(part and assert(
      vim.iter(items):find(function(item)
        return has(options.format_item(item), part)
      end),
      part .. " is not offered"
    ) or nil)
  end
  return function()
    return #parts == 0
  end
end

local function pick(part, command)
  local chosen = choose(part)
  vim.cmd(command)
  wait(chosen)
end

local function calls(name, input)
  return { toolCalls = { { name = name, input = vim.json.encode(input) } } }
end

local function propose_edit(name, unsaved)
  vim.fn.writefile({ "old" }, name)
  vim.cmd.edit(name)
  vim.api.nvim_buf_set_lines(0, 1, 1, true, unsaved or {})
  vim.bo.modified = unsaved ~= nil
  local input = vim.json.encode({ path = name, old_text = "old", new_text = "newer" })
  script({ toolCalls = { { name = "edit", input = input } } }, { text = "Finished." })
  vim.cmd("Yoi Mend " .. name)
  see("-old\n+newer")
  vim.cmd("Yoi")
end

local failures = 0
local function test(name, body)
  local passed, problem = xpcall(function()
    choose()
    body()
    choose("Stop it")
    vim.cmd("Yoi detach")
    vim.cmd("Yoi new")
    wait(function()
      return text() == "" and yoi.status() == ""
    end)
    require("yoi.window").take_input()
    yoi.setup({ settings = {} })
    vim.cmd("silent new | silent only!")
    equal(vim.v.errmsg, "")
  end, debug.traceback)
  io.write(passed and "ok   " or "FAIL ", name, "\n", passed and "" or problem .. "\n")
  failures = failures + (passed and 0 or 1)
end

return {
  plugin = plugin,
  text = text,
  wait = wait,
  has = has,
  see = see,
  finish = finish,
  equal = equal,
  fake = fake,
  script = script,
  request_count = request_count,
  last_request = last_request,
  press = press,
  choose = choose,
  pick = pick,
  calls = calls,
  propose_edit = propose_edit,
  test = test,
  failures = function()
    return failures
  end,
}
