import { ApiError, isTransient } from '../kube/errors.ts';
import { groupKindOf, type Ref } from '../model/ref.ts';
import { at, listAt, textAt } from '../model/untrusted.ts';
import { brief, count } from '../model/wording.ts';
import { type Probing, type Proof, wholeObject } from './probing.ts';
import { reach } from './reach.ts';
import { type DryRun, requestsReaching } from './requests.ts';

/** One answer samples one API server and one backend. */
const SAMPLES = 3;

/** A patch that does not fit our sample gives a 500 too, which names no webhook and never passes. */
const ABOUT_A_WEBHOOK = /webhook|operation does not apply|json ?patch/i;

/** What one dry run shows of a webhook: proof, or why it is none. */
async function ask(request: DryRun, webhook: unknown, isMutating: boolean): Promise<Proof | string> {
  const name = textAt(webhook, 'name');
  const serving: Proof = { outcome: 'serving', message: `Answered a dry-run ${request.title}` };
  const error = await request.send().then(
    () => undefined,
    (reason: unknown) => reason,
  );
  if (error !== undefined) {
    if (!(error instanceof ApiError)) throw error;
    // A webhook chooses the code of its denial, so only the message tells the cases apart.
    if (error.message.includes(`admission webhook "${name}" denied the request`)) return serving;
    if (error.message.includes(`failed calling webhook "${name}"`))
      return { outcome: 'failing', message: error.message };
    if (isTransient(error) && !ABOUT_A_WEBHOOK.test(error.message)) throw error;
    // Validation comes after the mutating webhooks and before the validating ones.
    const isDenial = /admission webhook "|ValidatingAdmissionPolicy/.test(error.message);
    const hasGotPast = !isDenial && (error.reason === 'AlreadyExists' || (isMutating && error.code === 422));
    if (!hasGotPast) return `a dry-run ${request.title} did not get that far: ${brief(error.message, 200)}`;
  }
  if (textAt(webhook, 'failurePolicy') === 'Ignore')
    return 'its failurePolicy is Ignore, so a dry run succeeds whether or not it answers';
  return listAt(webhook, 'matchConditions').length > 0 ? 'its matchConditions may keep a dry run from it' : serving;
}

async function probeWebhook(probing: Probing, webhook: unknown, isMutating: boolean): Promise<Proof> {
  let obstacle: string | undefined;
  for await (const request of requestsReaching(probing, webhook)) {
    let answer = await ask(request, webhook, isMutating);
    for (let sent = 1; sent < SAMPLES && typeof answer !== 'string' && answer.outcome === 'serving'; sent++) {
      answer = await ask(request, webhook, isMutating);
    }
    if (typeof answer !== 'string') return answer;
    obstacle ??= answer;
  }
  const why = `webhook ${textAt(webhook, 'name')}: ${obstacle ?? 'no request that it takes could be made'}`;
  return reach(probing, at(webhook, 'clientConfig', 'service'), why);
}

export async function probeAdmission(probing: Probing, subject: Ref): Promise<Proof> {
  const configuration = await wholeObject(probing, groupKindOf(subject), subject.name);
  if (!configuration) return { outcome: 'unproven', message: 'its rules could not be read' };
  const webhooks = listAt(configuration, 'webhooks');
  const proofs = await Promise.all(
    webhooks.map((webhook) => probeWebhook(probing, webhook, subject.kind.startsWith('Mutating'))),
  );
  const doubt =
    proofs.find(({ outcome }) => outcome === 'failing') ?? proofs.find(({ outcome }) => outcome === 'unproven');
  const all: Proof = { outcome: 'serving', message: `Its ${count(webhooks.length, 'webhook')} answered dry runs` };
  return doubt ?? (proofs.length === 1 ? proofs[0] : undefined) ?? all;
}
