import type { BodyOf } from '../../../graph/kind.ts';
import { CRD } from '../../../graph/kinds/cluster.ts';
import type { Resource } from '../../../model/resource.ts';
import { conditionOf, describeCondition } from '../../conditions.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { serviceLinks, withProbe } from './serving.ts';

type Crd = Resource<BodyOf<typeof CRD>>;

function read(crd: Crd, context: Context): Finding {
  const { spec } = crd.body;
  const names = conditionOf(crd.body, 'NamesAccepted');
  if (names?.holds === false) {
    return {
      state: 'blocked',
      reason: 'NamesRejected',
      message: 'Its names clash with those of another CRD',
      since: names.since,
      evidence: [describeCondition(names)],
      fix: editFix('Choose other names', crd, context),
    };
  }
  const established = conditionOf(crd.body, 'Established');
  if (!established?.holds) {
    const evidence = established ? [describeCondition(established)] : [];
    return {
      state: 'slow',
      reason: 'NotEstablished',
      message: 'Is not established yet',
      since: established?.since,
      evidence,
    };
  }
  // With one version there is nothing to convert, and the webhook is never called.
  const converts = spec?.conversion?.strategy === 'Webhook' && (spec.versions?.length ?? 0) > 1;
  const links = serviceLinks(converts ? [spec.conversion?.webhook?.clientConfig?.service] : [], 'needs');
  const schema = conditionOf(crd.body, 'NonStructuralSchema');
  const notes = schema?.holds ? [describeCondition(schema)] : undefined;
  return withProbe({ state: 'working', reason: 'Ready', message: 'Is established', notes, links }, context);
}

export const crdRule: Rule<Crd['body']> = { name: 'definition', kinds: [CRD], read };
