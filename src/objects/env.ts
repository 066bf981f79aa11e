import { textAt } from '../model/untrusted.ts';

/** A container's `env` with only the last of each name, which wins. An earlier value that `$(NAME)` may read stays. */
export function withoutOverriddenVariables(variables: readonly unknown[]): unknown[] {
  const last = new Map(variables.map((variable, index) => [textAt(variable, 'name'), index]));
  return variables.filter((variable, index) => {
    const name = textAt(variable, 'name');
    const end = last.get(name) ?? index;
    const isRead = (later: unknown): boolean => textAt(later, 'value')?.includes(`$(${name})`) === true;
    return index === end || variables.slice(index + 1, end + 1).some(isRead);
  });
}
