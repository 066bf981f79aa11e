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

export function Name({ object: { kind, name } }: { object: Pick<Ref, 'kind' | 'name'> }): VNode {
  return (
    <span class="name">
      <span class="kind">{kind}/</span>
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
