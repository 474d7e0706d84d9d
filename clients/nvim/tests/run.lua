-- Drives the plugin as a user would, against the real server. The script named test sets up the environment.
local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0])))
vim.opt.runtimepath:prepend(plugin)
vim.cmd("runtime plugin/yoi.lua")
vim.o.swapfile, vim.o.showmode = false, false
local yoi = require("yoi")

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
    return not has(yoi.status(), "working")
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

local function last_request()
  local requests = vim.json.decode(fake("/requests"))
  return vim.json.encode(requests[#requests])
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

local function pick(part, command)
  vim.ui.select = function(items, options, choose)
    choose(vim.iter(items):find(function(item)
      return has(options.format_item(item), part)
    end))
  end
  vim.cmd(command)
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
    body()
    vim.cmd("Yoi new")
    wait(function()
      return text() == ""
    end)
    vim.cmd("silent new | silent only!")
    equal(vim.v.errmsg, "")
  end, debug.traceback)
  io.write(passed and "ok   " or "FAIL ", name, "\n", passed and "" or problem .. "\n")
  failures = failures + (passed and 0 or 1)
end

test("a missing server gets the fix, and the message is kept", function()
  yoi.setup({ cmd = { "no-such-server" } })
  vim.cmd("Yoi Hello")
  yoi.setup({ cmd = { "yoi-server" } })
  see("Put it on PATH")
  equal(require("yoi.window").take_input(), "Hello")
end)

test("a message is kept if the server dies before it replies", function()
  yoi.setup({ cmd = { "yoi-server", "--bad" } })
  vim.cmd("Yoi Hello")
  yoi.setup({ cmd = { "yoi-server" } })
  see("The server ended")
  equal(require("yoi.window").take_input(), "Hello")
end)

test("the message of a failed turn is in the transcript alone", function()
  script({ error = { status = 400, message = "No such luck" } })
  vim.cmd("Yoi Hello")
  finish("No such luck")
  equal({ has(text(), "Hello"), text("yoi://input") }, { true, "" })
end)

test("a tall question shows from its top, and is not allowed off the screen", function()
  local input = vim.json.encode({ command = "touch hidden" .. ("\n"):rep(60) .. "ls # ```" })
  script({ text = ("Line\n"):rep(60) }, { toolCalls = { { name = "shell", input = input } } }, { text = "Finished." })
  vim.cmd("Yoi Talk")
  finish("Line")
  local window = vim.fn.bufwinid("yoi://chat")
  local function screen()
    return table.concat(vim.fn.getbufline("yoi://chat", vim.fn.line("w0", window), vim.fn.line("w$", window)), "\n")
  end
  vim.fn.win_execute(window, "normal! gg")
  vim.cmd("Yoi Run")
  see("ls # ```\n````\n")
  assert(screen():find("Allow this%?%*%*\n````\n[^\n]*touch hidden"), screen())
  assert(text():find("touch hidden `+\n`ga`"))
  vim.fn.win_execute(window, "normal! gg")
  vim.cmd("Yoi allow")
  assert(has(yoi.status(), "waiting for approval") and has(screen(), "touch hidden"))
  vim.cmd("Yoi allow")
  finish("Finished.")
  equal({ vim.fn.filereadable("hidden"), has(screen(), "Finished.") }, { 1, true })
end)

test("a typed message gets its answer and its cost", function()
  script({ thinking = "Let me\nsee.", text = "It is\n3,776 m.", usage = { input = 20000, output = 100 } })
  vim.cmd("Yoi")
  press("iHow tall?<C-s><Esc>")
  finish("## You\n\nHow tall?\n\n## Yoi\n\n> Let me\n> see.\n\nIt is\n3,776 m.")
  equal(yoi.status(), "fake/model · $0.0615 · context 10%")
end)

test("an answer shows while it streams, and can be cancelled", function()
  script({ text = "Half of it", fault = "hang", after = 2 })
  vim.cmd("Yoi Go")
  see("Half of")
  vim.cmd("Yoi cancel")
  finish("Stopped: cancelled.")
end)

test("an approved edit shows in the buffer, and undo takes it back", function()
  propose_edit("a.txt")
  press("ga")
  finish("Finished.")
  equal({ text("a.txt"), vim.fn.readfile("a.txt") }, { "newer", { "newer" } })
  vim.cmd("Yoi undo ")
  see("undone")
  equal({ text("a.txt"), has(text(), "Mend") }, { "old", false })
end)

test("an unsaved buffer is edited, keeps its marks and stays unsaved", function()
  propose_edit("b.txt", { "mine" })
  vim.api.nvim_buf_set_mark(vim.fn.bufnr("b.txt"), "a", 2, 1, {})
  press("ga")
  finish("Finished.")
  equal(vim.api.nvim_buf_get_mark(vim.fn.bufnr("b.txt"), "a"), { 2, 1 })
  equal({ text("b.txt"), vim.fn.readfile("b.txt") }, { "newer\nmine", { "old" } })
end)

test("any text can replace any other in a buffer", function()
  vim.cmd.edit("any.txt")
  vim.bo.modified = true
  math.randomseed(1)
  for _ = 1, 300 do
    local lines = {}
    for index = 1, math.random(6) do
      lines[index] = ({ "", "a", "b" })[math.random(3)]
    end
    require("yoi.buffers").write({ path = vim.fs.abspath("any.txt"), text = table.concat(lines, "\n") .. "\n" })
    equal(vim.fn.getline(1, "$"), lines)
  end
end)

test("a new file is approved from its diff", function()
  local input = vim.json.encode({ path = "new.txt", content = "fresh\n" })
  script({ toolCalls = { { name = "write", input = input } } }, { text = "Finished." })
  vim.cmd("Yoi Make it")
  see("+fresh")
  vim.cmd("Yoi allow")
  finish("Finished.")
  equal(vim.fn.readfile("new.txt"), { "fresh" })
end)

test("a denied edit changes nothing", function()
  propose_edit("c.txt")
  press("gd")
  finish("Finished.")
  equal({ vim.fn.readfile("c.txt"), has(text(), "(denied)") }, { { "old" }, true })
end)

test("a message during a turn joins it", function()
  propose_edit("d.txt")
  vim.cmd("Yoi Be brief")
  press("ga")
  finish("Finished.")
  see("## You\n\nBe brief")
end)

test("a selection goes with the message", function()
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { "alpha", "bravo", "charlie" })
  vim.cmd("2,3Yoi Explain")
  finish("`untitled:2-3`\n\n## Yoi")
  equal({ has(last_request(), "bravo"), has(last_request(), "alpha") }, { true, false })
end)

test("a retry takes the failed text off the screen", function()
  script({ text = "Wrong start here", fault = "drop", after = 2 }, { text = "Right." })
  vim.cmd("Yoi Go")
  finish("Right.")
  equal({ has(text(), "Wrong"), has(text(), "Trying fake/model") }, { false, true })
end)

test("a model and an old session can be picked", function()
  pick("(local)", "Yoi model")
  wait(function()
    return has(yoi.status(), "ollama/")
  end)
  pick("Mend b.txt", "Yoi sessions")
  see("▸ edit b.txt (ok)")
  assert(has(yoi.status(), "fake/model · $0.0"))
end)

test("the session outlives a crash of the server, and the deletion of its buffer", function()
  script({ text = "Noted." }, { text = "Still here." })
  vim.cmd("Yoi Remember the heron")
  finish("Noted.")
  vim.uv.kill(vim.api.nvim_get_proc_children(vim.fn.getpid())[1], "sigkill")
  see("signal 9")
  vim.cmd.bdelete(vim.fn.bufnr("yoi://chat"))
  vim.cmd("Yoi And now?")
  finish("Still here.")
  assert(has(last_request(), "heron") and has(text(), "heron"))
end)

test("the status shows a quota and an unknown price", function()
  local provider = ('id = "plan"\nscheme = "openai_responses"\nbase_url = "%s/v1"'):format(vim.env.OLLAMA_HOST)
  local lines = vim.split("[[provider]]\n" .. provider .. '\nauth = "none"\nbilling = "metered"', "\n")
  vim.fn.writefile(lines, vim.env.YOI_CONFIG_DIR .. "/providers.toml", "a")
  local header = { ["x-codex-primary-used-percent"] = "40", ["x-codex-primary-window-minutes"] = "300" }
  script({ text = "Plenty.", header = header })
  yoi.setup({ settings = { model = "plan/model" } })
  vim.cmd("Yoi How much is left?")
  finish("Plenty.")
  assert(yoi.status():find("^plan/model · $0.0000 %+ unknown.* · 5 h 40%%$"), yoi.status())
end)

test("checkhealth and the help work", function()
  vim.cmd("silent checkhealth yoi")
  wait(function()
    return has(text("%"), "fake is ready (metered)")
  end)
  vim.fn.mkdir("help/doc", "p")
  vim.uv.fs_copyfile(plugin .. "/doc/yoi.txt", "help/doc/yoi.txt")
  vim.opt.runtimepath:append("help")
  vim.cmd("helptags help/doc | noautocmd help yoi-keys")
  assert(has(vim.api.nvim_get_current_line(), "KEYS"))
end)

os.exit(failures)
