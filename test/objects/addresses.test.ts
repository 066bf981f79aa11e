import { expect, test } from 'vitest';
import { addressesInSetting } from '../../src/objects/addresses.ts';

const found = (name, value) =>
  addressesInSetting(name, value).map(({ host, port }) => (port ? `${host}:${port}` : host));

test.each([
  ['DB_HOST', 'db', ['db']],
  ['CART_ADDR', 'cart:7070', ['cart:7070']],
  ['BROKERS', 'kafka-0:9092,kafka-1:9092', ['kafka-0:9092', 'kafka-1:9092']],
  ['DATABASE_URL', 'postgres://shop:p@ss/w:rd@db.shop.svc:5432/shop?ssl=off', ['db.shop.svc:5432']],
  ['SPRING_DATASOURCE_URL', 'jdbc:mysql://mysql:3306/shop', ['mysql:3306']],
  ['TARGET', 'dns:///orders:50051', ['orders:50051']],
  ['CONNECTION', 'Server=sql:1433;User=sa;Password=hunter2', ['sql:1433']],
  ['app.yaml', 'db:\n  host: pg\n  password: hunter2\n', ['pg']],
])('%s=%s is a call', (name, value, wanted) => {
  expect(found(name, value)).toEqual(wanted);
});

test.each([
  ['DB_NAME', 'postgres'],
  ['DB_PASSWORD', 'hunter2:5432'],
  ['API_TOKEN', 'https://hunter2'],
  ['IMAGE', 'redis:7'],
  ['LISTEN_ADDR', 'web:8080'],
  ['DB_HOST', 'localhost'],
  ['BACKUP_URL', 's3://bucket/path'],
])('%s=%s is none', (name, value) => {
  expect(found(name, value)).toEqual([]);
});
