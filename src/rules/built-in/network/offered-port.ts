import type { Resource } from '../../../model/resource.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import type { Service } from './backends.ts';

/** A finding for an Ingress or route that names a port, by number or by name, that its Service does not have. */
export function readMissingPort(
  route: Resource<unknown>,
  service: Service,
  port: string | number | undefined,
  context: Context,
): Finding | undefined {
  const { ports = [], type } = service.body.spec ?? {};
  const isOffered = ports.some((offered) => offered.name === port || offered.port === port);
  if (isOffered || port === undefined || ports.length === 0 || type === 'ExternalName') return undefined;
  const meant = ports.find((offered) => [offered.targetPort, String(offered.port)].includes(String(port)))?.port;
  const isQuoted = String(meant) === port;
  return {
    state: 'blocked',
    reason: 'PortMissing',
    message: `Service ${service.name} has no port ${isQuoted ? `named "${port}"` : port}`,
    since: editedAt(route),
    evidence: [
      `Its ports are ${ports.map((offered) => (offered.name ? `${offered.port} (${offered.name})` : offered.port)).join(', ')}`,
    ],
    fix: editFix(
      meant ? `Change the backend's port to the number ${meant}` : "Correct the backend's port",
      route,
      context,
    ),
  };
}
