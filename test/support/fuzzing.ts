/** The settings of a quick seeded run. `VERDICT_FUZZ=SEED` takes that seed and runs a hundred times as long. */
export function fuzzing(numRuns) {
  const seed = Number(process.env.VERDICT_FUZZ);
  return seed ? { seed, numRuns: 100 * numRuns } : { seed: 1, numRuns };
}
