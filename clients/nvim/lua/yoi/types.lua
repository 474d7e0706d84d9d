---@meta
-- The parts of the protocol that several modules read. protocol.md explains them.

---@class yoi.Diff
---@field path string
---@field oldText? string
---@field newText string
---@field deleted? boolean
---@field note? string

---@class yoi.Part
---@field type string
---@field text? string
---@field synthetic? boolean
---@field path? string
---@field startLine? integer
---@field endLine? integer
---@field toolCallId? string
---@field name? string
---@field arguments? string
---@field input? table
---@field title? string
---@field content? yoi.Part[]
---@field isError? boolean
---@field status? string
---@field diff? yoi.Diff

---@class yoi.Failure
---@field message string
---@field data? { kind: string }

---@class yoi.Notice
---@field type "retry"|"fallback"|"warning"
---@field code string
---@field message string
---@field model? string
---@field createdAt? string

---@class yoi.Job
---@field jobId string
---@field command string
---@field status string
---@field exitCode? integer
---@field ports integer[]

---@alias yoi.Plan { text: string, status: string }[]
