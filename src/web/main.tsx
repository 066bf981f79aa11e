import { render } from 'preact';
import { App } from './app.tsx';
import { ClientStore } from './client-store.ts';
import { stayConnected } from './stay-connected.ts';

const mirror = new ClientStore();
render(<App mirror={mirror} />, document.body);
void stayConnected(mirror);
