import type { KubeClient } from '../../kube/client.ts';
import { textAt } from '../../model/untrusted.ts';

export interface Capabilities {
  version?: string;
  /** `apps/v1` and `apps/v1/Deployment`. */
  apis: string[];
}

export async function fetchCapabilities(client: KubeClient | undefined, signal?: AbortSignal): Promise<Capabilities> {
  const version = textAt(await client?.request({ path: '/version', signal }), 'body', 'gitVersion');
  return { version, apis: apisOf((await client?.discover({ signal }))?.all ?? []) };
}

export function apisOf(types: readonly { apiVersion: string; kind: string }[]): string[] {
  return [...new Set(types.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
}

/** Helm heeds these only in a render with no cluster. */
export function capabilityFlags({ version, apis }: Capabilities): string[] {
  return [...(version ? [`--kube-version=${version}`] : []), ...apis.map((api) => `--api-versions=${api}`)];
}
