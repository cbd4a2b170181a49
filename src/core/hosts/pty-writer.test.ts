import { closeSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { expect, vi } from 'vitest'
import { test } from '../testing/fixtures'

async function openRaw({ local }, { env }, command: string) {
  const pty = await local.openPty(['sh', '-c', `stty raw -echo; echo ready; ${command}`], { PATH: env.PATH })
  const exited = new Promise<void>((resolve) => pty.onExit(resolve))
  await new Promise((ready) => pty.onData(ready))
  return { pty, exited }
}

test('far more than a pty holds arrives whole and in order', async ({ installation, sandbox }) => {
  const parts = Array.from({ length: 40 }, (_, index) => `é${index} `.repeat(3000))
  const file = join(sandbox.root, 'received')
  const bytes = Buffer.byteLength(parts.join(''))
  const { pty, exited } = await openRaw(installation, sandbox, `head -c ${bytes} >'${file}'`)
  for (const part of parts) pty.write(part)
  await exited
  expect(readFileSync(file, 'utf8')).toBe(parts.join(''))
})

test('what a closed pty had not taken goes nowhere else', async ({ installation, sandbox }) => {
  const complaints = vi.spyOn(console, 'error')
  const file = join(sandbox.root, 'other')
  for (let round = 0; round < 10; round++) {
    const { pty, exited } = await openRaw(installation, sandbox, 'exec sleep 60')
    for (let line = 0; line < 5000; line++) pty.write('x'.repeat(100))
    pty.close()
    await exited
    // A new file gets the lowest descriptor that is free, which the pty's was.
    const opened = Array.from({ length: 8 }, () => openSync(file, 'a'))
    for (let turn = 0; turn < 200; turn++) await setImmediate()
    for (const descriptor of opened) closeSync(descriptor)
  }
  expect(readFileSync(file, 'utf8').length).toBe(0)
  expect(complaints).not.toHaveBeenCalled()
})
