export type Labels = Record<string, string>;

export interface LabelRequirement {
  key?: string;
  operator?: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: LabelRequirement[];
}

export function meets({ key = '', operator, values = [] }: LabelRequirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (operator === 'Exists') return value !== undefined;
  if (operator === 'DoesNotExist') return value === undefined;
  // Only node affinity has these two.
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  const isListed = value !== undefined && values.includes(value);
  return operator === 'In' ? isListed : operator === 'NotIn' && !isListed;
}

export function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels = {}): boolean {
  for (const key in matchLabels) if (labels[key] !== matchLabels[key]) return false;
  return matchExpressions.every((requirement) => meets(requirement, labels));
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): LabelRequirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions];
}

/** `app=web`, `env in (prod, staging)`. */
export function formatRequirement({ key, operator, values = [] }: LabelRequirement): string {
  if (operator === 'Exists') return `the label ${key}`;
  if (operator === 'DoesNotExist') return `no label ${key}`;
  const sign = { In: '=', NotIn: '!=', Gt: '>', Lt: '<' }[operator ?? ''];
  if (values.length === 1 && sign) return `${key}${sign}${values[0]}`;
  return `${key} ${operator === 'NotIn' ? 'not in' : 'in'} (${values.join(', ')})`;
}

/** `app=web,tier=front`. */
export function formatLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .sort()
    .join(',');
}
