import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { test } from '../../core/testing/fixtures'
import { logProblem, startLog } from './log'

function startLogIn(home: string) {
  const listening = vi.spyOn(process, 'on').mockReturnThis()
  onTestFinished(() => listening.mockRestore())
  const folder = join(home, 'logs')
  mkdirSync(folder)
  startLog(folder)
  return folder
}

test('a log past 1 MiB takes the place of the one before it', ({ sandbox }) => {
  const folder = startLogIn(sandbox.home)
  for (const letter of ['x', 'y']) logProblem(letter.repeat(1024 ** 2))
  logProblem('after', new Error('the cause'))

  expect(readFileSync(join(folder, 'app.old.log'), 'utf8')).toMatch(/^\[\S+\] \[warn\] y+\n$/)
  expect(readFileSync(join(folder, 'app.log'), 'utf8')).toMatch(/^\S+ \[warn\] after Error: the cause\n +at /)
})

test('the log goes on after its first line could not be written', ({ sandbox }) => {
  const folder = startLogIn(sandbox.home)

  renameSync(folder, `${folder}.away`)
  writeFileSync(folder, '')
  logProblem('first')
  rmSync(folder)
  renameSync(`${folder}.away`, folder)
  logProblem('second')

  expect(readFileSync(join(folder, 'app.log'), 'utf8')).toContain('second')
})
