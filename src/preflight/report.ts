/** Problems as an ordinary report, so that every output format and integration can show them. */

import type { Cause, Report, Verdict } from '../model/report.ts';
import { rankCauses } from '../model/root-causes.ts';
import { formatTime } from '../model/time.ts';
import { brief } from '../model/wording.ts';
import type { Manifest } from '../plan/plan.ts';
import { keyOfManifest, labelOfManifest, refOfManifest } from '../plan/plan-contents.ts';
import { fixLine, fixSteps } from '../rules/fixes.ts';
import type { Problem } from './problem.ts';

const RULE = 'preflight';

function causeOf({ manifest, reason, diagnosis, message, evidence = [], fix, doubt }: Problem): Cause {
  return {
    ...refOfManifest(manifest),
    reason,
    ...(diagnosis && { diagnosis }),
    message: brief(message, 1000),
    evidence: [...evidence, ...(doubt ? [doubt] : [])].map((line) => brief(line)),
    fix: fixLine(fix),
    steps: fixSteps(fix),
  };
}

function verdictOf(manifest: Manifest, problems: readonly Problem[]): Verdict {
  const ref = refOfManifest(manifest);
  const advisories = problems.filter(({ doubt }) => doubt !== undefined).map(causeOf);
  const [first, ...others] = problems
    .filter(({ doubt }) => doubt === undefined)
    .map(causeOf)
    .map(
      (cause): Verdict => ({
        ...ref,
        status: 'Degraded',
        reason: cause.reason,
        message: cause.message,
        rule: RULE,
        cause,
        children: [],
      }),
    );
  const passed = {
    ...ref,
    status: 'Healthy',
    reason: 'NoProblemFound',
    message: 'Nothing was found that keeps it from working',
    rule: RULE,
  } as const;
  // A verdict has one cause, so each further one is a child.
  return { ...(first ?? passed), ...(advisories.length > 0 && { advisories }), children: others };
}

/** Degraded if the source cannot work on this cluster, and otherwise Healthy. */
export function reportOfProblems(
  manifests: readonly Manifest[],
  problems: readonly Problem[],
  warnings: string[],
  time: number,
): Report {
  const byKey = new Map(manifests.map((manifest) => [keyOfManifest(manifest), { manifest, own: [] as Problem[] }]));
  for (const problem of problems) byKey.get(keyOfManifest(problem.manifest))?.own.push(problem);
  const resources = [...byKey.values()].map(({ manifest, own }) => verdictOf(manifest, own));
  const now = formatTime(time);
  const status = resources.some((verdict) => verdict.cause) ? 'Degraded' : 'Healthy';
  return { schemaVersion: 1, now, status, causes: rankCauses({ resources, now }), resources, warnings };
}

/** One line, for a deploy that goes on. */
export function describeProblem({ manifest, message, doubt }: Problem): string {
  const label = labelOfManifest(manifest);
  return doubt === undefined ? `${label} will not work: ${message}` : `${label}: ${message}${doubt && ` (${doubt})`}`;
}
