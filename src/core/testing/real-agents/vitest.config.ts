import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: [process.env.TUNDRA_TEST_AGENTS_FILE ?? 'src/**/{clis,tasks}.real.ts'],
    fileParallelism: false,
    reporters: 'verbose',
    testTimeout: 900_000,
    // A cold start of a CLI on two busy cores.
    expect: { poll: { timeout: 120_000, interval: 200 } },
  },
})
