import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import type { Installation } from '../installation'
import { test } from '../testing/fixtures'
import { createSession } from './create'
import { endSession } from './end'
import { loadSession } from './load'
import { startAgain } from './restart'

const untilEnded = (installation: Installation, id: string) =>
  expect.poll(async () => (await loadSession(installation, id)).ended, { interval: 1 }).not.toBeNull()

test('a command starts again the moment it has ended', async ({ installation, sandbox }) => {
  const { id } = await createSession(installation, { command: ['sh', '-c', 'echo ran >>runs'] })
  await untilEnded(installation, id)

  await startAgain(installation, id, null)

  await expect.poll(() => readFileSync(join(sandbox.home, 'runs'), 'utf8')).toBe('ran\nran\n')
})

test.for([
  ['in the background', 'sleep 600 &'],
  ['detached', `perl -MPOSIX -e 'setsid; exec "sleep", 600' </dev/null >/dev/null 2>&1 &`],
])('a command does not start again while its child lives on %s', async ([, script], { installation }) => {
  const { id, record } = await createSession(installation, { command: ['sh', '-c', script!] })
  await untilEnded(installation, id)

  await expect(startAgain(installation, id, null)).rejects.toThrow('is still running. End the session first')
  expect((await loadSession(installation, id)).record.pids).toEqual(record.pids)

  await endSession(installation, id, 0)
  await startAgain(installation, id, null)
  expect((await loadSession(installation, id)).record.pids).toHaveLength(2)
})
