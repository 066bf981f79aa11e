import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { COMMAND, ROOT } from './process.ts';

/** Starts `verdict mcp` under the SDK's own client, until the test ends. */
export async function startMcp({ onTestFinished }, args, { env = {}, program = [process.execPath, COMMAND] } = {}) {
  const [command, ...before] = program;
  const client = new Client({ name: 'test', version: '1.0.0' });
  const launch = { command, args: [...before, 'mcp', ...args], cwd: ROOT, env: { ...process.env, ...env } };
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport(launch), { timeout: 200_000 });
  // From here on the client checks each answer against the tool's output schema.
  const { tools } = await client.listTools();
  const call = async (name, input = undefined, options = {}) => {
    const result = await client.callTool({ name, arguments: input }, { timeout: 200_000, ...options });
    return { text: result.content[0].text, data: result.structuredContent, isError: result.isError ?? false };
  };
  return { client, tools, call };
}
