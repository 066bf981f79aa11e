import { type Fields, isFields } from '../../model/untrusted.ts';

/** Fields that hold users' values, whatever the kind: arguments, inline Helm values, parameters, embedded files. */
const VALUE_FIELD = new RegExp(
  `^(${[
    'args|arguments|command|script|extraArgs|additionalArgs|javaOptions',
    'values(Object|Inline|Content|Files)?|helmValues|set|substitute|patch(es)?|patchesStrategicMerge|patchesJson6902',
    'parameters|params|fileParameters|results|outputs|templates|storedTemplates|vars|variables|envVars|extraEnv',
    'stringData|binaryData|encryptedData|userData(Base64)?|networkData|inline|raw|content|manifests?',
    '(\\w*[cC]onfig(uration)?)|\\w*Conf|\\w*Properties|headers',
  ].join('|')})$`,
);

const CREDENTIAL_FIELD =
  /(password|passwd|passphrase|token|apikey|accesskey|secretkey|privatekey|clientsecret|credentials?|^secret|dsn|connectionstring)$/i;
const URL_LOGIN = /(\b[a-z][a-z0-9+.-]{0,20}:\/\/)[^\s/@]{1,500}@/gi;

/** Annotations are where tools keep copies of objects. A short plain one is a switch or a name. */
function isPlainAnnotation([key, value]: [string, unknown]): boolean {
  return typeof value === 'string' && value.length <= 200 && !/[{\n]/.test(value) && !CREDENTIAL_FIELD.test(key);
}

function isSensitive(key: string, value: unknown, holder: Fields): boolean {
  if (key === 'values' && 'operator' in holder) return false;
  if (key === 'value') return 'name' in holder || 'path' in holder;
  if (key === 'data' || key === 'env') return isFields(value);
  if (key === 'kubeConfig' || /Ref$/.test(key)) return typeof value === 'string' && key === 'kubeConfig';
  return (
    VALUE_FIELD.test(key) || (CREDENTIAL_FIELD.test(key) && typeof value !== 'object' && typeof value !== 'boolean')
  );
}

export function withoutLogins(text: string): string {
  return text.replace(URL_LOGIN, '$1');
}

export function redactedAnnotations(annotations: Fields): Fields {
  return Object.fromEntries(Object.entries(annotations).filter(isPlainAnnotation));
}

/** A copy of part of a custom object without anything that could be a secret. */
export function redacted(value: unknown): unknown {
  if (typeof value === 'string') return withoutLogins(value);
  if (Array.isArray(value)) return value.map(redacted);
  if (!isFields(value)) return value;
  const kept = Object.entries(value).filter(([key, field]) => !isSensitive(key, field, value));
  return Object.fromEntries(
    kept.map(([key, field]) => [
      key,
      redacted(key === 'annotations' && isFields(field) ? redactedAnnotations(field) : field),
    ]),
  );
}
