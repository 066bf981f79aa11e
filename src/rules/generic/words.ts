import type { SignalLevel } from './signal.ts';

// Operators make up their own names, but from plain English. So names are split into words, and words classed by meaning.

const LONGEST_TEXT = 500;

/** `ACK.ResourceSynced`, `NOT_READY` and `not-ready` as lower-case words with a space between them. */
export function toWords(text: string): string {
  return text
    .slice(0, LONGEST_TEXT)
    .replace(/([a-z\d])(?=[A-Z])|([A-Z])(?=[A-Z][a-z])/g, '$1$2 ')
    .toLowerCase()
    .replace(/n't\b/g, ' not')
    .replace(/[^a-z\d]+/g, ' ')
    .trim();
}

const anyOf = (...words: string[]): RegExp => new RegExp(`\\b(?:${words.join('|')})\\b`);

const FINAL = anyOf('fatal|terminal|stalled|(un|ir|non ?)recoverable|permanent(ly)?|aborted|cancell?ed');

const REFUSAL = anyOf(
  'invalid|illegal|malformed|bad|wrong|incorrect|misconfigur\\w+|unsupported|incompatible|mismatch(ed)?|violat\\w+',
  'missing|not ?found|not exists?|no such|no matching|unresolv\\w+|orphan(ed)?|insufficient|exhausted|unschedulable',
  'denied|forbidden|unauthori[sz]ed|unauthenticated|reject(ed|ion)|refused|declined|blocked|revoked',
  'conflict(s|ed|ing)?|duplicate|already (exists|in use)',
  'not (allowed|permitted|supported|valid|accepted|admitted|set|authori[sz]ed)|inadmissible',
);

const ERROR = anyOf(
  'fail(s|ed|ing|ures?)?|err(ors?|ored)?|exception|panic|crash\\w*|back ?off|fault(ed|y)?|unsuccessful',
  'unable|cannot|(can|could) not|time(d )? ?out|exceeded|expired|unreachable|broken|corrupt(ed)?|lost|stuck|oom',
  'out of memory|evicted|killed|^dead$|rolled back$|^(update )?rollback complete$|no quorum',
);

const UNHEALTHY = anyOf(
  'degraded|unhealthy|not healthy|impaired|abnormal|inconsistent|critical|red',
  'offline|disconnected|problems?|warn(ing)?|non ?compliant|split brain|disrupted|outage|pressure$',
);

const PAUSE = anyOf(
  'paused?|suspend(ed)?|stopped|halted|hibernat(ed|ing|ion)|sleeping|powered off|shut ?(down|off)|cordoned',
);

/** What is done to a thing on its way to a steady state. */
const CHANGES = [
  '(in ?)?progress(ing)?|pending|a?wait(ing)?|queued|rolling( update| upgrade| restart| out| back)?|scaling( up| down| in| out)?',
  '(re)?(creat|start|configur|deploy|install|build|siz|balanc|cover|stor|new|load|try|sync)ing',
  '(reconcil|updat|upgrad|provision|initiali[sz]|migrat|issu|delet|terminat|stopp|apply|process|prepar|bootstrapp)ing',
  '(synchroni[sz]|replac|resum|paus|remediat|decommission|suspend|drain|expand|repair|rotat)ing',
].join('|');
const CHANGE = anyOf(CHANGES);
/** `Upgrading`, `ReplacingNodes` and `WaitingForDisk`, but not `ScalingActive` or `ProvisioningStarted`. */
const NAMES_CHANGE = new RegExp(`\\b(?:${CHANGES})$|^(?:${CHANGES}) (\\w+[^su]s$|for )`);

/** What a working thing does all day. */
const DUTIES =
  '(runn|serv|listen|work|pass|stream|watch|monitor|replicat|operat|function|enforc|protect|accept|forward|poll|mirror)ing';
const NOUNS = '(str|noth|someth|everyth|warn|bind|mapp|sett)ing';
const DUTY = new RegExp(`^${DUTIES}$`);
/** Any other verb in `-ing` is a change too. */
const ACTIVITY = new RegExp(`\\b(?!(${DUTIES}|${NOUNS})\\b)\\w{3,}ing\\b`);

const EARLY = anyOf(
  '^(new|init|initial|scheduled|submitted|requested|bootstrap|inqueue|delayed)$|^ready (to|for) (?!use|serv|traffic|accept|receive)',
  'out ?of ?(sync|date)|outdated|yellow',
  '^(initiali[sz]ation|reconciliation|creation|installation|rollout|start ?up|setup|requeued?)$',
);

const FINISHED = anyOf('succe(ss|ssful|ssfully|eded)|completed?|finished|done|passed|^pass$|accomplished');

const WORKING = anyOf(
  'ready|available|healthy|ok|green|normal|stable|steady|online|operational|^up|up ?to ?date|^current$|live|alive',
  'running|serving|active|bound|established|connected|attached|in ?sync|sync(hroni[sz])?ed|reconciled|applied',
  'accepted|admitted|valid|programmed|deployed|installed|provisioned|created|configured|initiali[sz]ed|issued|resolved',
  'operating|function(ing|al)|converged|as expected|in service|reachable|good|usable|compliant|unsealed',
);

const NEGATION = anyOf('not?|non|never|partial(ly)?|un(ready|available|bound|synced|initiali[sz]ed)|incomplete');

/** `NoErrors` and `NotPaused` deny the word that follows, and with `NoChanges` nothing is left to do. */
const DENIED_TROUBLE = new RegExp(
  [
    '\\b(?:no|not|without) (?:errors?|fail\\w+|warnings?|conflicts?|problems?|degraded|paused|suspended)\\b',
    '\\bno (?:pending \\w+|changes?|drift|issues|violations|\\w+ (?:needed|required))\\b',
    '\\berror free\\b',
  ].join('|'),
  'g',
);

/** The meaning of a reason, a phase or a condition's type. Undefined where its words say nothing. */
export function levelOfWords(name: string): SignalLevel | undefined {
  const written = toWords(name);
  const words = written.replace(DENIED_TROUBLE, 'ok').replace(/\bfail(ing)? over\b/, 'recovering');
  if (FINAL.test(words)) return 'failed';
  if (/^a?waiting\b/.test(words)) return 'busy';
  if (REFUSAL.test(words)) return 'blocked';
  if (ERROR.test(words)) return 'error';
  if (UNHEALTHY.test(words)) return 'unhealthy';
  if (PAUSE.test(words)) return 'paused';
  if (/\b(idle|scaled to zero)\b/.test(words)) return 'idle';
  if (NEGATION.test(words)) return 'unready';
  // In `ProvisioningSucceeded` the last word decides.
  const last = words.slice(words.lastIndexOf(' ') + 1);
  if (FINISHED.test(last)) return 'done';
  if (CHANGE.test(words) || EARLY.test(words)) return 'busy';
  if (ACTIVITY.test(words) && (last === 'up' || !WORKING.test(last))) return 'busy';
  if (FINISHED.test(words)) return 'done';
  // `RunningMigrations` is a step on the way, and `RunningNormally` is not.
  if (words === `running ${last}` && !WORKING.test(last) && !last.endsWith('ly')) return 'busy';
  return WORKING.test(words) ? 'ready' : undefined;
}

export const namesDuty = (name: string): boolean => DUTY.test(toWords(name));

/** Past participles that tell of a first step, of an end, or of something taken away. */
const NO_ACHIEVEMENT = anyOf(
  'initiali[sz]ed|initiated|launched|started|triggered|scheduled|selected|submitted|requested|received|queued|planned|prepared|discovered|detected',
  'observed|changed|modified|drifted|diverged|needed|required|delayed|deferred|limited|throttled|locked|sealed|closed',
  'terminated|removed|ended|exited|released|retired|ignored|skipped|superseded|replaced|reverted|dropped|archived|purged',
  'abandoned|interrupted|preempted|quarantined|stranded|damaged|compromised|breached|overloaded|fenced|restarted|reached',
  '(un|dis(?!trib|patch)|mis|de(?!ploy|liver|fin|crypt))\\w+ed',
);

/** Whether a name that has no level says that something was done, as `Published` and `CertificateGenerated` do. */
export function namesAchievement(name: string): boolean {
  const words = toWords(name);
  return /\b(\w{2,}[^e]ed|built|sent|written|found|met|set up)$/.test(words) && !NO_ACHIEVEMENT.test(words);
}

/** Whether a reason says that a feature is not in use, so that its condition is False by choice. */
export function namesUnusedFeature(reason = ''): boolean {
  return /\b(disabled|skipped|not (enabled|required|needed|requested|applicable|used))$/.test(toWords(reason));
}

/** Whether a condition or flag of this name asks for more work, as `RequiresUpdate` and `OutOfSync` do. */
export function namesOutstandingWork(name: string): boolean {
  return /^(requires|needs) \w|^(?!no )\w+ (required|needed)$|^out of (sync|date)$/.test(toWords(name));
}

/** Whether a condition of this type names a change, such as `Progressing`, and not a feature, such as `Archiving`. */
export function namesChange(type: string): boolean {
  return NAMES_CHANGE.test(toWords(type));
}

const PLAIN_ERROR =
  /(^|\s)(failed|failure|error|unable to|cannot|could not|invalid|forbidden|denied|unauthorized|deadline exceeded)([\s:,.]|$)/;
/** As cloud SDKs print a refusal: `POST https://host/path: 402`, `status code: 403`. */
const HTTP_ERROR = /\b(?:(?:get|post|put|patch|delete) https?:\S+ |status ?code[:=]? ?)[45]\d\d\b/;
const PLAIN_ABSENCE = /\s(not found|does not exist)([\s:,.]|$)/;

/** Free text is full of names, so only its plainest words of failure are trusted. */
export function mentionsError(message: string): boolean {
  const start = message.slice(0, LONGEST_TEXT).toLowerCase().replace(DENIED_TROUBLE, '');
  // What it says that it waits for may be missing without any error.
  const isUnexpected = (PLAIN_ABSENCE.test(start) || HTTP_ERROR.test(start)) && !/\bwait|\byet\b/.test(start);
  return PLAIN_ERROR.test(start) || isUnexpected;
}

/** Whether free text reports a success, and nothing else. */
export function mentionsSuccess(message = ''): boolean {
  const level = levelOfWords(message);
  if (level !== 'done' && level !== 'ready') return false;
  const words = toWords(message).replace(DENIED_TROUBLE, 'ok');
  return !/\b(will|until|once|when|to be)\b/.test(words) && !NO_ACHIEVEMENT.test(words);
}

/** Whether a message opens with an error, as one that an operator passes on does. */
export function opensWithError(message = ''): boolean {
  return /^(error|failed|cannot|unable)\b/i.test(message);
}

/** What can fail while the object goes on working. */
export const SIDE_ISSUE = anyOf('backups?|snapshots?|metrics?|monitor(ing)?|dashboards?|telemetry');

const TASK =
  /\b(run|job( set)?|task|workflow|build|test|backup|restore|migration|import|export|scan|experiment|trial|operation|execution)( session| request)?$/;

/** Whether a kind is named like something that runs once and ends. */
export function namesTask(kind: string): boolean {
  const words = toWords(kind);
  return TASK.test(words) && !/\b(cron|scheduled?|recurring)\b|^service (im|ex)port$/.test(words);
}
