import { readValues } from '../../deploy/read-values.ts';
import { listing } from '../../model/wording.ts';
import { printableJson } from '../../report/safe-text.ts';
import { dumpYaml } from '../../syntax/yaml.ts';
import { withCluster } from '../cluster.ts';
import { releaseNamed } from '../deploying.ts';
import { EXIT } from '../exit-codes.ts';
import type { ClusterFlags } from '../flags/common.ts';
import { print, warn } from '../terminal/output.ts';

export interface ValuesFlags extends ClusterFlags {
  output: 'yaml' | 'json';
  showSecrets?: boolean;
}

export function values(name: string, revision: number | undefined, flags: ValuesFlags): Promise<number> {
  return withCluster(flags, async (client) => {
    const { values, masked, hidden } = await readValues(client, releaseNamed(name, flags, client), revision);
    const shown = flags.showSecrets ? values : masked;
    await print(flags.output === 'json' ? `${printableJson(JSON.stringify(shown, null, 2))}\n` : dumpYaml(shown));
    if (hidden.length > 0 && !flags.showSecrets)
      warn(`Hid the value of ${listing(hidden, 10)}. To save values that you can deploy, give --show-secrets`);
    return EXIT.ok;
  });
}
