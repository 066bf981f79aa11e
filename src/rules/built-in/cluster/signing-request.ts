import type { BodyOf } from '../../../graph/kind.ts';
import { SIGNING_REQUEST } from '../../../graph/kinds/cluster.ts';
import type { Resource } from '../../../model/resource.ts';
import { conditionOf, describeCondition } from '../../conditions.ts';
import type { Finding } from '../../finding.ts';
import { kubectl } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';

type SigningRequest = Resource<BodyOf<typeof SIGNING_REQUEST>>;

function read({ name, body }: SigningRequest, context: Context): Finding {
  const signer = body.spec?.signerName ? `signer ${body.spec.signerName}` : 'its signer';
  // These conditions hold by being there: the API allows no other status than True.
  const refusal = conditionOf(body, 'Denied') ?? conditionOf(body, 'Failed');
  if (refusal) {
    return {
      state: 'failed',
      reason: 'SigningRefused',
      message: refusal.type === 'Denied' ? 'Was denied' : `Was refused by ${signer}`,
      since: refusal.since,
      evidence: [describeCondition({ ...refusal, holds: true })],
      fix: 'Correct the request and create it again: a refusal is final',
    };
  }
  if (body.status?.certificate) return { state: 'working', reason: 'Completed', message: 'Its certificate is issued' };
  const approval = conditionOf(body, 'Approved');
  if (approval) {
    const fix = `Check that a controller runs for ${signer}`;
    return {
      state: 'slow',
      reason: 'NotIssued',
      message: `Is approved, and waits for ${signer}`,
      since: approval.since,
      fix,
    };
  }
  const fix = {
    text: 'Check who asks and for what; if you trust it, approve it',
    command: kubectl(context, ['certificate', 'approve', name]),
  };
  return { state: 'slow', reason: 'NotApproved', message: 'Waits for approval', fix };
}

export const signingRequestRule: Rule<SigningRequest['body']> = {
  name: 'signing-request',
  kinds: [SIGNING_REQUEST],
  read,
};
