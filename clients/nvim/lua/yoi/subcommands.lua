-- The words that may follow :Yoi.
local account = require("yoi.account")
local approvals = require("yoi.approvals")
local draft = require("yoi.draft")
local pickers = require("yoi.pickers")
local session = require("yoi.session")
local spending = require("yoi.spending")
local undo = require("yoi.undo")

---@class yoi.Subcommand
---@field run fun(...: string) It runs in a coroutine.
---@field arguments? integer How many words it takes at most.
---@field choices? string[] What completes its first argument.

---@type table<string, yoi.Subcommand>
return {
  allow = { run = approvals.allow },
  always = { run = approvals.always },
  budget = { run = spending.budget, arguments = 2, choices = spending.PERIODS },
  cancel = { run = session.cancel },
  changes = { run = undo.changes },
  commands = { run = pickers.command },
  compact = { run = session.compact },
  deny = { run = approvals.deny },
  detach = { run = draft.detach },
  help = {
    run = function()
      vim.cmd.sview(vim.fn.fnameescape(vim.api.nvim_get_runtime_file("doc/yoi.txt", false)[1]))
    end,
  },
  jobs = { run = pickers.job },
  login = { run = account.login, arguments = 1 },
  logout = { run = account.logout, arguments = 1 },
  mcp = { run = account.mcp, arguments = 1 },
  mode = { run = pickers.mode, arguments = 1, choices = pickers.MODES },
  model = { run = pickers.model, arguments = 1 },
  new = { run = session.leave },
  options = { run = approvals.options },
  redo = { run = undo.redo },
  retry = { run = session.retry },
  save = { run = pickers.save },
  sessions = { run = pickers.session },
  undo = { run = undo.undo },
  usage = { run = spending.usage },
}
