import fc from 'fast-check'
import { expect, test } from 'vitest'
import { meaningfulTitle, programIn } from './titles'

const setting = { hostName: 'box.lan', shell: '/bin/bash', program: 'node', cwd: '/srv/api' }

test.for([
  ['Implement auth', 'Implement auth'],
  ['✳ Implement auth', 'Implement auth'],
  ['⠋ Implement auth', 'Implement auth'],
  ['[ ! ] Action Required | api', 'Action Required | api'],
  ['Building... |', 'Building...'],
  ['Building..', 'Building'],
  ['C++ build', 'C++ build'],
  ['<img src=x> $(id) #{host}', '<img src=x> $(id) #{host}'],
  ['mail from a@b.c', 'mail from a@b.c'],
  ['box.lan', null],
  ['ada@box: ~/my code', null],
  ['ada@box:/srv/api', null],
  ['(chroot)ada@box: ~', null],
  ['~/code', null],
  ['⠙ api', null],
  ['node', null],
  ['', null],
] as const)('the title %j is shown as %j', ([raw, shown]) => {
  expect(meaningfulTitle(raw, setting)).toBe(shown)
})

test('the folder that fish adds is left out', () => {
  const inFish = (raw: string) => meaningfulTitle(raw, { ...setting, shell: '/usr/bin/fish' })
  expect(['npm run dev ~/c/api', '[box] /s/api', 'fish /s/api'].map(inFish)).toEqual([
    'npm run dev',
    null,
    null,
  ])
})

test('every frame of a spinner gives the same title, which is one bounded line', () => {
  const frames = ['⠂', '⠐', '✳', '✶', '·', '*', '◐', '|', '/', '-', '\\', '🌑']
  for (const frame of frames)
    for (const raw of [`${frame} Fix it`, `Fix it ${frame}`])
      expect(meaningfulTitle(raw, setting)).toBe('Fix it')
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 600, size: 'max' }), (raw) => {
      expect(meaningfulTitle(raw, setting) ?? '').toMatch(/^\P{Cc}{0,120}$/u)
    }),
  )
})

test('a command line names its program', () => {
  const lines = [
    'cd web && PORT=1 npm start',
    'sudo ./bin/serve -v',
    'python3 -c "a; b"',
    'while :; do x; done',
  ]
  expect(lines.map(programIn)).toEqual(['npm', 'serve', 'python3', null])
})
