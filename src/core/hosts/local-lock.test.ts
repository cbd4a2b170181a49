import { existsSync, mkdirSync, rmdirSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, vi } from 'vitest'
import { test } from '../testing/fixtures'
import { fileLocks } from './local-lock'

const DAY_SECONDS = 86_400

/** Another process's lock, last renewed when the clock was this far from where it is now. */
function lockFrom(path: string, seconds: number) {
  mkdirSync(`${path}.lock`)
  utimesSync(`${path}.lock`, Date.now() / 1000 + seconds, Date.now() / 1000 + seconds)
}

/** Moves the steady clock, which is the one that waiting goes by. */
function hurry(factor: number) {
  const now = performance.now.bind(performance)
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => now() * factor)
  onTestFinished(() => spy.mockRestore())
}

test("a killed holder's lock is taken over after the clock was set back", async ({ sandbox }) => {
  const path = join(sandbox.dataDir, 'name')
  lockFrom(path, DAY_SECONDS)
  hurry(4)
  expect(await fileLocks(console)(path, async () => 'held')).toBe('held')
  expect(existsSync(`${path}.lock`)).toBe(false)
})

test('a held lock is not taken because the clock jumped forward', async ({ sandbox }) => {
  const path = join(sandbox.dataDir, 'name')
  lockFrom(path, -DAY_SECONDS)
  hurry(0)
  const order: string[] = []
  const waiting = fileLocks(console)(path, async () => order.push('taken'))
  await setTimeout(100)
  order.push('released')
  rmdirSync(`${path}.lock`)
  await waiting
  expect(order).toEqual(['released', 'taken'])
})
