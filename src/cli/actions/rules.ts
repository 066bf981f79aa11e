import { compareText } from '../../model/order.ts';
import { type GroupKind, kindKey } from '../../model/ref.ts';
import { count } from '../../model/wording.ts';
import { BUILT_IN_RULES } from '../../rules/built-in/index.ts';
import { CATALOGUE } from '../../rules/operators/index.ts';
import type { Rule } from '../../rules/rule.ts';
import type { JudgingFlags } from '../flags/common.ts';
import { loadJudging } from '../judging.ts';
import { print } from '../terminal/output.ts';
import { tableLines } from '../terminal/table.ts';

export interface RulesFlags extends Pick<JudgingFlags, 'rules' | 'config'> {
  output: 'table' | 'json';
}

interface Listed {
  name: string;
  origin: 'user' | 'built-in' | 'catalogue';
  kinds: GroupKind[];
}

/** An operator has a rule for each of its entries, all under one name. */
function listed(all: readonly Pick<Rule, 'name' | 'kinds'>[], origin: Listed['origin']): Listed[] {
  return [...new Set(all.map(({ name }) => name))].sort(compareText).map((name) => ({
    name,
    origin,
    kinds: all
      .filter((rule) => rule.name === name)
      .flatMap((rule) => rule.kinds.map(({ group, kind }) => ({ group, kind })))
      .sort((a, b) => compareText(kindKey(a), kindKey(b))),
  }));
}

function table(known: readonly Listed[]): string {
  const rows = known.flatMap(({ name, origin, kinds }) => kinds.map((kind) => [name, origin, kindKey(kind)]));
  const operators = count(known.filter(({ origin }) => origin === 'catalogue').length, 'entry', 'entries');
  const rest = `Kubernetes' other kinds go to the rule "configuration", and other custom kinds to "general".`;
  return `${tableLines([['RULE', 'ORIGIN', 'KIND'], ...rows]).join('')}\nThe catalogue has ${operators}. ${rest}\n`;
}

export async function rules({ output, ...flags }: RulesFlags): Promise<void> {
  const users = (await loadJudging(flags)).rules.userRules().map(({ name, kind }) => ({ name, kinds: [kind] }));
  const known = [...listed(users, 'user'), ...listed(BUILT_IN_RULES, 'built-in'), ...listed(CATALOGUE, 'catalogue')];
  await print(
    output === 'json' ? `${JSON.stringify({ schemaVersion: 1, rules: known }, undefined, 2)}\n` : table(known),
  );
}
