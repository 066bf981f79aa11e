import type { Report, Verdict } from '../model/report.ts';
import { type Fields, fieldsAt, textAt } from '../model/untrusted.ts';

export const MASK = '***';

/** Masking `true` or `5432` wherever it stands would garble the text, and give the value away by the gaps. */
const SHORTEST = 6;

/** The forms in which a Secret's values may turn up in a message or a log. */
export function secretValuesOf(object: Fields): string[] {
  if (object.kind !== 'Secret') return [];
  const texts = (field: string): string[] => Object.values(fieldsAt(object, field)).map(String);
  const plain = [...texts('stringData'), ...texts('data').map((text) => Buffer.from(text, 'base64').toString())];
  const forms = plain.flatMap((text) => [
    Buffer.from(text).toString('base64'),
    JSON.stringify(text).slice(1, -1),
    ...text.split('\n').map((line) => line.trim()),
  ]);
  return [...texts('data'), ...forms].filter((form) => form !== '');
}

/** Keeps the values of the Secrets that it was shown out of foreign text. */
export class Mask {
  readonly #values = new Set<string>();
  readonly #names = new Set<string>();
  #longestFirst: string[] | undefined;

  learn(object: Fields): void {
    this.#names.add(textAt(object, 'metadata', 'name') ?? '').add(textAt(object, 'metadata', 'namespace') ?? '');
    for (const value of secretValuesOf(object)) if (value.length >= SHORTEST) this.#values.add(value);
    this.#longestFirst = undefined;
  }

  text(text: string): string {
    this.#longestFirst ??= this.#hidden();
    return this.#longestFirst.reduce((masked, value) => masked.replaceAll(value, MASK), text);
  }

  /** A value that is part of an object's name, as a database's user often is, is printed with that name anyway. */
  #hidden(): string[] {
    const names = [...this.#names].join('\n');
    return [...this.#values].filter((value) => !names.includes(value)).sort((a, b) => b.length - a.length);
  }

  report(report: Report): Report {
    if (this.#values.size === 0) return report;
    return { ...report, resources: report.resources.map((verdict) => this.#verdict(verdict)) };
  }

  #verdict(verdict: Verdict): Verdict {
    const { message, cause, children } = verdict;
    const masked = { ...verdict, message: this.text(message), children: children.map((child) => this.#verdict(child)) };
    if (!cause) return masked;
    const evidence = cause.evidence.map((line) => this.text(line));
    return { ...masked, cause: { ...cause, message: this.text(cause.message), evidence } };
  }
}
