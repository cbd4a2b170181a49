import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../testing/fixtures'
import { isAlive } from '../testing/sandbox'
import { createSession, newSessionId } from './create'
import { endSession } from './end'
import { loadSession } from './load'
import { readRecords, writeRecord } from './record'
import { KEPT_FINISHED_SESSIONS, tidySessions } from './tidy'

test('the newest 100 finished sessions stay, and any that is placed or has children', async ({
  installation,
  sandbox,
}) => {
  const start = (script: string, placed = false) =>
    createSession(installation, { command: ['sh', '-c', script], placed })
  const [old, placed, parent, detached] = [
    await start('true'),
    await start('true', true),
    await start('sleep 600 &'),
    await start("setsid sh -c 'echo $$ >child; exec sleep 600' & until [ -s child ]; do sleep 0.01; done"),
  ]
  const live = await start('sleep 600')
  for (const { id } of [old, placed, detached]) {
    await expect.poll(async () => (await loadSession(installation, id)).pane?.dead).toBe(true)
  }
  await expect.poll(async () => (await loadSession(installation, parent.id)).ended).not.toBeNull()
  const newer = Array.from({ length: KEPT_FINISHED_SESSIONS }, newSessionId)
  const ended = { at: Date.now() + 1000, exitCode: 0 }
  await Promise.all(newer.map((id) => writeRecord(installation, { ...old.record, id, ended })))
  const others = async () =>
    new Set((await readRecords(installation)).flatMap(({ id }) => (newer.includes(id) ? [] : id)))

  await Promise.all([tidySessions(installation, 'local'), tidySessions(installation, 'local')])
  expect(await others()).toEqual(new Set([placed.id, parent.id, detached.id, live.id]))

  await endSession(installation, detached.id, 10)
  expect(isAlive(Number(readFileSync(join(sandbox.home, 'child'), 'utf8')))).toBe(false)
  await tidySessions(installation, 'local')
  expect(await others()).toEqual(new Set([placed.id, parent.id, live.id]))
  expect(await readRecords(installation)).toHaveLength(KEPT_FINISHED_SESSIONS + 3)
})
