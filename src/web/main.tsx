import { render } from 'preact';
import { App } from './app.tsx';
import { Mirror } from './mirror.ts';
import { stayConnected } from './stay-connected.ts';

const mirror = new Mirror();
render(<App mirror={mirror} />, document.body);
void stayConnected(mirror);
