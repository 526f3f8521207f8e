"""An MCP server's tools as a directory of subtools."""
