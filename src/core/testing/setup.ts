import fc from 'fast-check'

fc.configureGlobal({ seed: Number(process.env.TUNDRA_TEST_SEED ?? 1) })
