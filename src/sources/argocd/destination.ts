import type { KubeClient } from '../../kube/client.ts';
import { InputError } from '../../model/errors.ts';
import type { SourceOptions } from '../options.ts';
import { withoutCredentials } from '../repository-url.ts';
import type { Application } from './application.ts';

const IN_CLUSTER = /^https:\/\/kubernetes\.default(\.svc(\.cluster\.local)?)?$/;

const bare = (url: string): string => url.toLowerCase().replace(/(:443)?\/*$/, '');

/** An Application meant for production must not land in whichever cluster happens to be current. */
export function checkDestination({ destination }: Application, client: KubeClient, options: SourceOptions): void {
  const { server, name } = destination;
  const isHere =
    (!server || IN_CLUSTER.test(bare(server)) || bare(server) === bare(client.server)) &&
    (!name || name === 'in-cluster' || name === client.context);
  if (isHere || options.cluster?.context) return;
  const current = client.context ? `the current context, ${client.context}` : 'this one';
  throw new InputError(
    `its destination is the cluster ${name || withoutCredentials(server)}, not ${current}. Pass --context to choose the cluster`,
  );
}
