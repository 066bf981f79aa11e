import { type ExportOptions, healthKeys } from '../../export/health-keys.ts';
import { dumpYaml } from '../../syntax/yaml.ts';
import { print } from '../terminal/output.ts';

export interface ExportFlags extends Omit<ExportOptions, 'kinds'> {
  output: 'patch' | 'helm';
}

const USE = {
  patch: '# Apply with: kubectl -n argocd patch configmap argocd-cm --patch-file FILE\n',
  helm: '# Values for the argo-cd Helm chart\n',
};

/** The patch has no kind on purpose: `kubectl apply` would drop the ConfigMap's other keys, and so must refuse it. */
export async function exportArgocd(kinds: readonly string[], { output, ...options }: ExportFlags): Promise<void> {
  const keys = healthKeys({ ...options, kinds });
  await print([USE[output], dumpYaml(output === 'helm' ? { configs: { cm: keys } } : { data: keys })]);
}
