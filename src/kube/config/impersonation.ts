import { InputError } from '../../model/errors.ts';
import { type Fields, fieldsAt, textAt, textsAt } from '../../model/untrusted.ts';

/** The Impersonate-* headers. Each flag replaces its own field of the kubeconfig's user, as in kubectl. */
export function impersonationHeaders(
  user: Fields,
  flags: { as?: string; asGroups?: readonly string[] },
): Record<string, string[]> {
  const name = flags.as || textAt(user, 'as');
  const uid = textAt(user, 'as-uid');
  const extra = fieldsAt(user, 'as-user-extra');
  const wanted: [string, readonly string[]][] = [
    ['impersonate-user', name ? [name] : []],
    ['impersonate-uid', uid ? [uid] : []],
    ['impersonate-group', flags.asGroups?.length ? flags.asGroups : textsAt(user, 'as-groups')],
    ...Object.keys(extra).map((key): [string, string[]] => [`impersonate-extra-${escaped(key)}`, textsAt(extra, key)]),
  ];
  const headers = wanted.filter(([, values]) => values.length > 0);
  if (!name && headers.length > 0) throw new InputError('Impersonating a group also needs a user: pass --as');
  return Object.fromEntries(headers.map(([header, values]) => [header, values.map(headerValue)]));
}

function escaped(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
}

/** Node writes headers as Latin-1, and the server reads them as UTF-8. */
function headerValue(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new InputError('A name to impersonate cannot hold a control character');
  return Buffer.from(text).toString('latin1');
}
