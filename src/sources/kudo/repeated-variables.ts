import { listAt, textAt } from '../../model/untrusted.ts';
import { containersOf, podTemplateOf } from '../../objects/pod-template.ts';
import type { Manifest } from '../../plan/plan.ts';

/**
 * KUDO's create lets a container set a variable twice, and the last wins, but a server-side apply refuses that. An
 * earlier value that `$(NAME)` may read stays, and the server names it.
 */
export function dropOverriddenVariables(manifest: Manifest): void {
  for (const container of containersOf(podTemplateOf(manifest))) {
    const variables = listAt(container, 'env');
    const last = new Map(variables.map((variable, index) => [textAt(variable, 'name'), index]));
    if (last.size === variables.length) continue;
    container.env = variables.filter((variable, index) => {
      const name = textAt(variable, 'name');
      const end = last.get(name) ?? index;
      const isRead = (later: unknown): boolean => textAt(later, 'value')?.includes(`$(${name})`) === true;
      return index === end || variables.slice(index + 1, end + 1).some(isRead);
    });
  }
}
