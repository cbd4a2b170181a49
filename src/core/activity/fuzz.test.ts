import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Session } from '../model/session'
import { damagedText } from '../testing/damage'
import { readShellStatuses } from './shell-integration'

const record = (...fields: string[]) => ['1', '4200', ...fields, ''].join('\0')
const PROMPT = record('12', '0', '0', '/srv/api')
/** The thirteenth command has started, and not finished. */
const COMMAND = record('13', 'npm run dev')

async function statusFrom(prompt: string, command: string) {
  const host = {
    readFiles: async (paths: string[]) => paths.map((path) => (path.endsWith('prompt') ? prompt : command)),
  }
  const session = {
    dir: '',
    record: { runsShell: true, pids: [4200] },
    pane: {},
    ended: null,
    server: { host },
  }
  return (await readShellStatuses([session as unknown as Session]))[0]
}

test("damage to a shell's records gives no status, or one that is all in them", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(damagedText(PROMPT), fc.constant(PROMPT)),
      damagedText(COMMAND),
      async (prompt, command) => {
        const status = await statusFrom(prompt, command)
        if (!status) return
        expect(prompt).toContain(`\0${status.cwd}\0`)
        expect(status.cwd).toMatch(/^\//)
        expect(status.command === null || command.includes(`\0${status.command}\0`)).toBe(true)
        // Being at its prompt lets a shell be put to sleep, so that takes a count that can be read.
        expect(!status.atPrompt || /^\d*$/.test(command.split('\0')[2]!)).toBe(true)
      },
    ),
  )
})

test('records are read again once they are whole, whatever is left over after them', async () => {
  await fc.assert(
    fc.asyncProperty(damagedText(PROMPT), async (leftover) => {
      expect(await statusFrom(PROMPT + leftover, COMMAND + leftover)).toMatchObject({
        atPrompt: false,
        cwd: '/srv/api',
        command: 'npm run dev',
      })
    }),
  )
})
