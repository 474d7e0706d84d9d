---@class yoi.Options
---@field cmd? string[] The server and its arguments.
---@field settings? table<string, any> Settings of new sessions, as session/create takes them.
---@field send_file_name? boolean Whether each message tells the model which file is on the screen.

return { cmd = { "yoi-server" }, settings = {}, send_file_name = true }
