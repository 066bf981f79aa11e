import { render } from 'preact';
import { App } from './app.tsx';
import { ClientStore } from './client-store.ts';
import { stayConnected } from './stay-connected.ts';

const store = new ClientStore();
render(<App store={store} />, document.body);
// So that the keys that scroll work at once.
if (document.activeElement === document.body) document.querySelector('main')?.focus();
void stayConnected(store);
