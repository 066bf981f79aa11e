import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { InputError, messageOf } from '../model/errors.ts';
import { MINUTE } from '../model/time.ts';
import { type AppOptions, createApp } from './app.ts';

/** Longer than that of the proxies in front, which would otherwise send requests down connections that are closing. */
const KEEP_ALIVE = 2 * MINUTE;

export interface Listening {
  url: string;
  close(): void;
}

export async function listen(address: string, port: number, options: AppOptions): Promise<Listening> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE }, getRequestListener(createApp(options).fetch));
  await once(server.listen(port, address), 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'it is in use; choose another with --port' : messageOf(error);
    throw new InputError(`Cannot listen on port ${port} of ${address}: ${why}`);
  });
  return {
    url: `http://${address.includes(':') ? `[${address}]` : address}:${(server.address() as AddressInfo).port}/`,
    close(): void {
      server.close().closeAllConnections();
    },
  };
}
