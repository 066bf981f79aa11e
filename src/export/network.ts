const ADDRESS = `
local address = ((status.loadBalancer or {}).ingress or {})[1]
if address then return health("Healthy", "Has the address " .. (address.ip or address.hostname or "of its load balancer")) end
`;

export const INGRESS_SCRIPT = `${ADDRESS}
local class = spec.ingressClassName or annotations["kubernetes.io/ingress.class"]
if class == nil then
  local advice = "Set ingressClassName, or check that the default class's controller publishes addresses."
  return waiting("No controller has published an address", editedAt(), deadline(DEADLINE), advice)
end
local advice = "Check that it runs, and that its own Service has an address to publish."
  .. " If that cannot have one, set an address (Traefik: providers.kubernetesIngress.ingressEndpoint.ip or .hostname)."
return waiting("The controller for class " .. class .. " has published no address", editedAt(), deadline(DEADLINE), advice)
`;

export const SERVICE_SCRIPT = `
if spec.type ~= "LoadBalancer" then return health("Healthy", "Needs no load balancer") end
if (spec.externalIPs or {})[1] then return health("Healthy", "Has the address " .. spec.externalIPs[1]) end
${ADDRESS}
local advice = "See its events. If there are none, install a load balancer controller or use another type of Service."
return waiting("Its load balancer has no address", editedAt(), deadline(DEADLINE), advice)
`;
