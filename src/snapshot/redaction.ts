import { type Fields, isFields } from '../model/untrusted.ts';
import type { Rule } from '../rules/rule.ts';

/** Fields that hold users' values, whatever the kind: arguments, inline Helm values, parameters, embedded files. */
const VALUE_FIELD = new RegExp(
  `^(${[
    'args|arguments|commands?|cmd|script|flags|\\w+(Args|Arguments|Flags|Opts)|(java|jvm)Options',
    'values(Object|Inline|Content|Files|Yaml)?|\\w+Values|set|substitute|patch(es)?|patchesStrategicMerge|patchesJson6902',
    'parameters|params|fileParameters|results|outputs|templates|storedTemplates|vars|variables|envVars|extraEnv',
    'stringData|binaryData|encryptedData|userData(Base64)?|networkData|inline|raw|content|manifests?',
    '(\\w*[cC]onfig(uration)?)|\\w*Conf|\\w*Properties|headers',
  ].join('|')})$`,
);

const CREDENTIAL_FIELD =
  /(password|passwd|passphrase|token|apikey|accesskey|secretkey|privatekey|clientsecret|credentials?|^secret|dsn|connectionstring)$/i;
const ENV_FIELD = /(^env|Env)(s|Vars|ironment(Variables)?)?$/;
const URL_LOGIN = /(\b[a-z][a-z0-9+.-]{0,20}:\/\/)[^\s/@]{1,500}@/gi;
const ASSIGNED_CREDENTIAL = /((?:password|passwd|token|secret|api_?key|signature|\bsig)=)[^\s&"']+/gi;
/** How the kubelet quotes a hook that failed, and the runtime a probe that timed out. */
const QUOTED_COMMAND =
  /(lifecycle hook \(|command ").{1,4000}?(?=\) for Container|" timed out)|(?<=command ').{1,4000}?(?=' exited with)/gs;
const QUOTED_VALUES = /\b(env|args|command|data|stringData|values|parameters|last-applied-configuration)\\*"?:/i;

/** Annotations are where tools keep copies of objects. A short plain one is a switch or a name. */
function isPlainAnnotation([key, value]: [string, unknown]): boolean {
  return (
    typeof value === 'string' &&
    value.length <= 200 &&
    !/[{\n]/.test(value) &&
    !CREDENTIAL_FIELD.test(key) &&
    !/applied/.test(key)
  );
}

function isSensitive(key: string, value: unknown, holder: Fields): boolean {
  if (key === 'values' && 'operator' in holder) return false;
  if (key === 'value') return 'name' in holder || 'path' in holder || ('key' in holder && !('effect' in holder));
  if (key === 'data') return !Array.isArray(value);
  // Entries with a name and a value lose the value above; maps and NAME=VALUE lists go whole.
  if (ENV_FIELD.test(key))
    return isFields(value) || [value].flat().some((item) => typeof item === 'string' && item.includes('='));
  if (key === 'kubeConfig' || /Ref$/.test(key)) return typeof value === 'string' && key === 'kubeConfig';
  return (
    VALUE_FIELD.test(key) || (CREDENTIAL_FIELD.test(key) && typeof value !== 'object' && typeof value !== 'boolean')
  );
}

/** The API server and kubectl quote whole pod templates and patches in their errors. */
function withoutQuotedObject(text: string): string {
  const start = text.indexOf('{');
  if (start < 0 || !QUOTED_VALUES.test(text.slice(start))) return text;
  // A message that was cut short has no closing brace.
  const end = text.lastIndexOf('}');
  const isWhole = text.split('{').length === text.split('}').length;
  return `${text.slice(0, start)}{…}${isWhole ? text.slice(end + 1) : ''}`;
}

/** A message without the logins, commands and objects that it quotes. */
export function redactedText(text: string): string {
  return withoutQuotedObject(text)
    .replace(URL_LOGIN, '$1')
    .replace(ASSIGNED_CREDENTIAL, '$1…')
    .replace(QUOTED_COMMAND, '$1…');
}

export function redactedAnnotations(annotations: Fields): Fields {
  return Object.fromEntries(Object.entries(annotations).filter(isPlainAnnotation));
}

/** A copy of part of a custom object without anything that could be a secret, except what its rule `keeps`. */
export function redacted(value: unknown, keeps?: Rule['keeps']): unknown {
  if (typeof value === 'string') return redactedText(value);
  if (Array.isArray(value)) return value.map((item) => redacted(item, keeps));
  if (!isFields(value)) return value;
  const entries = Object.entries(value).map(([key, field]) => {
    if (isSensitive(key, field, value)) return [key, keeps?.fields?.[key]?.(field)];
    return [key, redacted(key === 'annotations' && isFields(field) ? redactedAnnotations(field) : field, keeps)];
  });
  return Object.fromEntries(entries.filter(([, field]) => field !== undefined));
}
