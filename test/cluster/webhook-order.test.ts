import { afterAll, expect, test } from 'vitest';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { configMap, object, yaml } from '../sources/support.ts';
import { base64, makeCertificate } from '../support/certificate.ts';
import { cluster, hasCluster, IMAGE, NODE_PREFIX, scenario, uniqueName } from '../support/cluster.ts';

const namespace = uniqueName('order');

afterAll(async () => {
  if (!hasCluster) return;
  const made = [`mutatingwebhookconfiguration/operator-${namespace}`, `namespace/${namespace}`];
  await cluster.kubectl(['delete', '--wait=false', '--ignore-not-found', ...made]);
});

/** The late webhook of the scenarios, made to stamp every pod and ConfigMap of its own namespace. */
async function stampingWebhook() {
  const { cert, key } = await makeCertificate('test', `operator-webhook.${namespace}.svc`);
  const patch = base64(JSON.stringify([{ op: 'add', path: '/metadata/annotations/stamped', value: 'yes' }]));
  const text = scenario('webhook-late')
    .replaceAll('__NS__', namespace)
    .replace('__NODE_PREFIX__', NODE_PREFIX)
    .replace('__CA__', base64(cert))
    .replace('15000', '3000')
    .replace('allowed: true', `allowed: true, patchType: 'JSONPatch', patch: '${patch}'`)
    .replace('ValidatingWebhook', 'MutatingWebhook')
    .replace('[lab.example]', '[""]')
    .replace('[CREATE, UPDATE], resources: [providers]', '[CREATE], resources: [pods, configmaps]');
  const tls = object('v1', 'Secret', 'operator-tls', { data: { 'tls.crt': base64(cert), 'tls.key': base64(key) } });
  return [...parseYaml(text, 'scenario'), tls];
}

test.skipIf(!hasCluster)('a webhook that sees its own pods starts, and then sees everything else', async () => {
  const template = {
    metadata: { annotations: { any: 'thing' } },
    spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: IMAGE, command: ['true'] }] },
  };
  const guarded = [configMap('guarded'), object('batch/v1', 'Job', 'guarded', { spec: { template } })];
  const input = yaml(...guarded, ...(await stampingWebhook()), object('v1', 'Namespace', namespace));
  const { code, stdout, stderr } = await cluster.verdict(
    ['apply', '-', '-n', namespace, '--settle=0', '--timeout=3m'],
    { input },
  );
  expect(code, stdout + stderr).toBe(0);

  const { items } = await cluster.get('configmaps,pods', '-n', namespace);
  const stamped = items.filter(({ metadata }) => metadata.annotations?.stamped);
  expect(stamped.map(({ kind, metadata }) => `${kind}/${metadata.name.split('-')[0]}`)).toEqual([
    'ConfigMap/guarded',
    'Pod/guarded',
  ]);
});
