import type { Action, DeployEvent } from '../../deploy/session.ts';
import { labelOf } from '../../model/ref.ts';
import type { Report, Verdict } from '../../model/report.ts';
import { isHealthyOrSuspended } from '../../model/status.ts';
import { formatDuration, SECOND } from '../../model/time.ts';
import { listing } from '../../model/wording.ts';
import { type ReleaseName, type StepRecord, stepTitle } from '../../releases/record.ts';
import { CYAN, DIM, GREEN, paint, RED } from '../../report/colours.ts';
import { terminalText } from '../../report/safe-text.ts';
import { wantsColour } from './output.ts';
import { canRedraw, type Redraw, redrawing } from './redraw.ts';

const LOOKS = {
  pending: { symbol: '·', colour: DIM },
  running: { symbol: '…', colour: CYAN },
  done: { symbol: '✓', colour: GREEN },
  failed: { symbol: '✗', colour: RED },
};
const MOST_WAITS_SHOWN = 5;
const REDRAW_MS = 250;
/** A log gets a line on what a step waits for only once that has lasted this long. */
const LOG_EVERY_MS = 2 * SECOND;

interface OpenStep {
  title: string;
  startedAt?: number;
  changes: Map<Action, string[]>;
  waits: string[];
  logged: Set<string>;
}

function deepestUnhealthy(verdict: Verdict): Verdict {
  const child = verdict.children.find(({ status, ignored }) => !isHealthyOrSuspended(status) && !ignored);
  return child ? deepestUnhealthy(child) : verdict;
}

function waitsIn({ resources }: Report): string[] {
  const unhealthy = resources.filter(({ status, ignored }) => !isHealthyOrSuspended(status) && !ignored);
  const lines = unhealthy.slice(0, MOST_WAITS_SHOWN).map((verdict) => {
    const end = deepestUnhealthy(verdict);
    return `${labelOf(verdict)}${end === verdict ? '' : ` > ${labelOf(end)}`}: ${end.message}`;
  });
  return unhealthy.length > lines.length ? [...lines, `and ${unhealthy.length - lines.length} more`] : lines;
}

function describeChanges({ changes }: OpenStep): string {
  const parts = [...changes].map(([action, labels]) =>
    action === 'unchanged' || labels.length > 3
      ? `${labels.length} ${action.replace('took', 'taken')}`
      : `${action} ${listing(labels.sort())}`,
  );
  return parts.length > 0 ? `: ${parts.join('; ')}` : '';
}

/** Shows a plan as it runs. Finished steps are printed once; on a terminal, the others are redrawn below them. */
export class PlanView {
  /** The verdicts of the outermost release's last gate. */
  lastReport: Report | undefined;
  readonly #stream: NodeJS.WriteStream;
  readonly #isLive: boolean;
  readonly #redraw: Redraw;
  readonly #open = new Map<StepRecord, OpenStep>();
  readonly #warned = new Set<string>();
  readonly #timer: NodeJS.Timeout;
  #outermost: string | undefined;

  constructor(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv) {
    this.#stream = stream;
    this.#isLive = canRedraw(stream, env);
    this.#redraw = redrawing(stream);
    const tick = (): void => (this.#isLive ? this.#write([]) : this.#logWaits());
    this.#timer = setInterval(tick, this.#isLive ? REDRAW_MS : LOG_EVERY_MS).unref();
  }

  show(event: DeployEvent, { name, namespace }: ReleaseName): void {
    this.#outermost ??= `${namespace}/${name}`;
    const prefix = this.#outermost === `${namespace}/${name}` ? '' : `${name}: `;
    const opened = (step: StepRecord): OpenStep => {
      const open = this.#open.get(step) ?? {
        title: prefix + stepTitle(step),
        changes: new Map(),
        waits: [],
        logged: new Set(),
      };
      this.#open.set(step, open);
      return open;
    };
    switch (event.type) {
      case 'plan':
        if (prefix === '') this.#open.clear();
        for (const step of event.steps) opened(step);
        this.#write([terminalText(event.title)]);
        break;
      case 'step':
        this.#showStep(event.step, opened(event.step), event.state);
        break;
      case 'object': {
        const changes = event.step && event.action !== 'deleted' ? opened(event.step).changes : undefined;
        if (changes) changes.set(event.action, [...(changes.get(event.action) ?? []), labelOf(event.ref)]);
        else this.#write([terminalText(`  ${prefix}${event.action} ${labelOf(event.ref)}`)]);
        break;
      }
      case 'waiting':
        opened(event.step).waits = [...(event.note ? [event.note] : []), ...waitsIn(event.report)];
        if (prefix === '') this.lastReport = event.report;
        break;
      case 'log':
        this.#write([`    ${this.#paint(DIM, `${terminalText(prefix + event.from)} |`)} ${terminalText(event.line)}`]);
        break;
      case 'note':
        this.#write([terminalText(prefix + event.message)]);
        break;
      case 'warning':
        this.warn(prefix + event.message);
    }
  }

  warn(message: string): void {
    if (!this.#warned.has(message)) this.#write([`warning: ${terminalText(message)}`]);
    this.#warned.add(message);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#open.clear();
    this.#write([]);
  }

  #showStep(step: StepRecord, open: OpenStep, state: StepRecord['state']): void {
    if (state === 'running') {
      open.startedAt = performance.now();
      this.#write(this.#isLive ? [] : [this.#line(state, open.title)]);
      return;
    }
    this.#open.delete(step);
    this.#write([this.#line(state, `${open.title}${describeChanges(open)} (${this.#age(open)})`)]);
  }

  #age({ startedAt }: OpenStep): string {
    return formatDuration(performance.now() - (startedAt ?? performance.now()));
  }

  #line(state: StepRecord['state'], text: string): string {
    const { symbol, colour } = LOOKS[state];
    return `  ${this.#paint(colour, symbol)} ${terminalText(text)}`;
  }

  #paint(code: number, text: string): string {
    return paint({ colour: wantsColour(this.#stream) }, code, text);
  }

  #logWaits(): void {
    for (const { waits, logged } of this.#open.values()) {
      this.#write(waits.filter((line) => !logged.has(line)).map((line) => `    waiting: ${terminalText(line)}`));
      for (const line of waits) logged.add(line);
    }
  }

  #liveLines(): string[] {
    const lines = [...this.#open.values()].flatMap((open) =>
      open.startedAt === undefined
        ? [this.#line('pending', open.title)]
        : [
            this.#line('running', `${open.title} (${this.#age(open)})`),
            ...open.waits.map((line) => `      ${terminalText(line)}`),
          ],
    );
    return lines.slice(0, Math.max(1, (this.#stream.rows || 24) - 2));
  }

  #write(lasting: string[]): void {
    this.#redraw(this.#isLive ? this.#liveLines() : [], lasting);
  }
}
