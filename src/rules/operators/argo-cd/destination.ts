import type { Resource } from '../../../model/resource.ts';
import { type Fields, textAt } from '../../../model/untrusted.ts';

const THIS_CLUSTER = /^https:\/\/kubernetes\.default(\.svc(\.cluster\.local)?)?(:443)?\/?$/;

/** Whether an Application that was read through Argo CD's API came with the objects of its destination. */
export type Sight = 'seen' | 'unseen';

/** It is part of the object, so that a snapshot keeps it. */
export function withSight(application: Fields, destination: Sight): Fields {
  return { ...application, derived: { destination } };
}

export function sightOf({ body }: Resource): string | undefined {
  return textAt(body, 'derived', 'destination');
}

/** The destination's server or name, or `in-cluster` for the cluster that the Application is in. */
export function clusterOf(application: Fields): string {
  const server = textAt(application, 'spec', 'destination', 'server');
  if (server !== undefined) return THIS_CLUSTER.test(server) ? 'in-cluster' : server;
  return textAt(application, 'spec', 'destination', 'name') ?? 'in-cluster';
}
