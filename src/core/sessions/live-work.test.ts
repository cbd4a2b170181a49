import { copyFileSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, vi } from 'vitest'
import { promptEnding, showsBarePrompt } from '../activity/draft'
import type { Installation } from '../installation'
import type { LiveSession } from '../model/session'
import { screenOf, test } from '../testing/fixtures'
import { BASH, enter, FISH, OLD_BASH, startShell, type, untilIdle, ZSH } from '../testing/shells'
import { createSession } from './create'
import { readLiveWork } from './live-work'
import { loadSession } from './load'
import { updateRecord } from './record'

const DRAFT = { kind: 'draft', description: 'a command is typed but not sent' }

const workOf = (installation: Installation, { id }: LiveSession) =>
  expect.poll(async () => (await readLiveWork([(await loadSession(installation, id)) as LiveSession]))[0])

const FANCY_PROMPTS = new Map([
  [BASH, String.raw`PS1='\[\e[32m\]\w $(echo main) \t\n\[\e[35m\]❯\[\e[0m\] '`],
  [OLD_BASH, String.raw`PS1='[\u \W]\$ '`],
  [ZSH, `PROMPT=$'%F{2}%~%f\\n%D{%S} '; RPROMPT='%*'`],
  [
    FISH,
    `function fish_prompt; echo $PWD; set_color red; echo -n 'fish 🐟 '; set_color normal; end
function fish_right_prompt; echo right; end`,
  ],
])

describe.each([BASH, OLD_BASH, ZSH, FISH])('$name with a fancy prompt', (shell) => {
  test('has a draft exactly while something is typed', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell, FANCY_PROMPTS.get(shell))
    await enter(session, 'echo suggested')
    await workOf(installation, session).toBeNull()

    const drafts = ['ec', 'cat > ', 'echo $ ', '  echo home\x01', `echo ${'wrapped $ '.repeat(25)}`]
    for (const draft of drafts) {
      await type(session, draft)
      await workOf(installation, session).toEqual(DRAFT)
      await type(session, '\x05\x15')
      await workOf(installation, session).toBeNull()
    }

    await type(session, 'echo "continued\r')
    await expect.poll(() => screenOf(sandbox, session.id)).toContain('continued')
    await workOf(installation, session).toEqual(DRAFT)
    await type(session, '"\r')
    await workOf(installation, session).toBeNull()
  })
})

describe.each([BASH, ZSH, FISH])('$name', (shell) => {
  test('keeps a builtin, a variable and a background job', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell)
    await workOf(installation, session).toBeNull()
    await type(session, 'read x\r')
    await workOf(installation, session).toEqual({
      kind: 'program',
      description: 'the shell is running a command',
    })
    await type(session, '\r')
    await untilIdle(session)
    await enter(session, 'export VIRTUAL_ENV=/somewhere')
    await workOf(installation, session).toEqual({
      kind: 'environment',
      description: 'VIRTUAL_ENV has changed',
    })
    await enter(session, 'sleep 9999 &')
    await workOf(installation, session).toEqual({
      kind: 'program',
      description: 'sleep is running in the background',
    })
  })
})

test.for([
  ['sleep 9999', 'program', /^sleep is running$/],
  ['python3 -m http.server 0 --bind 127.0.0.1 &>/dev/null', 'program', /^http.server is listening on :\d+$/],
  ['(sleep 9999 &)', 'program', /^sleep is running in the background$/],
  [`perl -MPOSIX -e 'fork and exit; setsid; sleep 9999'`, 'program', /^perl is running in the background$/],
  ['sleep 9999 & kill -STOP $!', 'program', /is stopped$/],
  ['mkfifo p; (read x <p) & disown', 'program', /^bash is running in the background$/],
  ['exec python3', 'program', /^python3 is running$/i],
  ['vim -u NONE -n', 'editor', /^vim is open$/],
  ['nano &', 'editor', /^nano is open$/],
] as const)('%s is live work', async ([line, kind, description], { installation, sandbox }) => {
  const session = await startShell(installation, sandbox, BASH)
  await type(session, `${line}\r`)
  await workOf(installation, session).toEqual({ kind, description: expect.stringMatching(description) })
})

test("prompt helpers are not live work, but the user's own subshell is", async ({
  installation,
  sandbox,
}) => {
  copyFileSync('/bin/sleep', join(sandbox.home, 'gitstatusd-linux'))
  const rc = `zmodload zsh/zpty zsh/zselect; mkfifo ~/p
worker() { touch ~/$1; zselect -t 999999 }
zpty -b async worker one
exec {fd}< <(worker two)
~/gitstatusd-linux 9999 &!`
  const session = await startShell(installation, sandbox, ZSH, rc)
  await expect.poll(() => ['one', 'two'].every((name) => existsSync(join(sandbox.home, name)))).toBe(true)
  await workOf(installation, session).toBeNull()

  await enter(session, '(read x <~/p) &!')
  await workOf(installation, session).toMatchObject({ kind: 'program' })
})

test('the kind that protects most is the one given', async ({ installation, sandbox }) => {
  const session = await createSession(installation, { env: { GIVEN: '1' } })
  // A wake gives it those variables again.
  await workOf(installation, session).toBeNull()
  await enter(session, 'export MINE=1')
  await workOf(installation, session).toMatchObject({ kind: 'environment' })
  await enter(session, 'sleep 9999 &')
  await type(session, 'ec')
  await workOf(installation, session).toEqual(DRAFT)

  const attach = await session.server.attachArgv('attach', '-t', `=${session.id}`)
  const client = await installation.local.openPty(attach, { ...sandbox.env, TERM: 'xterm-256color' })
  await workOf(installation, session).toMatchObject({ kind: 'attached' })
  await updateRecord(installation, session.id, { pinned: true })
  await workOf(installation, session).toMatchObject({ kind: 'pinned' })
  client.close()
})

test('a shell without integration is never taken for free of work', async ({ installation, sandbox }) => {
  sandbox.writeSettings({ shell: 'dash' })
  const session = await createSession(installation, {})
  await workOf(installation, session).toEqual({
    kind: 'unmeasured',
    description: 'dash does not report what it is doing',
  })
  await type(session, 'sleep 9999\r')
  await workOf(installation, session).toMatchObject({ kind: 'program' })
})

test.for(['run', 'readFiles'] as const)(
  'a host whose %s fails is unmeasured',
  async (call, { installation, sandbox }) => {
    const session = await startShell(installation, sandbox, BASH)
    vi.spyOn(installation.local, call).mockRejectedValue(new Error('unreachable'))
    expect(await readLiveWork([session])).toMatchObject([{ kind: 'unmeasured' }])
  },
)

test('no text typed after a prompt passes for a bare prompt', () => {
  const prompts = fc.constantFrom(
    ['\\u@\\h:\\w\\$ ', 'me@pc:~$ '],
    ['\\[\\e[1m\\]$(branch) >\\[\\e[0m\\] ', 'main > '],
    ['$(whole_prompt)', '~/src ❯ '],
    ['a.b*(c)', 'a.b*(c)'],
  )
  const typed = fc.array(fc.oneof(fc.string(), fc.constantFrom('$ ', '> ', '❯ ', '  ')), { maxLength: 12 })
  fc.assert(
    fc.property(prompts, typed, ([template, drawn], pieces) => {
      const line = drawn + pieces.join('')
      const rows = [line.trimEnd()]
      const pane = { rows, lines: rows, cursorX: line.length, cursorY: 0, cols: 200 }
      const ending = promptEnding({ kind: 'template', text: template })
      expect(showsBarePrompt({ ...pane, alternateScreen: false, silentSeconds: 0 }, ending)).toBe(
        pieces.join('').trim() === '',
      )
    }),
  )
})
