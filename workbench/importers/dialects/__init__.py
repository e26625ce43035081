"""The message dialects and tool definitions that every container of logs is made of."""
