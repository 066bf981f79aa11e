import { describe, expect, it } from 'vitest';
import { hasTools } from '../../../support/cluster.ts';
import { attempt, CASES, DATA, REFUSED_BY_GO } from './cases.ts';
import { encodings, mergeCalls, printfCalls, programs, regexCalls, sample, stringCalls } from './generators.ts';
import { renderWithHelm } from './helm-engine.ts';

describe.skipIf(!hasTools)("against Go's engine in Helm", () => {
  it('confirms the recorded cases', async () => {
    const templates = CASES.map(({ template }) => template);
    expect(await renderWithHelm(templates, DATA)).toEqual({ texts: CASES.map(({ text }) => text) });
  });

  it('confirms the refusals', async () => {
    // Helm stops at its first error, so each needs a run of its own.
    for (const [template] of REFUSED_BY_GO) {
      expect((await renderWithHelm([template], DATA)).error, template).toContain('_0.tpl:1');
    }
  });

  it.each([
    ['programs', programs, 100],
    ['printf calls', printfCalls, 250],
    ['YAML and JSON', encodings, 250],
    ['regular expressions', regexCalls, 250],
    ['string functions', stringCalls, 250],
    ['merges', mergeCalls, 250],
  ])('agrees on generated %s', async (_, arbitrary, fewest) => {
    const ours = sample(arbitrary, 600)
      .map((template) => ({ template, text: attempt(template).text }))
      .filter(({ text }) => text !== undefined);
    expect(ours.length).toBeGreaterThan(fewest);
    const { texts, error } = await renderWithHelm(
      ours.map(({ template }) => template),
      DATA,
    );
    expect(error).toBeUndefined();
    expect(ours).toEqual(ours.map(({ template }, index) => ({ template, text: texts[index] })));
  });
});
