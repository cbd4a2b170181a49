import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { test } from '../../core/testing/fixtures'
import { logProblem, startLog } from './log'

test('the log goes on after its first line could not be written', ({ sandbox }) => {
  const listening = vi.spyOn(process, 'on').mockReturnThis()
  onTestFinished(() => listening.mockRestore())
  const folder = join(sandbox.home, 'logs')
  mkdirSync(folder)
  startLog(folder)

  renameSync(folder, `${folder}.away`)
  writeFileSync(folder, '')
  logProblem('first')
  rmSync(folder)
  renameSync(`${folder}.away`, folder)
  logProblem('second')

  expect(readFileSync(join(folder, 'app.log'), 'utf8')).toContain('second')
})
