---@class yoi.Options
---@field cmd? string[] The server and its arguments.
---@field settings? table<string, any> Settings of new sessions, as session/create takes them.

return { cmd = { "yoi-server" }, settings = {} }
