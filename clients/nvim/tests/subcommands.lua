-- The words after :Yoi, none of which may reach the model by mistake.
local yoi = require("yoi")

test("mode, model, usage and save call no model", function()
  local before = request_count()
  vim.cmd("Yoi mode reckless")
  see("read_only")
  vim.cmd("Yoi mode workspace")
  see("now uses the mode workspace")
  vim.cmd("Yoi model fake/spare")
  see("now uses fake/spare")
  assert(has(yoi.status(), "fake/spare · workspace"), yoi.status())
  local path = vim.env.YOI_CONFIG_DIR .. "/config.toml"
  local original = vim.fn.readfile(path)
  vim.cmd("Yoi save")
  see("The defaults are now")
  local saved = table.concat(vim.fn.readfile(path))
  vim.fn.writefile(original, path)
  assert(has(saved, "fake/spare") and has(saved, "workspace"), saved)
  vim.cmd("Yoi usage")
  see("This session: $0.0000")
  vim.cmd("Yoi mcp")
  see("no MCP servers")
  equal({ request_count(), vim.fn.getcompletion("Yoi mode w", "cmdline") }, { before, { "workspace" } })
end)

test("compact summarises, from the command line or the input", function()
  script({ text = "Noted." }, { text = "In brief" })
  vim.cmd("Yoi Remember Zanzibar")
  finish("Noted.")
  vim.cmd("Yoi compact")
  see("The context now has")
  vim.cmd("Yoi")
  press("i/compact<C-s><Esc>")
  see("Nothing was summarised.")
  equal(has(text(), "## You\n\n/compact") or has(text(), "## You\n\ncompact"), false)
end)

test("a mistyped subcommand is not sent unasked", function()
  local before = request_count()
  for _, typed in ipairs({ "compcat", "comp", "usgae", "undoo", "rety", "mose full", "mode read only", "/nothing" }) do
    pick(false, "Yoi " .. typed)
    equal(require("yoi.window").take_input(), typed)
  end
  vim.ui.select = function()
    error("Keyboard interrupt", 0) -- as the built-in picker does at Ctrl-C
  end
  vim.cmd("Yoi usag")
  wait(function()
    return text("yoi://input") == "usag"
  end)
  pick("Run :Yoi mode full", "Yoi mdoe full")
  see("now uses the mode full")
  equal(request_count(), before)
  script({ text = "One." }, { text = "Two." }, { text = "Three." })
  pick("Send it", "Yoi more")
  finish("One.")
  vim.cmd("Yoi! undo")
  finish("Two.")
  vim.cmd("Yoi model the data as a graph")
  finish("Three.")
end)

test("the user's commands are listed and expanded", function()
  vim.fn.mkdir(".agents/commands", "p")
  vim.fn.writefile({ "Explain $1 to a heron." }, ".agents/commands/explain.md")
  script({ text = "Explained." })
  pick("/explain", "Yoi commands")
  press("A main.go<C-s><Esc>")
  finish("Explained.")
  assert(has(last_request(), "Explain main.go to a heron.") and has(text(), "/explain main.go"))
end)

test("undo first lists what it will and will not restore, and redo takes it back", function()
  yoi.setup({ settings = { permissionMode = "full" } })
  vim.fn.writefile({ "old" }, "kept")
  vim.fn.writefile({ "*.log" }, ".gitignore")
  vim.fn.writefile({ "lost" }, "a.log")
  script(calls("shell", { command = "echo new > kept; echo new > mine; rm a.log" }), { text = "Finished." })
  vim.cmd("Yoi Change them")
  finish("Finished.")
  vim.cmd("Yoi changes")
  see("`kept`\n```diff\n@@ -1 +1 @@\n-old\n+new")
  vim.fn.writefile({ "my own" }, "mine")
  local listed
  vim.ui.select = function(_, _, done)
    listed = text()
    done(nil)
  end
  vim.cmd("Yoi undo")
  wait(function()
    return listed
  end)
  assert(
    listed:find("Will restore:\n%- `kept`\nWill not restore:\n%- `mine`: it has changed since\n%- `a.log`: "),
    listed
  )
  equal(vim.fn.readfile("kept"), { "new" })
  pick("Undo", "Yoi undo")
  see("Restored:\n- `kept`")
  equal(
    { vim.fn.readfile("kept"), vim.fn.readfile("mine"), text("yoi://input") },
    { { "old" }, { "my own" }, "Change them" }
  )
  vim.cmd("Yoi redo")
  see("The turn is back.")
  equal({ vim.fn.readfile("kept"), has(text(), "Finished.") }, { { "new" }, true })
end)

test("a cap stops a turn, is raised, and the turn goes on", function()
  vim.cmd("Yoi budget day lots")
  see("a number of dollars")
  vim.cmd("Yoi budget day 0")
  see("The cap for the day is $0.00")
  vim.cmd("Yoi Spend")
  finish("`:Yoi budget` changes a cap")
  vim.cmd("Yoi budget day 500")
  see("$500.00")
  assert(yoi.status():find("day %$49%d%.%d%d left"), yoi.status())
  vim.cmd("Yoi budget session 20")
  see("The cap for the session is $20.00")
  script({ text = "Spent." })
  vim.cmd("Yoi retry")
  finish("Spent.")
  vim.cmd("Yoi usage")
  see("of $500.00 left")
  see("Cap for the session: $20.00")
  vim.cmd("Yoi budget day none")
  see("is removed")
  equal(has(yoi.status(), "left"), false)
end)

test("a key is stored without being shown", function()
  vim.fn.inputsecret = function()
    return "hush-hush"
  end
  choose("API key")
  vim.cmd("Yoi login openrouter")
  see("openrouter is ready")
  equal(has(text(), "hush-hush"), false)
  vim.cmd("Yoi logout openrouter")
  see("openrouter is not configured")
  vim.cmd("Yoi login nobody")
  see("must be one of")
end)

test("a browser sign-in can be cancelled, or finished from another machine", function()
  local page
  vim.ui.open = function(url)
    page = url
  end
  local function begin()
    page = nil
    pick("Continue with ChatGPT", "Yoi login")
    wait(function()
      return page
    end)
  end
  begin()
  vim.cmd("Yoi cancel")
  see("cancelled")
  begin()
  assert(vim.startswith(page, vim.env.OLLAMA_HOST) and has(text(), page), page)
  local last =
    vim.system({ "curl", "--silent", "--output", "/dev/null", "--write-out", "%{redirect_url}", page }):wait()
  vim.cmd("Yoi login " .. last.stdout)
  see("chatgpt is ready. You are signed in as")
end)

test("help opens without tags", function()
  vim.cmd("noautocmd Yoi help")
  assert(has(text("%"), "KEYS IN THE PANEL"))
end)
