import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Scenario } from '../scenario'
import { inScratch, megabytes, tundraCli } from './mcp-servers'

const sessions = 100
const needle = 'connection refused'
const firstHitBudgetMs = 300

/** Coloured lines, as a dev server prints them, with one match at the very end. */
function output(): string {
  const line = (at: number): string =>
    `\x1b[2m12:00:${at % 60}\x1b[0m \x1b[32minfo\x1b[0m request ${at} for /api/items completed in ${at % 97} ms\n`
  const count = Math.round((megabytes * 1e6) / sessions / line(10_000).length)
  return `${Array.from({ length: count }, (_, at) => line(at)).join('')}${needle}\n`
}

async function timeSearch(
  [program = '', ...args]: string[],
  env: Record<string, string>,
): Promise<{ first: number; whole: number }> {
  const start = performance.now()
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'inherit'] })
  let [first, found] = [0, '']
  child.stdout.on('data', (bytes: Buffer) => {
    first ||= performance.now() - start
    found += bytes.toString()
  })
  await once(child, 'close')
  const hits = found.split('\n').length - 1
  if (hits !== sessions) throw new Error(`${program} found ${hits} lines, not ${sessions}`)
  return { first, whole: performance.now() - start }
}

export const search: Scenario = {
  name: 'search',
  run: () =>
    inScratch(async ({ home, env }) => {
      const file = join(home, 'output.txt')
      writeFileSync(file, output())
      const [node = '', ...cli] = tundraCli
      for (let at = 0; at < sessions; at++) {
        execFileSync(node, [...cli, 'run', '--wait', '60000', 'cat', file], { env, stdio: 'ignore' })
      }
      const grep = await timeSearch(
        ['grep', '-r', '--include=*.log', needle, join(home, 'data/sessions')],
        env,
      )
      const tundra = await timeSearch([...tundraCli, 'search', needle], env)
      const what = `tundra search over ${sessions} sessions, ${megabytes} MB`
      return [
        {
          measure: `${what}: first hit, against a fixed budget`,
          unit: 'ms',
          tundra: tundra.first,
          baseline: firstHitBudgetMs,
          target: { atMost: 1 },
        },
        {
          measure: `${what}: all hits, against grep -r`,
          unit: 'ms',
          tundra: tundra.whole,
          baseline: grep.whole,
          target: { atMost: 5 },
        },
      ]
    }),
}
