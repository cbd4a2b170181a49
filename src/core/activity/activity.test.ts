import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, vi } from 'vitest'
import type { LiveSession } from '../model/session'
import { createSession } from '../sessions/create'
import { loadSession } from '../sessions/load'
import { test } from '../testing/fixtures'
import { BASH, FISH, startShell, type, ZSH } from '../testing/shells'
import { readActivities } from './activity'
import { findCue } from './decide-waiting'
import { ptsPath } from './foreground'
import { parseWait, parseWatched } from './kernel-waits'
import { type PaneText, parseTerminalMode, readPaneTexts } from './terminal-state'

const activityOf = async (session: LiveSession) => (await readActivities([session]))[0]
const stateOf = async (session: LiveSession) => (await activityOf(session))?.state

describe.each([BASH, ZSH, FISH])('$name', (shell) => {
  test('is idle only at its own prompt', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell)
    await type(session, 'touch started; sleep 600\r')
    await expect.poll(() => existsSync(join(sandbox.home, 'started'))).toBe(true)
    expect(await stateOf(session)).toBe('running')

    await expect.poll(async () => (await loadSession(installation, session.id)).pane?.program).toBe('sleep')
    await type(session, '\x03')
    await expect.poll(() => stateOf(session)).toBe('idle')

    await type(session, shell === FISH ? 'read -P "Name: " x\r' : 'printf "Name: "; read x\r')
    await expect
      .poll(() => activityOf(session))
      .toEqual({ state: 'waiting', question: { text: 'Name:', secret: false }, needsAnswer: true })

    await type(session, 'me\r')
    await expect.poll(() => stateOf(session)).toBe('idle')
    await type(session, 'exec python3 -q\r')
    await expect.poll(() => activityOf(session)).toMatchObject({ question: { text: '>>>' } })
  })
})

test('a shell without integration is idle at its prompt', async ({ installation, sandbox }) => {
  sandbox.writeSettings({ shell: 'dash' })
  const session = await createSession(installation, {})
  await expect.poll(() => stateOf(session)).toBe('idle')
  await type(session, 'printf "Sure? "; read x\r')
  await expect.poll(() => stateOf(session)).toBe('waiting')
})

test('a shell that replaced itself with another is idle at its prompt', async ({ installation, sandbox }) => {
  const session = await startShell(installation, sandbox, BASH)
  await type(session, 'exec zsh -f\r')
  await expect.poll(async () => (await loadSession(installation, session.id)).pane?.program).toBe('zsh')
  await expect.poll(() => stateOf(session)).toBe('idle')
})

test.runIf(process.platform === 'linux')(
  'an idle shell costs no process, and a REPL one tmux call',
  async ({ installation, sandbox }) => {
    const shell = await startShell(installation, sandbox, BASH)
    const repl = await createSession(installation, { command: ['python3', '-q'] })
    await expect.poll(() => activityOf(repl)).toMatchObject({ question: { text: '>>>' } })
    const run = vi.spyOn(installation.local, 'run')

    await activityOf(shell)
    expect(run).not.toHaveBeenCalled()
    await expect.poll(() => stateOf(repl)).toBe('waiting')
    expect(run.mock.calls.map(([[program]]) => basename(program!))).toEqual(['tmux'])
  },
)

test("the wrapper's last read of the terminal is no wait for input", async ({ installation }) => {
  const states = new Set()
  for (let round = 0; round < 10; round++) {
    const session = await createSession(installation, { command: ['sh', '-c', 'printf "Done? "'] })
    do states.add(await stateOf(session))
    while (existsSync(`/proc/${session.pane.pid}/fd/0`))
  }
  expect([...states]).toEqual(['running'])
})

test('a pane that has gone does not hide the others', async ({ installation }) => {
  const { pane } = await createSession(installation, { command: ['cat'] })
  const texts = await readPaneTexts([pane, { ...pane, id: '%999' }, pane])
  expect(texts.map((text) => text?.cols)).toEqual([pane.cols, undefined, pane.cols])
})

test("a pager's prompt under half of a wrapped line asks nothing", async ({ installation }) => {
  const command = ['sh', '-c', 'seq -f %0100g 500 | less -FRX']
  const session = await createSession(installation, { command, size: { cols: 80, rows: 24 } })
  await expect
    .poll(() => activityOf(session))
    .toEqual({ state: 'waiting', question: { text: ':', secret: false }, needsAnswer: false })
})

test('a question after a command that just fills its row needs an answer', async ({
  installation,
  sandbox,
}) => {
  const session = await startShell(installation, sandbox, BASH)
  await type(session, `${'read -p "Name? " name #'.padEnd(session.pane.cols - '$ '.length, 'x')}\r`)
  await expect
    .poll(() => activityOf(session))
    .toEqual({ state: 'waiting', question: { text: 'Name?', secret: false }, needsAnswer: true })
})

function paneShowing(text: string): PaneText {
  const typed = text.split('\n')
  const rows = typed.map((row) => row.trimEnd())
  const cursor = { cursorX: typed.at(-1)!.length, cursorY: rows.length - 1 }
  return { rows, lines: rows, ...cursor, cols: 100, alternateScreen: false, silentSeconds: 0 }
}

test.for([
  ['me@mac ~ % ', 'prompt'],
  ['In [3]: ', 'prompt'],
  ['... ', 'prompt'],
  ['>>> half typed', 'prompt'],
  ['postgres=# ', 'prompt'],
  ['Continue connecting (yes/no/[fingerprint])? ', 'question'],
  ['? Project name: › ', 'question'],
  ["me@host's password: ", 'question'],
  ['Ok to proceed? (y) ', 'question'],
  ['version: (1.0.0) ', 'label'],
  ['Downloading 50% ', null],
  ['########', null],
  ['copying a ->\n', null],
  ['collecting ... ', null],
] as const)('the cue in %j is %s', ([text, kind]) => {
  expect(findCue(paneShowing(text)).kind).toBe(kind)
})

test('any screen gives a cue with a short text from that screen', () => {
  const piece = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('\n', '? ', '❯ ', '(', '[y/', ': '))
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 200, size: 'max' }), (pieces) => {
      const { text } = findCue(paneShowing(pieces.join('')))
      expect(text.length).toBeLessThanOrEqual(300)
      expect(pieces.join('')).toContain(text)
    }),
  )
})

test('kernel and stty output is understood on both systems', () => {
  const names = ['do_select.constprop.0', 'poll_schedule_timeout', 'ep_poll', 'wait_woken', 'do_wait', '0']
  expect(names.map(parseWait)).toEqual(['select', 'select', 'epoll', 'read', 'other', 'unknown'])
  expect(parseWatched('tfd:  20 events:  19 data: 0\ntfd:  21 events:  1c data: 0\n')).toEqual([20])
  expect(['34819:7', '1083436:7', '1025:7', 'ttys003', null].map(ptsPath)).toEqual([
    '/dev/pts/3',
    '/dev/pts/300',
    null,
    null,
    null,
  ])
  const mac = ['lflags: icanon isig echo -echonl', 'lflags: icanon -echo echoe', 'lflags: -icanon -echo', '']
  expect(mac.map(parseTerminalMode)).toEqual(['line', 'hidden', 'raw', null])
})
