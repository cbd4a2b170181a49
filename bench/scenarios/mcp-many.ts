import { execFile } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { median } from '../median'
import type { Scenario } from '../scenario'
import { inScratch, type McpSubject, measureServer, tundraCli } from './mcp-servers'

const COMMANDS = 1000
const AT_ONCE = 5
const COMPARED = 100
/** As many finished sessions as Tundra keeps. */
const KEPT = 100
const KILL_ALL_SECONDS = 5

/** The milliseconds that each command took, in the order in which they began. */
async function runAll(subject: McpSubject): Promise<number[]> {
  const times: number[] = []
  let next = 0
  async function work(): Promise<void> {
    while (next < COMMANDS) {
      const [at, start] = [next++, performance.now()]
      const reply = await subject.call('start_process', { command: `echo number-${at}` })
      if (!reply.includes(`number-${at}`)) throw new Error(`Command ${at} gave: ${reply}`)
      times[at] = performance.now() - start
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work))
  return times
}

export const mcpMany: Scenario = {
  name: 'mcp-many',
  run: () =>
    inScratch((scratch) =>
      measureServer([...tundraCli, 'mcp'], scratch, async (subject) => {
        const times = await runAll(subject)
        const folders = readdirSync(join(scratch.home, 'data/sessions')).length
        const start = performance.now()
        const [node = '', ...cli] = tundraCli
        await promisify(execFile)(node, [...cli, 'kill', '--all'], { env: scratch.env })
        const killSeconds = (performance.now() - start) / 1000
        return [
          {
            measure: `The last ${COMPARED} of ${COMMANDS} short commands, against the second ${COMPARED}`,
            unit: 'ms',
            tundra: median(times.slice(-COMPARED)),
            baseline: median(times.slice(COMPARED, 2 * COMPARED)),
            target: { atMost: 1.2 },
          },
          {
            measure: 'Session folders as the last command returns, against those that are kept',
            unit: '',
            tundra: folders,
            baseline: KEPT,
            target: { atMost: 1.5 },
          },
          {
            measure: 'tundra kill --all just then, against a fixed budget',
            unit: 's',
            tundra: killSeconds,
            baseline: KILL_ALL_SECONDS,
            target: { atMost: 1 },
          },
        ]
      }),
    ),
}
