/** The gate of `wait`, with one set of watches for every step of a deploy. */

import { unlessAborted } from '../../async/abort.ts';
import { buildReport, hasNoStatus } from '../../judge/build-report.ts';
import { type ApiObject, refOfObject } from '../../kube/api-object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { groupKindOf } from '../../model/ref.ts';
import type { Report } from '../../model/report.ts';
import { isHealthyOrSuspended } from '../../model/status.ts';
import type { Observer, ObserverOptions } from '../../observe/observer.ts';
import type { Manifest } from '../../plan/plan.ts';
import { observeForWaits, reportOfWait, type Waited, type WaitProgress, waitFor } from '../../wait/wait.ts';

export interface GateOptions extends Pick<ObserverOptions, 'rules' | 'settings'> {
  strict?: boolean;
  allowPaused?: boolean;
}

export interface GateRequest extends Pick<ObserverOptions, 'mask'> {
  /** As the server last gave them. Nothing older than this is judged. */
  objects: readonly ApiObject[];
  /** What later steps will write. Links to these are disregarded. */
  later: readonly Manifest[];
  signal: AbortSignal;
  onProgress(report: Report, note?: string): void;
}

export interface GateResult extends Pick<Waited, 'outcome' | 'trouble'> {
  report: Report;
}

export class Gate {
  readonly #client: KubeClient;
  readonly #options: GateOptions;
  readonly #namespace: string;
  #observer: Promise<Observer> | undefined;

  constructor(client: KubeClient, options: GateOptions, namespace: string) {
    this.#namespace = namespace;
    this.#client = client;
    this.#options = options;
  }

  async pass({ objects, later, signal, mask, onProgress }: GateRequest): Promise<GateResult> {
    const { rules, settings, strict, allowPaused } = this.#options;
    this.#observer ??= observeForWaits(this.#client, { rules, settings, mask });
    const observer = await this.#observer;
    if (objects.some((object) => !observer.served.byKind(groupKindOf(object))))
      await unlessAborted(observer.rediscover(), [signal]);

    const selection = { targets: objects.map(refOfObject), namespace: this.#namespace };
    const onChange = ({ judgements, now, warnings, note }: WaitProgress): void =>
      onProgress(buildReport(judgements, { now, warnings, strict }), note);
    const waited = await waitFor(observer, selection, {
      written: objects,
      later,
      signal,
      strict,
      allowPaused,
      onChange,
    });
    const report = reportOfWait(waited, strict);
    // Objects with no status are alone in a step only by the accident of their order.
    const isSilent = report.resources.every(
      (each) => each.ignored || isHealthyOrSuspended(each.status) || hasNoStatus(each),
    );
    const outcome = waited.outcome === 'undecided' && isSilent && !strict ? 'passed' : waited.outcome;
    if (outcome === 'passed') onProgress(report);
    return { outcome, report, trouble: waited.trouble };
  }

  close(): void {
    this.#observer?.then((observer) => observer.close()).catch(() => {});
  }
}
