import { defineConfig } from '@playwright/test'

export default defineConfig({
  testDir: 'e2e',
  timeout: 90_000,
  expect: { timeout: 15_000 },
  // The tests share one display, and so one keyboard focus and one clipboard.
  workers: 1,
  forbidOnly: true,
  reporter: 'list',
})
