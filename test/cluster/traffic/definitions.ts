// Traefik starts a provider only when all of its kinds are served. These definitions take any fields, and have no defaults.

const KINDS = {
  'traefik.io/v1alpha1': `IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP ServersTransport
    ServersTransportTCP TLSOption TLSStore TraefikService`,
  'gateway.networking.k8s.io/v1': 'GatewayClass Gateway HTTPRoute GRPCRoute TLSRoute BackendTLSPolicy ReferenceGrant',
};

export const DEFINITIONS = Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
  kinds.split(/\s+/).map((kind) => {
    const [group, version] = apiVersion.split('/');
    const plural = `${kind.toLowerCase().replace(/cy$/, 'cie').replace(/ss$/, 'sse')}s`;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const served = { served: true, schema, subresources: { status: {} } };
    const older = kind === 'ReferenceGrant' ? [{ name: 'v1beta1', storage: false, ...served }] : [];
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
      spec: {
        group,
        scope: kind === 'GatewayClass' ? 'Cluster' : 'Namespaced',
        names: { kind, plural },
        versions: [{ name: version, storage: true, ...served }, ...older],
      },
    };
  }),
);
