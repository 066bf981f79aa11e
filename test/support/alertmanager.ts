import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { scratch, start } from './process.ts';

const { VERDICT_TEST_ALERTMANAGER: PROGRAM } = process.env;

export const hasAlertmanager = Boolean(PROGRAM);

/** Serves on loopback until the test ends, and gives the address. */
export async function listenOnLoopback({ onTestFinished }, handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A real Alertmanager on loopback, with a receiver. `notified` grows with each alert that the receiver is sent. */
export async function startAlertmanager(test) {
  const notified = [];
  const receiver = await listenOnLoopback(test, async (request, response) => {
    notified.push(...(await json(request)).alerts);
    response.end();
  });
  const config = {
    route: { receiver: 'test', group_by: ['...'], group_wait: '0s', group_interval: '1s' },
    receivers: [{ name: 'test', webhook_configs: [{ url: receiver, send_resolved: true }] }],
  };
  let running = null;
  let address = '127.0.0.1:0';
  async function run() {
    const folder = scratch({ 'config.yaml': JSON.stringify(config) });
    running = start(PROGRAM, [
      `--config.file=${join(folder, 'config.yaml')}`,
      `--storage.path=${folder}`,
      `--web.listen-address=${address}`,
      '--web.external-url=http://127.0.0.1/',
      '--cluster.listen-address=',
    ]);
    const listening = /Listening on" address=(\S+)/;
    await test.expect.poll(() => running.output.stderr, { interval: 50 }).toMatch(listening);
    [, address] = listening.exec(running.output.stderr);
  }
  async function stop() {
    running.child.kill('SIGKILL');
    await running.done;
  }
  test.onTestFinished(stop);
  await run();
  const url = `http://${address}`;
  const firing = async () => (await fetch(`${url}/api/v2/alerts`)).json();
  /** `run` starts it again at the same address, with nothing remembered. */
  return { url, notified, firing, stop, run };
}
