import { existsSync } from 'node:fs';
import { type JudgingOptions, parseJudging } from '../library/options.ts';
import { InputError } from '../model/errors.ts';
import { parseDeadline } from '../model/time.ts';
import type { Judging } from '../observe/view.ts';
import type { Override } from '../rules/settings.ts';
import type { Config } from './config-file.ts';
import type { JudgingFlags } from './flags/common.ts';
import { parseMatch } from './flags/match.ts';
import { warn } from './terminal/output.ts';

const DEFAULT_CONFIG = '.verdict.yaml';

function deadlineOverride(text: string): Override {
  const split = text.lastIndexOf(':');
  const deadline = parseDeadline(text.slice(split + 1));
  if (split < 0 || deadline === undefined)
    throw new InputError(`--deadline-for: "${text}" is not MATCH:DURATION, such as kafka/main:30m`);
  return { match: parseMatch(text.slice(0, split), '--deadline-for', warn), deadline };
}

function parseOverrides({ deadlineFor = [], task = [], service = [], ignore = [] }: JudgingFlags): Override[] {
  return [
    ...deadlineFor.map(deadlineOverride),
    ...task.map((text): Override => ({ match: parseMatch(text, '--task', warn), lifecycle: 'task' })),
    ...service.map((text): Override => ({ match: parseMatch(text, '--service', warn), lifecycle: 'service' })),
    ...ignore.map((text): Override => ({ match: parseMatch(text, '--ignore', warn), ignore: true })),
  ];
}

async function loadConfig(path: string | undefined): Promise<Config> {
  if (path === undefined && !existsSync(DEFAULT_CONFIG)) {
    if (existsSync('.verdict.yml')) warn(`.verdict.yml is not read: name it ${DEFAULT_CONFIG}, or pass --config`);
    return {};
  }
  const { readConfig } = await import('./config-file.ts');
  return readConfig(path ?? DEFAULT_CONFIG);
}

async function loadUserRules(
  { rules = [], config: path }: JudgingFlags,
  config: Config,
): Promise<JudgingOptions['rules']> {
  if (rules.length === 0 && !config.rules && !config.healthCheckExprs) return undefined;
  const { readRules } = await import('./rule-files.ts');
  return readRules(rules, config, path ?? DEFAULT_CONFIG);
}

/** Joins the flags and the config file. The flags win. */
export async function loadJudging(flags: JudgingFlags): Promise<Required<Judging>> {
  const config = await loadConfig(flags.config);
  const judging = parseJudging({
    deadline: flags.deadline ?? config.deadline,
    grace: flags.grace ?? config.grace,
    overrides: [...(config.overrides ?? []), ...parseOverrides(flags)],
    rules: await loadUserRules(flags, config),
  });
  return { ...judging, strict: flags.strict ?? config.strict ?? false };
}
