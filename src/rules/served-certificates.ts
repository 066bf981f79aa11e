/** With probing on, the dates and names of the certificates that an Ingress, a route or a Gateway serves. */

import type { CertificateFact } from '../graph/facts.ts';
import { SECRET } from '../graph/kinds/configuration.ts';
import { labelOf, objectKey, type Ref } from '../model/ref.ts';
import type { FixStep } from '../model/report.ts';
import type { Resource } from '../model/resource.ts';
import { formatTime, latest, MINUTE } from '../model/time.ts';
import { listing } from '../model/wording.ts';
import { type Advisory, type Finding, linksTo, withAdvisories, withNotes } from './finding.ts';
import { editFix, kubectl, kubectlOn } from './fixes.ts';
import type { Context } from './rule.ts';
import { editedAt } from './timestamps.ts';

export interface ServedSecret {
  name: string;
  namespace: string | undefined;
  hosts: readonly string[];
  /** No route leads to any of its hosts. */
  isUnused?: boolean;
}

type Served = ServedSecret & { ref: Ref; fact: CertificateFact | undefined };

const LAST_DAYS = 14 * 24 * 60 * MINUTE;
/** ACME clients renew when a third of the lifetime is left, so by this share a renewal has failed. */
const LAST_SHARE = 1 / 5;
const CLOCK_SKEW = 5 * MINUTE;

const dayOf = (time: number): string => formatTime(time).slice(0, 10);

/** A wildcard stands for exactly one label. */
function covers(names: readonly string[], host: string): boolean {
  const wanted = host.toLowerCase();
  return names.some((name) => [wanted, wanted.replace(/^[^.]+/, '*')].includes(name.toLowerCase()));
}

function replacement({ name, namespace }: Served, context: Context): FixStep {
  const [producer] = context.producersOf(SECRET, name, namespace);
  if (producer)
    return {
      text: `See why ${labelOf(producer)} has not renewed it`,
      command: kubectlOn(context, 'describe', producer),
    };
  const files = ['--cert=tls.crt', '--key=tls.key', '--dry-run=client', '-o', 'yaml'];
  const create = kubectl(context, ['create', 'secret', 'tls', name, ...files], namespace);
  const command = `${create} | ${kubectl(context, ['apply', '--server-side', '--force-conflicts', '-f', '-'], namespace)}`;
  return { text: `Put a valid certificate into Secret ${name}`, command };
}

function fault(served: Served, reason: Advisory['reason'], problem: string, context: Context): Advisory {
  const { ref, name, fact } = served;
  return {
    reason,
    message: `The certificate in Secret ${name} ${problem}`,
    blames: { ref, reason, message: `Its certificate ${problem}` },
    evidence: fact?.names?.length ? [`It is for ${listing(fact.names)}`] : [],
    fix: replacement(served, context),
  };
}

/** What makes every client refuse it. */
function readDates(served: Served, context: Context): Advisory | undefined {
  const { notBefore, notAfter } = served.fact ?? {};
  if (notBefore === undefined || notAfter === undefined) return undefined;
  if (context.hasPassed(notAfter)) return fault(served, 'CertificateExpired', `expired on ${dayOf(notAfter)}`, context);
  if (context.hasPassed(notBefore - CLOCK_SKEW)) return undefined;
  return fault(served, 'CertificateInvalid', `is not valid before ${formatTime(notBefore)}`, context);
}

function advisoriesOn(served: Served, all: readonly Served[], route: Resource<unknown>, context: Context): Advisory[] {
  const { outcome, notBefore, notAfter, names = [] } = served.fact ?? {};
  if (outcome === 'damaged')
    return [fault(served, 'CertificateInvalid', 'cannot be parsed, so clients get another or none', context)];
  if (notBefore === undefined || notAfter === undefined) return [];
  const advisories: Advisory[] = [];
  const isExpiring = context.hasPassed(notAfter - Math.min(LAST_DAYS, (notAfter - notBefore) * LAST_SHARE));
  if (isExpiring) advisories.push(fault(served, 'CertificateExpiring', `expires at ${formatTime(notAfter)}`, context));
  // Only an advisory: a controller may pick another Secret's certificate for the host, or a CDN may stand in front.
  const uncovered = served.hosts.filter((host) => !all.some(({ fact }) => covers(fact?.names ?? [], host)));
  if (uncovered.length > 0)
    advisories.push({
      reason: 'CertificateMismatch',
      message: `The certificate in Secret ${served.name} is not for ${listing(uncovered)}, so clients that get it refuse it`,
      evidence: [names.length > 0 ? `It is for ${listing(names)}` : 'It has no DNS name among its alternative names'],
      fix: editFix(`Get a certificate for ${listing(uncovered)}, or name the right Secret`, route, context),
    });
  return advisories;
}

/** Users waive a missing address where traffic works without one. */
const mayPass = ({ state, reason }: Finding): boolean => state === 'working' || reason === 'NoAddress';

/** Amends the finding of an object that serves these Secrets. A Secret that is absent is no matter for it. */
export function withCertificateCheck(
  finding: Finding,
  route: Resource<unknown>,
  secrets: readonly ServedSecret[],
  context: Context,
): Finding {
  if (!context.settings.probes || secrets.length === 0) return finding;
  const edits = [editedAt(route)];
  const all = secrets.map((secret): Served => {
    const { name, namespace } = secret;
    const seen = context.atHand().get(SECRET, name, namespace);
    edits.push(seen && editedAt(seen));
    const subject = objectKey(SECRET, namespace, name);
    const version = seen?.metadata.resourceVersion ?? '';
    const fact = context.probed({ fact: 'certificate', subject, version, namespace, name });
    return { ...secret, ref: { apiVersion: SECRET.apiVersion, kind: SECRET.kind, namespace, name }, fact };
  });
  const advisories: Advisory[] = [];
  let amended = finding;
  for (const served of all) {
    const refused = readDates(served, context);
    if (!refused) advisories.push(...advisoriesOn(served, all, route, context));
    else if (served.isUnused || !mayPass(amended)) advisories.push(refused);
    else {
      const renewals = linksTo(context.producersOf(SECRET, served.name, served.namespace), 'explains');
      const links = [...(finding.links ?? []), ...renewals];
      amended = {
        ...refused,
        state: 'blocked',
        confirmed: true,
        since: latest(edits),
        links,
        advisories: finding.advisories,
      };
    }
  }
  if (mayPass(amended) && all.some(({ fact }) => !fact))
    amended = {
      links: finding.links,
      advisories: finding.advisories,
      state: 'waiting',
      reason: 'NotServing',
      message: 'Its certificate has not been read yet',
      since: context.now,
    };
  const notes = all.flatMap(({ name, fact }) => {
    const why = { forbidden: 'that needs permission to get it', unread: 'it could not be read' }[
      fact?.outcome as string
    ];
    return why ? `Unproven: that the certificate in Secret ${name} is valid, as ${why}` : [];
  });
  return withNotes(withAdvisories(amended, advisories), [...new Set(notes)]);
}
