import { expect, test } from 'vitest';
import { diagnose, logOf, workload } from '../../support/diagnosing.ts';
import { crashLooping, object } from '../../support/objects.ts';

const CONF = object('v1', 'ConfigMap', 'conf', { data: { 'app.conf': '' } });
const mounted = (mountPath, subPath, items) => ({
  spec: { volumes: [{ name: 'conf', configMap: { name: 'conf', items } }] },
  container: { volumeMounts: [{ name: 'conf', mountPath, subPath }] },
});

function causeOf(terminated, lines, options) {
  const web = workload('web', { ...crashLooping(), lastState: { terminated } }, options);
  return diagnose(web, CONF, logOf('web-1-0', lines)).causes[0];
}

const ON_FILE = 'error mounting "/var/lib/kubelet/pods/a/b" to rootfs at "/etc/app.conf": not a directory: unknown';

test.each([
  ['exec: "/app/run": stat /app/run: no such file or directory', {}, 'CommandMissing', 'its image does not have'],
  ['executable file `run` not found in $PATH', {}, 'CommandMissing', 'it runs run,'],
  ['exec: "/app/run": stat /app/run: no such file or directory', mounted('/app'), 'CommandMissing', 'conf hides'],
  ['exec: "sh": executable file not found in $PATH', mounted('/bin'), 'CommandMissing', 'conf hides'],
  ['exec: "run --token x": executable file not found in $PATH', {}, 'CommandMissing', 'one string with spaces'],
  ['exec: "--token=x": executable file not found in $PATH', {}, 'CommandMissing', 'its args replace'],
  [ON_FILE, mounted('/etc/app.conf', 'app.cnf'), 'SubPathWrong', 'did you mean app.conf?'],
  [ON_FILE, mounted('/etc/app.conf'), 'SubPathWrong', 'one is a folder and the other a file'],
])('the runtime says %s: %#', (message, options, diagnosis, words) => {
  const cause = causeOf({ exitCode: 128, reason: 'StartError', message }, [], options);
  expect(cause).toMatchObject({ reason: 'CrashLoop', diagnosis, message: expect.stringContaining(words) });
  expect(cause.message + cause.fix).not.toContain('--token');
});

test.each([
  [127, '/bin/sh: 1: gunicorn: not found', {}, 'CommandMissing'],
  [127, '/entry.sh: line 4: exec: gunicorn: not found', {}, 'CommandMissing'],
  [127, 'bash: line 1: gunicorn: command not found', {}, 'CommandMissing'],
  [127, ['sh: tput: command not found', 'giving up'], {}, undefined],
  [1, 'Error: EISDIR', mounted('/etc/a.conf', 'a.conf', [{ key: 'app.conf', path: 'a.conf' }]), undefined],
  [1, 'error: user: not found', {}, undefined],
  [127, 'app: error while loading shared libraries: libz.so: No such file or directory', {}, undefined],
  [255, 'exec /entry.sh: no such file or directory', {}, 'CommandMissing'],
  [1, 'open /etc/app.conf: is a directory', mounted('/etc/app.conf', 'app.cnf'), 'SubPathWrong'],
  [1, 'open /var/log: is a directory', mounted('/etc/app.conf', 'app.cnf'), undefined],
  [1, 'open /etc/app.conf: is a directory', mounted('/etc/app.conf', 'app.conf'), undefined],
])('exit code %i after %s: %#', (exitCode, line, options, diagnosis) => {
  expect(causeOf({ exitCode }, line, options).diagnosis).toBe(diagnosis);
});

test.each([
  ['container init: mkdir /etc/passwd: not a directory', 'Correct the workingDir'],
  ['environment variable value can\'t contain null(\\x00): "STORE=hunter\\x002": unknown', 'as a file'],
])('the fix fits %s', (message, words) => {
  const cause = causeOf({ exitCode: 128, reason: 'StartError', message }, []);
  expect(cause.fix).toContain(words);
  expect(JSON.stringify(cause)).not.toContain('hunter');
});

test("a shell's word does not prove that a file is absent", () => {
  const { message, fix } = causeOf({ exitCode: 127 }, 'sh: /scripts/app.conf: not found', mounted('/scripts'));
  expect(message).toContain('or the interpreter');
  expect(fix).toContain('Unix line endings');
});
