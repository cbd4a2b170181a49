import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../testing/fixtures'
import { openLog } from './log'

function logIn(home: string) {
  const folder = join(home, 'logs')
  mkdirSync(folder)
  return { folder, log: openLog(folder) }
}

test('a log past 1 MiB takes the place of the one before it', ({ sandbox }) => {
  const { folder, log } = logIn(sandbox.home)
  for (const letter of ['x', 'y']) log.warn(letter.repeat(1024 ** 2))
  log.warn('after', new Error('the cause'))

  expect(readFileSync(join(folder, 'app.old.log'), 'utf8')).toMatch(/^\[\S+\] \[warn\] y+\n$/)
  expect(readFileSync(join(folder, 'app.log'), 'utf8')).toMatch(/^\S+ \[warn\] after Error: the cause\n +at /)
})

test('the log goes on after its first line could not be written', ({ sandbox }) => {
  const { folder, log } = logIn(sandbox.home)

  renameSync(folder, `${folder}.away`)
  writeFileSync(folder, '')
  log.warn('first')
  rmSync(folder)
  renameSync(`${folder}.away`, folder)
  log.warn('second')

  expect(readFileSync(join(folder, 'app.log'), 'utf8')).toContain('second')
})
