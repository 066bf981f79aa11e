import { isApplication, type Ref, refKey } from '../model/ref.ts';
import { type Fields, listAt, textAt } from '../model/untrusted.ts';
import { listing } from '../model/wording.ts';
import { clusterOf, withSight } from '../rules/operators/argo-cd/destination.ts';
import { refOfEntry } from '../rules/operators/argo-cd/resources.ts';
import { ApplicationApi, type ApplicationName, type ArgoConnection } from './api.ts';
import type { Requests } from './requests.ts';
import { inReadingOrder, nodesOf, type TreeNode } from './resource-tree.ts';

/** A node, with the API of the Application that may read it. */
export interface Located {
  node: TreeNode;
  api: ApplicationApi;
}

interface Application {
  object: Fields;
  api: ApplicationApi;
}

export interface Trees {
  root: Ref;
  /** The Applications whose trees were read or tried, by key. */
  applications: Map<string, Application>;
  /** In the order to read them. */
  nodes: Located[];
  /** The kubeconfig context for suggested commands. */
  context: string;
  warnings: string[];
}

interface TreeOptions {
  requests: Requests;
  asked: ReadonlySet<string>;
  unhealthy: ReadonlySet<string>;
  signal: AbortSignal | undefined;
}

/** Of an app of apps, the root included. */
const MOST_APPLICATIONS = 20;
/** A command without a context would run on whichever cluster is the current one, which may be the wrong one. */
const UNKNOWN_CONTEXT = 'YOUR-CONTEXT';

function refOfApplication(object: Fields): Ref {
  const [namespace, name = ''] = ['namespace', 'name'].map((field) => textAt(object, 'metadata', field));
  return { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', namespace, name };
}

/** Joins trees. A graph is of one cluster: it can hold several only while they share no namespace or cluster-scoped name. */
class Forest {
  readonly applications: Trees['applications'] = new Map();
  readonly located = new Map<string, Located>();
  /** The names of the Applications whose trees had to be left out. */
  readonly clashing: string[] = [];
  readonly #clusterOfPlace = new Map<string, string>();

  /** `nodes` is undefined if the tree could not be read. Gives the Applications in it that this Argo CD manages. */
  add({ object, api }: Application, nodes: readonly TreeNode[] | undefined): TreeNode[] {
    const ref = refOfApplication(object);
    const isSeen = nodes !== undefined && this.#takePlaces(object, nodes);
    this.applications.set(refKey(ref), { object: withSight(object, isSeen ? 'seen' : 'unseen'), api });
    if (nodes && !isSeen) this.clashing.push(ref.name);
    if (!isSeen) return [];
    for (const node of nodes) if (!this.located.has(node.key)) this.located.set(node.key, { node, api });
    return clusterOf(object) === 'in-cluster' ? nodes.filter((node) => isApplication(node.ref)) : [];
  }

  /** `argocd cluster add` names a cluster after its context. */
  get context(): string {
    const [cluster = 'in-cluster', ...others] = new Set(this.#clusterOfPlace.values());
    return others.length > 0 || cluster === 'in-cluster' || cluster.includes('://') ? UNKNOWN_CONTEXT : cluster;
  }

  /** False if another cluster has one of its places already. */
  #takePlaces(application: Fields, nodes: readonly TreeNode[]): boolean {
    const cluster = clusterOf(application);
    const declared = listAt(application, 'status', 'resources').flatMap(refOfEntry);
    const places = [...declared, ...nodes.map(({ ref }) => ref)].map((ref) => ref.namespace ?? refKey(ref));
    if (places.some((place) => (this.#clusterOfPlace.get(place) ?? cluster) !== cluster)) return false;
    for (const place of places) this.#clusterOfPlace.set(place, cluster);
    return true;
  }
}

/** Reads an Application and its resource tree, and those of the Applications in that tree. */
export async function readTrees(
  connection: ArgoConnection,
  name: ApplicationName,
  { requests, asked, unhealthy, signal }: TreeOptions,
): Promise<Trees> {
  const readNodes = ({ object, api }: Application): Promise<TreeNode[] | undefined> =>
    requests.attempt(`the resource tree of ${refOfApplication(object).name}`, async (signal) =>
      nodesOf(await api.tree(signal), asked),
    );
  const readChild = async ({ ref }: TreeNode): Promise<Application[]> => {
    const api = new ApplicationApi(connection, ref);
    const object = await requests.attempt(`the resource tree of ${ref.name}`, (signal) => api.application(signal));
    return object ? [{ object, api }] : [];
  };

  const api = new ApplicationApi(connection, name);
  const object = await api.application(signal);
  const root = refOfApplication(object);
  const forest = new Forest();
  const found = new Set([refKey(root)]);
  for (let level = [{ object, api }]; level.length > 0; ) {
    const trees = await Promise.all(level.map(readNodes));
    const children = level.flatMap((application, index) => forest.add(application, trees[index]));
    const next = inReadingOrder(children, asked, unhealthy)
      .filter(({ key }) => !found.has(key))
      .slice(0, MOST_APPLICATIONS - found.size);
    for (const { key } of next) found.add(key);
    level = (await Promise.all(next.map(readChild))).flat();
  }

  const { applications, located, clashing, context } = forest;
  const nodes = [...located.values()].map(({ node }) => node);
  const clash = `Check ${listing(clashing)} separately: another cluster in this report has the same namespaces or names`;
  return {
    root,
    applications,
    nodes: inReadingOrder(nodes, asked, unhealthy).flatMap(({ key }) => located.get(key) ?? []),
    context,
    warnings: clashing.length > 0 ? [clash] : [],
  };
}
