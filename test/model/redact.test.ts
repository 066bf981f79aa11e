import { expect, test } from 'vitest';
import { logRedactor, redactText } from '../../src/model/redact.ts';
import { brief } from '../../src/model/wording.ts';

const LEAK = 'Zq9LEAK7x';
const KEY_LINE = `MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJT${LEAK}`;

/** `§` is the secret, which must turn into `***` with nothing else changed. */
test.each([
  "unable to clone 'https://ci:§@git.example.com/shop.git': authentication required",
  'dial postgres://app:§@db:5432/app?sslmode=disable, redis://:§@cache:6379',
  'https://§@github.com/a/b.git@main',
  'mongodb://root:§@a:27017,b:27017/admin',
  'open bob:§@tcp(db:3306)/x failed',
  'connect to bob:§@db.shop:5432 failed',
  'Get "https://x.example.com/a?access_token=§&page=2": EOF',
  'GET /health?key=§ 401',
  'https://a.blob.core.windows.net/c?sv=2020&sig=§',
  'environment variable value can\'t contain null(\\x00): "KEYSTORE=§',
  'host=db user=app password=§ dbname=shop',
  'Server=db;User Id=sa;Password=§;Encrypt=true',
  'helm template . --set auth.rootPassword=§ --set license.key=§ --set-string smtp.pass=§,image.tag=1.2',
  'AWS_SECRET_ACCESS_KEY=§ SECRET_KEY_BASE=§',
  'password = "§"',
  '{"user":"app","client_secret":"§","api_key": "§"}',
  '{\\"token\\":\\"§\\",\\"host\\":\\"db\\"}',
  "{'password': '§', 'port': 5432}",
  '{"auths":{"r.example.com":{"auth":"§"}}}',
  'Config{Host:"db", Password:"§"}',
  'map[host:db password:§]',
  'login failed, password: § (user app)',
  'X-Api-Key: §',
  '<user>app</user><password>§</password>',
  '{"name":"DB_PASSWORD","value":"§"}',
  'core.EnvVar{Name:"API_TOKEN", Value:"§"}',
  'Authorization: Bearer §',
  'authorization: token §',
  '401 for Bearer §: at frame 1',
  'mysqladmin ping -u root -p§ failed',
  'curl -s -u admin:§ http://a',
  'login --password § --user app',
  'Post "https://hooks.slack.com/services/T01/B02/§": timeout',
  '\x1b[36mpassword\x1b[0m=§ ok',
  'cannot patch Secret db: {"data":{§}}',
])('hides the secret in %s', (template) => {
  const expected = template.replaceAll('§', '***');
  expect(redactText(template.replaceAll('§', LEAK))).toBe(expected);
  expect(redactText(expected)).toBe(expected);
});

test.each([
  [`https://ci:${LEAK}/x+y@git.example.com/a`, 'https://ci:***@git.example.com/a'],
  [`amqp://app:p@ss/${LEAK}#1@mq:5672/`, 'amqp://app:***@mq:5672/'],
  [`https://${LEAK}:x-oauth-basic@github.com`, 'https://***@github.com'],
  [`{"password":"a \\" b ${LEAK}","user":"app"}`, '{"password":"***","user":"app"}'],
  [`db:\n  password: |-\n    ${LEAK}\n    more\n  host: db`, 'db:\n  password: ***\n  host: db'],
  [`password="cut ${LEAK}`, 'password="***'],
  [`password=a&b,${LEAK} next`, 'password=*** next'],
  ['db:\n  password: swordfish\n  host: db', 'db:\n  password: ***\n  host: db'],
  [`bad eyJhbGciOiJI.eyJzdWIiOiIx.${LEAK} given`, 'bad *** given'],
  [`bad ghp_${LEAK.repeat(4)}.`, 'bad ***.'],
  [btoa(`-----BEGIN RSA PRIVATE KEY-----\n${KEY_LINE}`), '***'],
  [
    `key -----BEGIN PRIVATE KEY-----\n${KEY_LINE}\n-----END PRIVATE KEY----- is bad`,
    'key -----BEGIN PRIVATE KEY-----***\n-----END PRIVATE KEY----- is bad',
  ],
  [`"-----BEGIN EC PRIVATE KEY-----\\n${KEY_LINE}`, '"-----BEGIN EC PRIVATE KEY-----***'],
])('hides the secret in %s', (text, expected) => {
  expect(redactText(text)).toBe(expected);
  expect(redactText(expected)).toBe(expected);
});

test.each([
  "Access denied for user 'app'@'10.0.0.7' (using password: YES)",
  'FATAL: password authentication failed for user "app"',
  'dial tcp 10.0.0.7:5432: connect: connection refused',
  'secret "db-password" not found',
  'Secret "api-token": tls.crt is missing',
  "couldn't find key password in Secret shop/db-secret: not-found-1",
  'reconciling secret=shop/db-login --tls-secret=webhook-tls secretName=db1',
  `pull registry:5000/app:1.2@sha256:${'0123abcd'.repeat(8)} failed`,
  `oci://registry:5000/app@sha256:${'0123abcd'.repeat(8)}`,
  `app:1.2@sha256:${'01234567'.repeat(8)}`,
  '0123abcd'.repeat(8),
  'failed to fetch anonymous token: Get "https://auth.example.com/token?scope=repository%3Aa": EOF',
  'failed to fetch oauth token: 401 Unauthorized',
  'failed to get token: oauth2: cannot fetch token: x509: unknown authority',
  'failed to refresh credentials: NoCredentialProviders: no valid providers',
  'invalid password: required',
  'open /run/secrets/token: no such file or directory',
  'image vault-token:1.2.3 and host auth-token:8080',
  'ssh://git@github.com/a/b.git and git@github.com:a/b.git',
  'https://example.com:8443/users/ann@example.com',
  'User "oidc:ann@example.com" cannot list resource "secrets"',
  'Applied revision: main@sha1:0123abcd',
  'automountServiceAccountToken=false PWD=/app bypass=proxy1 proxy_pass=http://a',
  'no basic auth credentials; Basic authentication failed; Bearer token is missing',
  'www-authenticate: Bearer realm="https://auth.example.com"',
  'kubectl create secret generic db --from-literal=password=VALUE --docker-password=<password>',
  '-----BEGIN CERTIFICATE-----',
])('leaves %s', (text) => {
  expect(redactText(text)).toBe(text);
});

test('a text is redacted before it is shortened', () => {
  expect(brief(`${'a '.repeat(30)}token=${'Z'.repeat(200)}${LEAK} end`, 100)).not.toMatch(/LEAK|ZZ/);
});

test('a private key is hidden line by line, also when the log begins inside it', () => {
  const key = [KEY_LINE, 'c2hvcnQ=', '-----END PRIVATE KEY-----', 'ready'];
  expect(key.map(logRedactor())).toEqual(['***', '***', '-----END PRIVATE KEY-----', 'ready']);
  expect(['-----BEGIN PRIVATE KEY-----', 'c2hvcnQ='].map(logRedactor())[1]).toBe('***');
});
