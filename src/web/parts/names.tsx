import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Ref } from '../../model/ref.ts';
import type { Release } from '../../wire/served.ts';
import { PageContext } from '../page-context.ts';

export const TOOLS: Record<Release['tool'], string> = {
  helm: 'Helm release',
  verdict: 'Verdict release',
  argocd: 'Argo CD Application',
};

/** For where what it waits for is shown next to it. */
export const withoutWaiting = (message: string): string => message.replace(/; waiting for \S+ \(\w+\)$/, '');

export function Name({ object: { kind, name } }: { object: Pick<Ref, 'kind' | 'name'> }): VNode {
  return (
    <span class="name" title={`${kind}/${name}`}>
      <span class="kind">
        {kind}
        <span class="slash">/</span>
      </span>
      <wbr />
      {name}
    </span>
  );
}

export function Where({ namespace, context }: { namespace?: string; context: string }): VNode | null {
  const { hasSeveralContexts, onlyNamespace } = useContext(PageContext);
  const words = [hasSeveralContexts && context, namespace !== onlyNamespace && namespace].filter(Boolean);
  return words.length > 0 ? <span class="where">{words.join(' / ')}</span> : null;
}
