// No test, and no program that a test starts, may reach the user's own cluster or caches.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const home = mkdtempSync(join(tmpdir(), 'verdict-home-'));
const INHERITED =
  /^(KUBECONFIG|KUBECACHEDIR|KUBERNETES_SERVICE_.*|XDG_.*|HELM_.*|ARGOCD_.*|GITHUB_.*|NODE_EXTRA_CA_CERTS|(NO|FORCE)_COLOR)$/;

process.env.VERDICT_TEST_REAL_CA_CERTS ??= process.env.NODE_EXTRA_CA_CERTS ?? '';
for (const name of Object.keys(process.env)) if (INHERITED.test(name)) delete process.env[name];
process.env.VERDICT_TEST_REAL_HOME ??= process.env.HOME;
Object.assign(process.env, { HOME: home, USERPROFILE: home });

afterAll(() => rmSync(home, { recursive: true, force: true }));
