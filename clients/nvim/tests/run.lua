-- Drives the plugin as a user would, against the real server. The script named test sets up the environment.
local folder = vim.fs.dirname(vim.fs.abspath(arg[0]))
local support = dofile(folder .. "/support.lua")

for _, name in ipairs({ "fixtures", "panel", "turns", "subcommands" }) do
  local file = assert(loadfile(("%s/%s.lua"):format(folder, name)))
  setfenv(file, setmetatable({}, { __index = vim.tbl_extend("keep", support, _G) }))()
end
os.exit(support.failures())
