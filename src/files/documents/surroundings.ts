/** What a terminal, kubectl or a Markdown page puts around saved objects. */
export type Surrounding = 'fence' | 'prompt' | 'remark' | 'failure' | 'logs' | 'table';

const PATTERNS: readonly [Surrounding, RegExp][] = [
  ['fence', /^(?:```|~~~)/],
  ['logs', /^==== START logs for /],
  ['failure', /^(?:Error from server|error: |Unable to connect to the server|The connection to the server )/],
  ['remark', /^(?:Warning: |WARNING: |No resources found|[IWE]\d{4} \d\d:\d\d:\d\d|\/\/|Script (?:started|done) on )/],
  ['table', /^(?:(?:NAMESPACE|NAME|LAST SEEN|EVENT)\s+[A-Z]{3}|Name: {2,}\S|[a-z][a-z\d.]*\/[\w.-]+(?: {2}|$))/],
  ['prompt', /^(?:[$%❯➜λ›»](?:\s|$)|PS[ >]|[A-Z]:\\|(?:\(\S+\) )?\[?[\w.-]+@[\w.-]+[: \]$#]|\w*sh-[\d.]+[$#])/],
  [
    'prompt',
    /^(?:[^\s"'-][^"']*?[$#%>❯] |> ?|\++ )?(?:sudo |\w+ )?(?:kubectl|k|oc|helm|kustomize|verdict|cat)(?:\.exe)? /,
  ],
  ['prompt', /^[^"'-][^:"']*[$%❯]\s*$/],
];

/** kubectl writes this straight after a log's last character, which need not end a line. */
export const END_OF_LOGS = '==== END logs for ';

const LONGEST_MATCH = 300;
const ORDINARY_FIELD = /^(?!error:)[a-z][\w./-]*:(?:\s|$)/;

/** Classifies a line that is not indented. Undefined means that it belongs to a document. */
export function surroundingOf(line: string): Surrounding | undefined {
  if (line.startsWith('- ') || ORDINARY_FIELD.test(line)) return undefined;
  const start = line.slice(0, LONGEST_MATCH);
  return PATTERNS.find(([, pattern]) => pattern.test(start))?.[0];
}
