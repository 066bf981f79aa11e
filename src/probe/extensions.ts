import { guessedType } from '../graph/guessed-type.ts';
import { CRD } from '../graph/kinds/cluster.ts';
import { ApiError, isTransient } from '../kube/errors.ts';
import { apiPath, pathOf } from '../kube/paths.ts';
import type { Resource } from '../model/resource.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { at, flagAt, listAt, textAt } from '../model/untrusted.ts';
import { type Probing, type Proof, wholeObject } from './probing.ts';
import { reach } from './reach.ts';
import { creation, customSamples } from './requests.ts';

const CONVERSION_FAILED = /conversion webhook for .* failed/;

export async function probeApiService({ client, signal }: Probing, { body }: Resource): Promise<Proof> {
  const path = apiPath(`${textAt(body, 'spec', 'group')}/${textAt(body, 'spec', 'version')}`);
  try {
    await client.request({ path, retry: false, signal });
    return { outcome: 'serving', message: 'Is available, and answers through the API server' };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { outcome: error.code === 403 ? 'unproven' : 'failing', message: `GET ${path}: ${error.message}` };
  }
}

/** Only a request in another version than the stored one is converted. */
async function probeConversion(probing: Probing, definition: Resource, type: ResourceType): Promise<Proof> {
  const { client, signal, namespaces } = probing;
  const serving: Proof = { outcome: 'serving', message: `Is established, and its webhook converts to ${type.version}` };
  const namespace = type.namespaced ? namespaces[0] : undefined;
  const samples = customSamples(await wholeObject(probing, CRD, definition.name), type.version);
  const attempts = [
    ...samples.map(
      (sample) => async (): Promise<boolean> => Boolean(await creation(probing, type, sample, { namespace }).send()),
    ),
    async (): Promise<boolean> =>
      listAt((await client.request({ path: pathOf(type), query: { limit: 1 }, retry: false, signal })).body, 'items')
        .length > 0,
  ];
  for (const attempt of attempts) {
    try {
      if (await attempt()) return serving;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // A webhook that answers may still refuse a made-up object. Only a failed call quotes the request.
      if (CONVERSION_FAILED.test(error.message)) {
        const wasCalled = !/failed: (Post "|the server |an error on the server)/.test(error.message);
        return wasCalled
          ? { ...serving, message: 'Is established, and its conversion webhook answers' }
          : { outcome: 'failing', message: error.message };
      }
      if (isTransient(error) && !error.message.includes('webhook')) throw error;
    }
  }
  const service = at(definition.body, 'spec', 'conversion', 'webhook', 'clientConfig', 'service');
  return reach(probing, service, 'no request that needs its conversion webhook could be made');
}

export async function probeCrd(probing: Probing, definition: Resource): Promise<Proof> {
  const { client, signal } = probing;
  const spec = at(definition.body, 'spec');
  const versions = listAt(spec, 'versions').filter((version) => flagAt(version, 'served'));
  const [group = '', kind = '', plural = ''] = [
    textAt(spec, 'group'),
    textAt(spec, 'names', 'kind'),
    textAt(spec, 'names', 'plural'),
  ];
  const typeOf = (entry: unknown): ResourceType => {
    const version = textAt(entry, 'name') ?? '';
    const namespaced = textAt(spec, 'scope') === 'Namespaced';
    return { ...guessedType({ apiVersion: `${group}/${version}`, group, kind }), plural, namespaced };
  };
  if (versions.length === 0) return { outcome: 'serving', message: 'Is established, and serves no version' };
  const stored = typeOf(versions.find((version) => flagAt(version, 'storage')) ?? versions[0]);
  try {
    // Clients find a kind through discovery, which follows the definition by a moment.
    const { body } = await client.request({ path: apiPath(stored.apiVersion), retry: false, signal });
    const isListed = listAt(body, 'resources').some((resource) => textAt(resource, 'name') === plural);
    if (!isListed) return { outcome: 'failing', message: `Discovery does not list ${plural} yet` };
    await client.request({ path: pathOf(stored), query: { limit: 1 }, retry: false, signal });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.code !== 403) return { outcome: 'failing', message: error.message };
  }
  const other = versions.find((version) => !flagAt(version, 'storage'));
  const converts = other !== undefined && textAt(spec, 'conversion', 'strategy') === 'Webhook';
  return converts
    ? probeConversion(probing, definition, typeOf(other))
    : { outcome: 'serving', message: 'Is established and served' };
}
