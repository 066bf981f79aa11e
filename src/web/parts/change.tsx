import type { VNode } from 'preact';
import type { Cause, FixStep, RevisionChange } from '../../model/report.ts';
import { withoutTemplate } from '../../report/revision-change.ts';
import { Paged } from './paged.tsx';
import { Steps } from './steps.tsx';
import { Elapsed } from './time.tsx';

const GOES_BACK = /^Or (go back|revert|undo|find the last)\b/;

/** A rollback stands with the change that it undoes, and the other steps under the fix. */
export function splitSteps({ steps, change }: Cause): { rollback: FixStep[]; fix: FixStep[] } {
  const rollback = change ? steps.filter(({ text }) => GOES_BACK.test(text)) : [];
  return { rollback, fix: steps.filter((step) => !rollback.includes(step)) };
}

function Field({ field: { path, from, to } }: { field: RevisionChange['fields'][number] }): VNode {
  return (
    <div>
      <span class="kind" title={path}>
        {withoutTemplate(path)}
      </span>{' '}
      {(from ?? to) !== undefined && (
        <>
          <del>{from ?? '(not set)'}</del> → <ins>{to ?? '(not set)'}</ins>
        </>
      )}
    </div>
  );
}

export function Change({ cause, context }: { cause: Cause; context: string }): VNode | null {
  if (!cause.change) return null;
  const { revision, previous, at, by, previousServes, fields } = cause.change;
  const { rollback } = splitSteps(cause);
  return (
    <div class="change">
      <p>
        Revision {revision}
        {by && `, by ${by}`}
        {at && ', '}
        <Elapsed as="ago" time={at} context={context} />.{' '}
        <b>
          Revision {previous} {previousServes ? 'still serves' : 'no longer serves'}.
        </b>
      </p>
      <div class="fields">
        <Paged items={fields} first={4} draw={(field): VNode => <Field key={field.path} field={field} />} />
      </div>
      {rollback.length > 0 && <Steps steps={rollback} />}
    </div>
  );
}
