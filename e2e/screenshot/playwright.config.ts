import { defineConfig } from '@playwright/test'

export default defineConfig({
  testMatch: '*.shot.ts',
  timeout: 300_000,
  expect: { timeout: 30_000 },
  outputDir: '../../test-results',
})
