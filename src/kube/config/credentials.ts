import { InputError } from '../../model/errors.ts';
import { at, textAt } from '../../model/untrusted.ts';
import type { PluginCall } from './exec-plugin.ts';
import type { KubeconfigEntry } from './kubeconfig.ts';
import { readNamedFile, readPem } from './pem.ts';

export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
  /** When to fetch it anew, on the local clock. */
  expires?: number;
}

export interface Credentials {
  current(): Promise<Credential>;
  /** Reports that the server turned a credential down. Says whether there is now another to try. */
  renew(rejected: Credential): Promise<boolean>;
}

/** Kubelets and certificate tools rotate files in place. */
const REREAD_FILES_MS = 60_000;

export async function credentialsFor(source: PluginCall): Promise<Credentials> {
  // Like kubectl, never send a credential in the clear.
  if (source.endpoint.url.protocol === 'http:') return cached(async () => ({}));
  const first = await storedCredential(source.user);
  if (first.authorization || first.cert || !at(source.user.fields, 'exec')) {
    return cached(() => rereadOrKeep(source.user, first));
  }
  return cached(async () => {
    const { runPlugin } = await import('./exec-plugin.ts');
    const { token, ...rest } = await runPlugin(source);
    return { ...rest, authorization: token && bearer(token) };
  });
}

/** However many requests need a credential at once, it is fetched once. */
function cached(fetch: () => Promise<Credential>): Credentials {
  let held: Credential | undefined;
  let fetching: Promise<Credential> | undefined;
  const current = async (): Promise<Credential> => {
    if (held && Date.now() < (held.expires ?? Number.POSITIVE_INFINITY)) return held;
    fetching ??= fetch()
      .then((fetched) => (held = fetched))
      .finally(() => (fetching = undefined));
    return fetching;
  };
  return {
    current,
    async renew(rejected: Credential): Promise<boolean> {
      if (held === rejected) held = undefined;
      const next = await current();
      return next.authorization !== rejected.authorization || next.cert !== rejected.cert;
    },
  };
}

/** A file may be absent for a moment while it is replaced. */
async function rereadOrKeep(user: KubeconfigEntry, first: Credential): Promise<Credential> {
  try {
    return { ...(await storedCredential(user)), expires: Date.now() + REREAD_FILES_MS };
  } catch {
    return { ...first, expires: Date.now() + 1000 };
  }
}

async function storedCredential(user: KubeconfigEntry): Promise<Credential> {
  const cert = await readPem(user, 'client-certificate');
  const key = cert && (await readPem(user, 'client-key'));
  if (cert && !key) throw new InputError("The kubeconfig's user has a client-certificate but no client-key");
  const token = await storedToken(user);
  const username = textAt(user.fields, 'username');
  if (token && username) throw new InputError("The kubeconfig's user has both a token and a username; keep one");
  if (!username) return { cert, key, authorization: token && bearer(token) };
  const pair = `${username}:${at(user.fields, 'password') ?? ''}`;
  return { cert, key, authorization: `Basic ${Buffer.from(pair).toString('base64')}` };
}

async function storedToken({ fields, folder }: KubeconfigEntry): Promise<string | undefined> {
  const inline = textAt(fields, 'token');
  const path = textAt(fields, 'tokenFile');
  if (!path) return inline ?? providerToken(at(fields, 'auth-provider'));
  try {
    const token = (await readNamedFile(folder, path, 'tokenFile')).trim();
    if (token === '') throw new InputError("The kubeconfig's tokenFile is empty");
    return token;
  } catch (error) {
    if (inline) return inline;
    throw error;
  }
}

function providerToken(provider: unknown): string | undefined {
  const name = textAt(provider, 'name');
  if (name === undefined) return undefined;
  if (name !== 'oidc') {
    const plugin = { gcp: ' (gke-gcloud-auth-plugin)', azure: ' (kubelogin)' }[name] ?? '';
    throw new InputError(`kubectl no longer has the auth-provider "${name}"; use a credential plugin${plugin}`);
  }
  const token = textAt(provider, 'config', 'id-token');
  if (!token) throw new InputError("The kubeconfig's oidc auth-provider has no id-token; run kubectl once to get one");
  return token;
}

function bearer(token: string): string {
  const trimmed = token.trim();
  if (/[^ -~]/.test(trimmed)) throw new InputError('The token holds a line break or a character that is not ASCII');
  return `Bearer ${trimmed}`;
}
