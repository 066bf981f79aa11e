import { expect, test } from 'vitest';
import { brief } from '../../src/model/wording.ts';
import { Mask } from '../../src/objects/mask.ts';

const secret = (stringData) => ({ kind: 'Secret', metadata: { name: 'orders-db' }, stringData });

function maskOf(stringData) {
  const mask = new Mask();
  mask.learn(secret(stringData));
  return mask;
}

const VALUE = `p@ss/w "o"&rd's-ONE`;

test.each([
  ['as it is', VALUE],
  ["by Go's urlquery", 'p%40ss%2Fw+%22o%22%26rd%27s-ONE'],
  ['by encodeURIComponent', encodeURIComponent(VALUE)],
  ['with small hex digits', 'p%40ss%2fw%20%22o%22%26rd%27s-ONE'],
  ['in JSON', JSON.stringify(VALUE).slice(1, -1)],
  ["in Go's JSON", JSON.stringify(VALUE).slice(1, -1).replace('&', '\\u0026')],
  ['in base64', btoa(VALUE)],
  ['in hex', Buffer.from(VALUE).toString('hex')],
])('a value is hidden when written %s', (_, form) => {
  expect(maskOf({ a: VALUE }).text(`got ${form} here`)).toBe('got *** here');
});

test.each([
  ['encodeURIComponent', encodeURIComponent(VALUE)],
  ["Go's urlquery", 'p%40ss%2Fw+%22o%22%26rd%27s-ONE'],
  ["Python's quote", 'p%40ss/w%20%22o%22%26rd%27s-ONE'],
])('a value as long as a file is hidden when written by %s', (_, form) => {
  expect(maskOf({ a: VALUE.repeat(500) }).text(`got ${form.repeat(500)} here`)).toBe('got *** here');
});

test.each(['a', 'ab', 'abc'])('a value is hidden inside the base64 of %s:value', (user) => {
  expect(maskOf({ a: VALUE }).text(btoa(`${user}:${VALUE}`))).toMatch(/^\w{0,7}\*\*\*[\w=]{0,4}$/);
});

test('a long value is hidden even if something else cut it', () => {
  const token = 'Tp00xp01xp02xp03xp04xp05xp06xp07xp08xp09x';
  expect(maskOf({ token }).text(`a ${token.slice(0, 25)}... b ${token.slice(-20)}`)).toBe('a ***... b ***');
});

test('a value is hidden wherever the shortening of a message cut it', () => {
  const value = 'horse battery!staple#9';
  for (let before = 170; before <= 230; before += 1) {
    const message = `${'a'.repeat(before)}${value}${'b'.repeat(400 - before)}`;
    expect(maskOf({ value }).text(brief(message))).not.toMatch(/horse b|aple#9/);
  }
});

test("a value is hidden in Python's JSON", () => {
  expect(maskOf({ a: 'Kennwört1' }).text('got Kennw\\u00f6rt1')).toBe('got ***');
});

test('overlapping values, and the password of a URL, are hidden', () => {
  const mask = maskOf({ a: 'abcdef12', b: 'ef123456', url: 'postgres://app:Sw0rdfish@db/shop' });
  expect(mask.text('abcdef123456 and Sw0rdfish')).toBe('*** and ***');
});

test("a value that is part of an object's name stays", () => {
  expect(maskOf({ user: 'orders' }).text('Secret/orders-db')).toBe('Secret/orders-db');
});

test('of a Secret that merely came by, hosts, users and plain words stay', () => {
  const mask = new Mask();
  mask.learnCredentials(secret({ DB_HOST: 'db.shop.svc', username: 'shop_app', engine: 'postgres', pw: 'Sw0rdfish' }));
  expect(mask.text('postgres shop_app db.shop.svc Sw0rdfish')).toBe('postgres shop_app db.shop.svc ***');
});

test('every sentence of a report is masked, and no name or code', () => {
  const word = 'Sw0rdfish';
  const cause = (text) => ({
    reason: word,
    message: text,
    evidence: [text],
    fix: text,
    steps: [{ text, command: text }],
  });
  const report = (text) => ({
    resources: [{ notes: [text], suspect: cause(text) }],
    causes: [cause(text)],
    warnings: [text],
  });
  expect(maskOf({ word }).texts(report(word))).toEqual(report('***'));
});

test.each(['learn', 'learnCredentials'])('%s hides the credentials inside a file, also on their own', (method) => {
  const mask = new Mask();
  mask[method](
    secret({
      'app.yaml': 'host: db.shop\npassword: "horse battery9"\nauth: required\ntlsSecret: shop-tls\n',
      env: 'MQ=amqp://a:Mq-word1@mq\nDB=postgres://a:Db-word2@db\nexport API_TOKEN=Sw0rdfish\n',
      '.dockerconfigjson': '{"auths":{"r":{"username":"builder","password":"Reg-word3"}}}',
    }),
  );
  expect(mask.text('horse battery9, Sw0rdfish, Mq-word1, Db-word2, Reg-word3')).toBe('***, ***, ***, ***, ***');
  expect(mask.text('db.shop required shop-tls builder')).toBe('db.shop required shop-tls builder');
});
