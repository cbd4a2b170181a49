import { defineConfig } from '@playwright/test'
import base from '../../playwright.config'

export default defineConfig({
  ...base,
  testDir: '.',
  testMatch: '*.install.ts',
  outputDir: '../../test-results',
  timeout: 900_000,
})
