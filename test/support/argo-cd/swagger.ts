import { readFileSync } from 'node:fs';

/** The path of Argo CD's assets/swagger.json. If it is set, every request and answer of the stand-in is held to it. */
const { VERDICT_TEST_ARGOCD_SWAGGER: PATH } = process.env;
const swagger = PATH && JSON.parse(readFileSync(PATH, 'utf8'));

function resolved(schema) {
  if (schema.$ref) return resolved(swagger.definitions[schema.$ref.split('/').at(-1)]);
  const inherited = (schema.allOf ?? []).map((part) => resolved(part).properties);
  return { ...schema, properties: Object.assign({}, schema.properties, ...inherited) };
}

/** Stricter than JSON Schema, in that a field which the description lacks is a fault. */
function faultsIn(value, schema, path) {
  const { type, items, properties, additionalProperties } = resolved(schema);
  // Go writes an absent time as null. The description gets the type of these two wrong.
  if (value === null || /\.(fieldsV1|eventTime|lastObservedTime)$/.test(path)) return [];
  const actual = Array.isArray(value) ? 'array' : typeof value;
  if (actual !== (type === 'integer' ? 'number' : type)) return [`${path} is no ${type}`];
  if (actual === 'array') return value.flatMap((item) => faultsIn(item, items, `${path}[]`));
  if (actual !== 'object') return [];
  return Object.entries(value).flatMap(([key, field]) => {
    const described = properties[key] ?? additionalProperties;
    return described ? faultsIn(field, described, `${path}.${key}`) : `${path}.${key} is not described`;
  });
}

/** `route` is what follows the Application's name. `bodies` has one item, or one for each line of a stream. */
export function departuresFromSwagger(route, query, status, bodies) {
  if (!swagger) return [];
  const name = route === '/resource-tree' ? 'applicationName' : 'name';
  const { parameters, responses } = swagger.paths[`/api/v1/applications/{${name}}${route}`].get;
  const unknown = Object.keys(query).filter((key) => !parameters.some((one) => one.in === 'query' && one.name === key));
  const { schema } = route === '/logs' ? responses[200] : (responses[status] ?? responses.default);
  return [
    ...unknown.map((key) => `${route} has no parameter ${key}`),
    ...bodies.flatMap((body) => faultsIn(JSON.parse(JSON.stringify(body)), schema, route)),
  ];
}
