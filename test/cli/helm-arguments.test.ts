import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { isOn, parseHelmArguments, wordsOf } from '../../src/cli/helm/arguments.ts';
import { hasTools, tool } from '../support/cluster.ts';

test.each([
  ['shop chart -i --wait', '-i --wait'],
  ['-f a.yaml shop --set a=1,b=2 chart --version 1.0', '--values=a.yaml --set=a=1,b=2 --version=1.0'],
  ['-if a.yaml -f=b.yaml -fc.yaml shop chart', '-i --values=a.yaml --values=b.yaml --values=c.yaml'],
  ['--wait shop --dry-run=server chart --description -x', '--wait --dry-run=server --description=-x'],
  ['--set= --later=1 -- shop chart', '--set= --later=1'],
])('helm upgrade %s', (typed, passedOn) => {
  const { positionals, flags } = parseHelmArguments('upgrade', typed.split(' '), {});
  expect([positionals, wordsOf(flags).join(' ')]).toEqual([['shop', 'chart'], passedOn]);
});

test('the flags for the cluster become the variables that Helm gives a plugin', () => {
  const typed = '-nshop --kube-as-group a --kube-as-group=b --kube-insecure-skip-tls-verify web';
  expect(
    parseHelmArguments('upgrade', typed.split(' '), { HELM_NAMESPACE: 'default', HELM_KUBECONTEXT: 'prod' }),
  ).toEqual({
    positionals: ['web'],
    flags: [],
    env: {
      HELM_NAMESPACE: 'shop',
      HELM_KUBECONTEXT: 'prod',
      HELM_KUBEASGROUPS: 'a,b',
      HELM_KUBEINSECURE_SKIP_TLS_VERIFY: 'true',
    },
  });
});

test.each([
  ['--dry-run', true],
  ['--dry-run=client', true],
  ['--dry-run=none', false],
  ['--dry-run --dry-run=false', false],
])('%s is a dry run: %s', (typed, expected) => {
  expect(isOn(parseHelmArguments('upgrade', typed.split(' '), {}).flags, 'dry-run')).toBe(expected);
});

test.skipIf(!hasTools).each([
  [3, 'upgrade'],
  [3, 'install'],
  [4, 'upgrade'],
  [4, 'install'],
])("a flag of Helm %i's %s takes the next word only if its help says so", (major, verb) => {
  const help = execFileSync(tool(`helm${major}`), [verb, '--help']).toString();
  const flags = [...help.matchAll(/^ +(?:-\w, )?(--[\w-]+)( \w+)?(\[=\S*)? {2}/gm)];
  const takesNext = (flag) => parseHelmArguments(verb, [flag, 'next'], {}).positionals.length === 0;
  expect(flags.length).toBeGreaterThan(50);
  const wrong = flags.filter(([, flag, type, optional]) => takesNext(flag) !== Boolean(type && !optional));
  expect(wrong.map(([, flag]) => flag)).toEqual([]);
});
