-- The view against the fixtures that every language shares. clients/fixtures/README.md explains them.
local render = require("yoi.render")
local view = require("yoi.view")

local function shown(turns, plan)
  local lines = {}
  local function add(...)
    table.insert(lines, table.concat({ ... }, " "))
  end
  local function add_tool(tool, input)
    local keys = vim.tbl_keys(vim.json.decode(input))
    table.sort(keys)
    add("tool:", tool.name, tool.status, "(" .. table.concat(keys, " ") .. ")")
    if tool.content then
      add("result:", render.text(tool.content):match("[^\n]*"))
    end
    if tool.diff then
      add("diff:", tool.diff.path)
    end
  end
  for _, turn in ipairs(turns) do
    add("turn:", turn.id, turn.retries and "retries " .. turn.retries)
    for _, message in ipairs(turn.messages) do
      add(message.role == "user" and "user: " .. render.text(message.content) or "reply: " .. message.model)
      for _, block in ipairs(message.blocks) do
        if block.tool then
          add_tool(block.tool, block.text)
        else
          add(block.type .. ":", block.text)
        end
      end
    end
    for _, block in ipairs(turn.streaming) do
      add("streaming:", block.text)
    end
    for _, notice in ipairs(turn.notices) do
      add(notice.type .. ":", notice.code, notice.model)
    end
    if turn.stopReason then
      add("end:", turn.stopReason, turn.error and turn.error.data.kind)
    end
  end
  for _, step in ipairs(plan or {}) do
    add("plan:", step.text, step.status)
  end
  return lines
end

local paths = vim.fn.glob(plugin .. "/../fixtures/*.json", true, true)
assert(#paths > 0, "there are no fixtures")
for _, path in ipairs(paths) do
  test(vim.fs.basename(path) .. " looks the same live and stored", function()
    local fixture = vim.json.decode(table.concat(vim.fn.readfile(path)), { luanil = { object = true } })
    local turns = fixture.joined and view.of_history(fixture.joined) or {}
    equal(shown(turns), fixture.shownOnJoining or {})
    for _, event in ipairs(fixture.events) do
      view.follow(turns, event.method, event.params)
    end
    equal(shown(turns, turns[#turns].plan), fixture.shown)
    equal(shown(view.of_history(fixture.history), fixture.history.plan), fixture.shown)
  end)
end
