// What the command uses of the MCP SDK. Its two entry points share classes, so they must be in one bundle.
export { McpServer } from '@modelcontextprotocol/server';
export { serveStdio } from '@modelcontextprotocol/server/stdio';
