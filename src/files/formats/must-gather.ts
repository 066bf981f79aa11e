/** `oc adm must-gather` and `oc adm inspect`: https://github.com/openshift/oc/tree/main/pkg/cli/admin/inspect */

import { timeOf } from '../../model/time.ts';
import { type Fields, fieldsAt } from '../../model/untrusted.ts';
import { type BundleFormat, type FileRole, logRole } from './format.ts';

const LOG =
  /\/namespaces\/(?<namespace>[^/]+)\/pods\/(?<pod>[^/]+)\/(?<container>[^/]+)\/[^/]+\/logs\/(?:current|(?<previous>previous))(?:\.insecure)?\.log$/;
const LIST = /\/(?:namespaces\/(?<namespace>[^/]+)|cluster-scoped-resources)\/[^/]+\/[^/]+\.yaml$/;

/** Go's default format, once for the start and once for the end. The objects are saved early on. */
function parseStart(text: string): number | undefined {
  const [, day, time, hours, minutes] = /^(\S{10}) (\S{8})\S{0,10} ([+-]\d\d)(\d\d)/.exec(text) ?? [];
  return timeOf(`${day}T${time}${hours}:${minutes}`);
}

/** A Secret's values are replaced by their lengths, which would make every Helm release look damaged. */
function dropReleaseRecord(object: Fields): void {
  if (object.type === 'helm.sh/release.v1') delete fieldsAt(object, 'data').release;
}

export const MUST_GATHER: BundleFormat = {
  name: 'must-gather',
  marker: /\/(?:namespaces\/[^/]+\/core\/(?:pods|events)|cluster-scoped-resources\/core\/nodes\/[^/]+)\.yaml$/,
  roleOf(path): FileRole | undefined {
    if (path.endsWith('/timestamp')) return { holds: 'start time', parse: parseStart };
    const list = LIST.exec(path);
    if (!list) return logRole(LOG.exec(path));
    return { holds: 'objects', listOf: { namespace: list.groups?.namespace }, amend: dropReleaseRecord };
  },
};
