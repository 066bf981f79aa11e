import { finished } from 'node:stream/promises';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Scope } from '../../mcp/scope.ts';
import { createServer } from '../../mcp/server.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { withCluster } from '../cluster.ts';
import { openSaved } from '../examine.ts';
import type { ClusterFlags, JudgingFlags, SavedFlags } from '../flags/common.ts';
import { loadJudging } from '../judging.ts';
import { warn } from '../terminal/output.ts';

export interface McpFlags extends Omit<ClusterFlags, 'context' | 'namespace'>, SavedFlags, JudgingFlags {
  context?: string[];
  namespace?: string[];
  allNamespaces?: boolean;
  logs: boolean;
}

/** Names are fixed now, so that a later `kubectl config use-context` does not move the agent to another cluster. */
async function scopesOf({ context: contexts, namespace, allNamespaces, from, kubeconfig }: McpFlags): Promise<Scope[]> {
  const given = namespace && [...new Set(namespace)];
  if (from) return [{ namespaces: given }];
  return Promise.all(
    (contexts ?? [undefined]).map((context) =>
      withCluster({ kubeconfig, context }, async (client) => ({
        context: client.context,
        namespaces: allNamespaces ? undefined : (given ?? [client.namespace]),
      })),
    ),
  );
}

export async function mcp(flags: McpFlags): Promise<void> {
  const { from, now, kubeconfig, as, asGroup: asGroups, logs } = flags;
  if (!from && now !== undefined) throw new InputError('--now needs --from: a cluster is judged at its own time');
  if (from?.includes('-')) throw new InputError('--from - is not possible here: the agent talks on standard input');
  if (flags.namespace && flags.allNamespaces) throw new InputError('Give -n or -A, not both');
  if ([flags.namespace, flags.context].flat().includes('')) throw new InputError('A namespace or a context is empty');
  const judging = await loadJudging(flags);
  const saved = from && (await openSaved(from, { now, context: flags.context?.[0] }, judging));
  const options = { scopes: await scopesOf(flags), login: { kubeconfig, as, asGroups }, judging, logs, saved };
  const server = serveStdio(() => createServer(options), { onerror: (error) => warn(messageOf(error)) });
  await finished(process.stdin);
  await server.close();
}
