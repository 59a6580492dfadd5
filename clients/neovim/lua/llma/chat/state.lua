---@class llma.Question
---@field params table Of `llma/approve` or `llma/ask`.
---@field came_unseen boolean The chat was scrolled up when it came.
---@field answer fun(result: table)

---@class llma.ChatState
---@field session? string
---@field watched? string The session that the transcript shows.
---@field mode 'ask'|'agent'|'plan'
---@field model? string The user's choice.
---@field figures table The last `llma/transcript/changed`.
---@field source? integer The buffer that the user came from.
---@field selection? { label: string, locate: fun(): table? }
---@field running table<string, true> By session.
---@field questions table<string, llma.Question> By session.
return { mode = 'ask', figures = {}, running = {}, questions = {} }
