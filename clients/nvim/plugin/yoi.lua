vim.api.nvim_create_user_command("Yoi", function(command)
  require("yoi").run(command)
end, {
  desc = "Talk to a model through yoi-server",
  nargs = "*",
  bang = true,
  range = true,
  complete = function(lead, line)
    return require("yoi").complete(lead, line)
  end,
})
