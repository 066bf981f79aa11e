import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { InputError, messageOf } from '../model/errors.ts';
import { type AppOptions, createApp } from './app.ts';

export interface Listening {
  url: string;
  close(): void;
}

export async function listen(address: string, port: number, options: AppOptions): Promise<Listening> {
  const server = createServer(getRequestListener(createApp(options).fetch));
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
