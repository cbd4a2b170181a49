import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { test } from '../testing/fixtures'
import { parseHead, readBranches } from './branch'

test('a folder has the branch that git gives it', async ({ installation, sandbox }) => {
  const at = (path: string) => join(sandbox.home, path)
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b.c', ...args], {
      cwd: at('repo'),
      env: sandbox.env,
      encoding: 'utf8',
    }).trim()
  for (const folder of ['repo/src/deep', 'repo/empty/.git', 'piped/.git'])
    mkdirSync(at(folder), { recursive: true })
  git('init', '-qb', 'feature/é-auth')
  git('commit', '-qm', 'first', '--allow-empty')
  git('worktree', 'add', '-qb', 'task', at('work tree'))
  git('worktree', 'add', '-q', '--detach', at('detached'))
  git('init', '-qb', 'unborn', 'inner')
  execFileSync('mkfifo', [at('piped/.git/HEAD')])

  const expected = {
    repo: 'feature/é-auth',
    'repo/src/deep': 'feature/é-auth',
    'repo/empty': 'feature/é-auth',
    'repo/inner': 'unborn',
    'work tree': 'task',
    detached: git('rev-parse', '--short=7', 'HEAD'),
    piped: null,
    missing: null,
  }
  expect(await readBranches(installation.local, Object.keys(expected).map(at))).toEqual(
    Object.values(expected),
  )
})

test('HEAD gives one short plain line or nothing, whatever it holds', () => {
  expect(parseHead('\ufeffref: refs/heads/main\r\n')).toBe('main')
  expect(parseHead('ref: refs/heads/.invalid\n')).toBeNull()
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 300, size: 'max' }), (name) => {
      expect(parseHead(`ref: refs/heads/${name}`) ?? 'none').toMatch(/^\P{Cc}{1,120}$/u)
    }),
  )
})
