// The token is kept for this tab only, and sent as a header: a cookie would go to every port of the host.
// Several servers may share a host, each under its own prefix.
const TOKEN = `verdict-token:${location.pathname}`;

export const hasToken = (): boolean => sessionStorage.getItem(TOKEN) !== null;

export function keepToken(token: string): void {
  sessionStorage.setItem(TOKEN, token);
}

/** The path is relative, so that the page works under a proxy's prefix too. */
export function fetchApi(path: string, signal: AbortSignal, headers: Record<string, string> = {}): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const authorization: Record<string, string> = token === null ? {} : { authorization: `Bearer ${token}` };
  return fetch(`api/v1/${path}`, { signal, headers: { ...headers, ...authorization } });
}
