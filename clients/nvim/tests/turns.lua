-- What a turn shows and asks: failures, fallbacks, options, questions, plans, subagents and jobs.
local yoi = require("yoi")

test("a failed half answer vanishes, and retry goes on without a second message", function()
  script(
    { text = "Half of it", fault = "error", after = 2, error = { name = "auth", message = "Who is it" } },
    { text = "Whole." }
  )
  vim.cmd("Yoi Zanzibar")
  finish("`:Yoi login` signs in, and `:Yoi retry` goes on")
  equal({ has(text(), "Half"), select(2, text():gsub("Who is it", "")) }, { false, 1 })
  vim.cmd("Yoi retry")
  finish("Whole.")
  equal(select(2, text():gsub("Zanzibar", "")), 1)
  vim.cmd("Yoi retry")
  see("no failed or stopped turn")
end)

test("each reply has its model, and a reopened session looks the same", function()
  yoi.setup({ settings = { fallback = { "fake/spare" }, title = "Fell back" } })
  script(
    calls("glob", { pattern = "absent" }),
    { error = { name = "overloaded", retryAfter = 3600 } },
    { text = "Spare." }
  )
  vim.cmd("Yoi Look")
  finish("Trying fake/spare.\n\n## Yoi · fake/spare\n\nSpare.")
  local live = text()
  assert(has(live, "## Yoi · fake/model\n\n▸ glob"), live)
  pick("Fell back", "Yoi sessions")
  wait(function()
    return has(yoi.status(), "fake/model")
  end)
  equal(text(), live)
end)

test("the model is told the name of the current file, also from the panel", function()
  vim.fn.writefile({ "its content" }, "current.txt")
  vim.cmd.edit("current.txt")
  script({ text = "Seen." }, { text = "Unseen." })
  vim.cmd("Yoi")
  press("iWhat is this?<C-s><Esc>")
  finish("Seen.")
  equal(
    { has(last_request(), "current.txt"), has(last_request(), "its content"), has(text(), "current.txt") },
    { true, false, false }
  )
  vim.cmd("wincmd p | edit private.txt")
  yoi.setup({ send_file_name = false })
  vim.cmd("Yoi And this?")
  yoi.setup({ send_file_name = true })
  finish("Unseen.")
  equal(has(last_request(), "private.txt"), false)
end)

test("a stopped turn gives back a waiting message with its attachment", function()
  script({ text = "Half of it", fault = "hang", after = 1 })
  vim.cmd("Yoi Go")
  see("Half")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { "alpha" })
  vim.cmd("1Yoi Read this too")
  see("at its next call: Read this too")
  pick("Cancel", "Yoi new")
  assert(has(yoi.status(), "working"))
  vim.cmd("Yoi cancel")
  finish("Attached to your next message:\n`untitled:1-1`")
  equal(text("yoi://input"), "Read this too")
end)

test("a waiting message outlives a crash of the server", function()
  script({ text = "Half of it", fault = "hang", after = 1 })
  vim.cmd("Yoi Go")
  see("Half")
  vim.cmd("Yoi Be brief")
  see("at its next call")
  vim.uv.kill(vim.api.nvim_get_proc_children(vim.fn.getpid())[1], "sigkill")
  see("signal 9")
  equal({ text("yoi://input"), has(text(), "Be brief") }, { "Be brief", false })
end)

test("a wider answer covers the next edit, and a denial can give its reason", function()
  script(calls("write", { path = "one", content = "1" }), calls("write", { path = "two", content = "2" }))
  script(calls("shell", { command = "touch three" }), { text = "Finished." })
  vim.cmd("Yoi Write them")
  see("`go` ")
  pick("edits", "Yoi options")
  see("touch three`\n`ga`")
  vim.cmd("Yoi deny Two are enough")
  finish("Finished.")
  equal(
    { vim.fn.filereadable("two"), vim.fn.filereadable("three"), has(last_request(), "Two are enough") },
    { 1, 0, true }
  )
end)

test("questions take a suggested or a typed answer, and can be declined", function()
  local ask = calls(
    "question",
    { questions = { { text = "Which?", options = { "Red", "Teal" } }, { text = "Why?", options = { "Habit" } } } }
  )
  script(ask, { text = "Noted." }, ask, { text = "Never mind." })
  vim.cmd("Yoi Ask me")
  see("Which?\n- Red\n- Teal")
  assert(has(yoi.status(), "waiting for your answer"))
  vim.ui.input = function(_, done)
    done("It is calm")
  end
  choose("Teal", "Another")
  vim.cmd("Yoi")
  press("ga")
  finish("Noted.")
  assert(has(last_request(), "A: Teal") and has(last_request(), "A: It is calm"))
  vim.cmd("Yoi Ask again")
  see("`gd` decline")
  press("gd")
  finish("Never mind.")
end)

test("the plan is shown once, and a subagent's edit is approved and shown", function()
  local function plan(status)
    return calls("plan", { steps = { { text = "Delegate", status = status } } })
  end
  script(
    plan("in_progress"),
    calls("task", { prompt = "Work" }),
    calls("write", { path = "child", content = "made\n" })
  )
  script({ text = "Written." }, plan("completed"), { text = "Finished." })
  vim.cmd("Yoi Go")
  see("`ga` allow")
  assert(has(text(), "- [>] Delegate") and has(text(), "Subagent general"), text())
  vim.cmd("Yoi allow")
  finish("Finished.")
  equal({ has(text(), "- [x] Delegate"), has(text(), "[>]"), has(text(), "`child`\n```diff") }, { true, false, true })
end)

test("a background job is shown, and can be stopped", function()
  yoi.setup({ settings = { permissionMode = "full" } })
  script(calls("shell", { command = "tail -f /dev/null", background = true }), { text = "Started." })
  vim.cmd("Yoi Serve")
  finish("Started.")
  assert(has(yoi.status(), "jobs 1"), yoi.status())
  pick("tail -f", "Yoi jobs")
  see("`tail -f /dev/null` (stopped)")
  equal(has(yoi.status(), "jobs"), false)
end)
