#!/usr/bin/env node
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const built = new URL('../out/cli/index.js', import.meta.url)
if (existsSync(built)) {
  const { main } = await import(built.href)
  await main(fileURLToPath(import.meta.url))
} else {
  console.error('tundra: not built yet. Run `npm run build` in its folder.')
  process.exitCode = 1
}
