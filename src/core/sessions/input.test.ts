import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { MAX_INPUT_BYTES } from '../../shared/limits'
import type { LiveSession, Locked } from '../model/session'
import { readLines } from '../output/read'
import { screenOf, testOn, TMUX_VERSIONS } from '../testing/fixtures'
import { createSession } from './create'
import { deliverInput, sendInput } from './input'
import { loadSession, withSession } from './load'
import { putToSleep } from './sleep'
import { waitFor } from './wait'

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('text and keys reach a raw reader exactly', async ({ installation, sandbox }) => {
    const text = `; $(x) #{pid} "q" \\ 日本\n\0${'long '.repeat(20_000)}`
    const expected = `${text}\x1bOA\x03\x1c`
    const script = `stty raw -echo; printf '\\033[?1hready'; head -c ${Buffer.byteLength(expected)} >seen`
    const { id } = await createSession(installation, { command: ['sh', '-c', script] })
    await expect.poll(() => screenOf(sandbox, id)).toBe('ready')

    await sendInput(installation, id, text)
    for (const key of ['up', 'Ctrl+C', 'C-\\']) await deliverInput(installation, id, { key })
    await waitFor(installation, id, { for: 'exit' }, { timeoutMs: 15_000 })
    expect(readFileSync(join(sandbox.home, 'seen'), 'utf8')).toBe(expected)
    await expect(sendInput(installation, id, 'more')).rejects.toThrow('has finished with exit code 0')
  })

  test('keys sent to a sleeping shell wake it and arrive once', async ({ installation, sandbox }) => {
    const { id } = await createSession(installation, {})
    await expect.poll(() => screenOf(sandbox, id)).toBe('$')
    await withSession(installation, id, (session) => putToSleep(installation, session as Locked<LiveSession>))

    await Promise.all(['echo $((6', '*7))\r'].map((text) => sendInput(installation, id, text)))
    const session = await loadSession(installation, id)
    await expect
      .poll(async () => (await readLines(session, 0, 9)).lines.slice(-3))
      .toEqual(['$ echo $((6*7))', '42', '$ '])
    expect(screenOf(sandbox, id).match(/echo/g)).toHaveLength(1)
  })

  test('too much input, and a key that does not exist, are refused', async ({ installation }) => {
    const { id } = await createSession(installation, {})
    await expect(sendInput(installation, id, 'é'.repeat(MAX_INPUT_BYTES / 2 + 1))).rejects.toThrow('at most')
    await expect(deliverInput(installation, id, { key: 'Hyper' })).rejects.toThrow('"Hyper" is not a key')
  })
})
