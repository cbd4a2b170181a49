import fc from 'fast-check'

fc.configureGlobal({
  seed: Number(process.env.TUNDRA_TEST_SEED ?? 1),
  numRuns: Number(process.env.TUNDRA_TEST_RUNS ?? 100),
})
