import { defineConfig } from '@playwright/test'

export default defineConfig({
  testDir: 'e2e',
  timeout: 90_000,
  expect: { timeout: 15_000 },
  // On Linux each worker has its own display. Elsewhere they would share a keyboard focus and a clipboard.
  workers: process.platform === 'linux' ? 2 : 1,
  fullyParallel: true,
  forbidOnly: true,
  reporter: 'list',
})
