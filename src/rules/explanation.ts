import { LONGEST_SEARCH, type LogLine } from '../logs/log-line.ts';
import { findSignature } from '../logs/signatures.ts';
import { redactText } from '../model/redact.ts';
import { brief } from '../model/wording.ts';
import type { Finding } from './finding.ts';

/** What lies behind a symptom, such as a crash. The rule that saw the symptom adds it to its finding. */
export interface Explanation
  extends Pick<Finding, 'diagnosis' | 'evidence' | 'fix' | 'links' | 'blames' | 'isVictim' | 'confirmed'> {
  /** Follows the symptom and a colon: `its login as shop is refused`. */
  why: string;
  /** What it depends on was changed or came up at this time, so a run that began earlier proves nothing. */
  fixedAt?: { time: number | undefined; what: string };
}

const LONGEST_QUOTE = 360;

/** A log line as evidence. A long one is cut around its signature, which is the part that matters. */
export function quoteLog(line: Pick<LogLine, 'text'>, pod?: string): string {
  const text = redactText(line.text);
  const signature = findSignature(text.slice(0, LONGEST_SEARCH));
  const label = pod === undefined ? 'Log' : `Log of ${pod}`;
  const room = LONGEST_QUOTE - label.length;
  if (text.length <= room || !signature) return `${label}: ${brief(text, room)}`;
  const start = Math.max(0, Math.min(signature.index - Math.floor(room / 2), text.length - room));
  return `${label}: ${start > 0 ? '… ' : ''}${text.slice(start, start + room)}${start + room < text.length ? ' …' : ''}`;
}
