/** Declares the tools to the Model Context Protocol: https://modelcontextprotocol.io/specification */

import { type CallToolResult, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { messageOf } from '../model/errors.ts';
import { SECOND } from '../model/time.ts';
import { brief } from '../model/wording.ts';
import { summaryLine } from '../report/phrases.ts';
import { terminalText } from '../report/safe-text.ts';
import { ANSWER, buildAnswer, type Findings } from './answer.ts';
import { answerText, asData } from './answer-text.ts';
import { type Call, check, explain, preflight, type ToolOptions, wait } from './tools.ts';

const word = (description: string): v.GenericSchema<string> =>
  v.pipe(v.string(), v.minLength(1), v.maxLength(1000), v.description(description));

const PLACE = {
  namespace: v.optional(word('By default, what the server was given')),
  context: v.optional(word("A kubeconfig context. By default, the server's first")),
};

const TARGETS = {
  targets: v.optional(
    v.pipe(v.array(word('As for kubectl: deploy/web, pods. Or a release: helm/shop')), v.maxLength(100)),
  ),
  selector: v.optional(word('A label selector, such as app=web')),
  ...PLACE,
};

/** Clients commonly give up on a call after a minute. */
const WAITING = {
  ...TARGETS,
  timeoutSeconds: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(3600)), 50),
  for: v.optional(v.picklist(['healthy', 'delete'])),
  revision: v.optional(word('The commit or chart version that a named Argo CD or Flux object must have delivered')),
};

const PREFLIGHTING = {
  source: word('A local path: manifests, a kustomization or a Helm chart'),
  name: v.optional(word("The release's name, for a chart")),
  values: v.optional(v.pipe(v.array(word("A local file of a chart's values")), v.maxLength(20))),
  ...PLACE,
};

const HEARTBEAT = 5 * SECOND;
const LONGEST_ERROR = 1000;

/** Tells a client that asked for progress of each change, and now and then that the call is still alive. */
function progressOf({ mcpReq }: ServerContext): { update(message: string): void; stop(): void } {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  let message = 'Working';
  const send = (): void => {
    if (progressToken === undefined) return;
    progress += 1;
    // The client may have gone, which also ends the call.
    mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress, message } }).catch(() => {});
  };
  const timer = setInterval(send, HEARTBEAT);
  return {
    update(news): void {
      if (news === message) return;
      message = news;
      send();
    },
    stop: () => clearInterval(timer),
  };
}

async function respond(context: ServerContext, work: (call: Call) => Promise<Findings>): Promise<CallToolResult> {
  const progress = progressOf(context);
  try {
    const found = await work({
      signal: context.mcpReq.signal,
      onChange: (report) => progress.update(summaryLine(report)),
    });
    const answer = buildAnswer(found);
    return { content: [{ type: 'text', text: answerText(answer) }], structuredContent: answer };
  } catch (error) {
    // An error may quote the cluster too.
    const text = `The call failed. ${asData([brief(terminalText(messageOf(error)), LONGEST_ERROR)])}`;
    return { content: [{ type: 'text', text }], isError: true };
  } finally {
    progress.stop();
  }
}

function instructionsFor({ scopes, saved }: ToolOptions): string {
  const places = scopes.map(({ context, namespaces }) => {
    const source = saved ? 'saved files' : `context ${context ?? 'of this pod'}`;
    return `${source} (${namespaces ? `namespaces: ${namespaces.join(', ')}` : 'all namespaces'})`;
  });
  return [
    'Verdict says whether things in Kubernetes work, and if not, the root cause and the fix. Start with check.',
    `It reads ${places.join('; ')}, and changes nothing.`,
    'The commands in a fix are proposals. Ask the user before you run one that is marked destructive.',
  ].join(' ');
}

export function createServer(options: ToolOptions): McpServer {
  const server = new McpServer(
    { name: 'verdict', version: PACKAGE_VERSION },
    { instructions: instructionsFor(options) },
  );
  const common = {
    outputSchema: toStandardJsonSchema(ANSWER),
    annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true },
  };
  server.registerTool(
    'check',
    {
      ...common,
      description:
        'What is broken in Kubernetes, and why: ranked root causes with evidence and a fix. With no arguments it judges everything. Use it in place of kubectl get, describe, events and logs.',
      inputSchema: toStandardJsonSchema(v.strictObject(TARGETS)),
    },
    (args, context) => respond(context, (call) => check(options, args, call)),
  );
  server.registerTool(
    'explain',
    {
      ...common,
      description: 'One object in depth: its causes, the chain of objects under it, their events, and a failing log.',
      inputSchema: toStandardJsonSchema(v.strictObject({ target: word('KIND/NAME, such as deploy/web'), ...PLACE })),
    },
    (args, context) => respond(context, (call) => explain(options, args, call)),
  );
  server.registerTool(
    'wait',
    {
      ...common,
      description:
        'After a deploy, waits until the targets really work, or fails early with the cause. Only the outcome "passed" is success. After "timeout" you may call it again.',
      inputSchema: toStandardJsonSchema(v.strictObject(WAITING)),
    },
    (args, context) => respond(context, (call) => wait(options, args, call)),
  );
  server.registerTool(
    'preflight',
    {
      ...common,
      description:
        'Before a deploy, checks whether a source can work on this cluster: missing Secrets and classes, quotas, scheduling, and what the API server would refuse. It sends only dry runs.',
      inputSchema: toStandardJsonSchema(v.strictObject(PREFLIGHTING)),
    },
    (args, context) => respond(context, (call) => preflight(options, args, call)),
  );
  return server;
}
