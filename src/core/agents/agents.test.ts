import { existsSync, mkdirSync, readdirSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { readLines } from '../output/read'
import { expect } from 'vitest'
import { openInstallation } from '../installation'
import { createSession } from '../sessions/create'
import { makeLive } from '../sessions/input'
import { readLiveWork } from '../sessions/live-work'
import { updateRecord } from '../sessions/record'
import { dismissAgent } from '../sessions/sleep'
import { openTerminal } from '../testing/agents/agent-terminal'
import { installScriptedAgent } from '../testing/agents/install-scripted'
import { CLI, test as base } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'
import { BASH, FISH, writeHomeFile, ZSH } from '../testing/shells'
import { installedAgents } from './adapters'
import { unlaunchedAdapter } from './agent'
import { MOST_AT_ONCE } from './resume'

function rigFor(sandbox: Sandbox) {
  const agent = installScriptedAgent(sandbox)
  const installation = openInstallation(CLI, sandbox.env)
  async function start(line = 'claude', prompt = 'hello') {
    const terminal = await openTerminal(installation, sandbox)
    await terminal.type(`${line}\r`)
    // One that was started by its path has no status.
    if (line.startsWith('~')) await expect.poll(terminal.screen).toContain('❯')
    else await terminal.expectStatus('done')
    await terminal.type(`${prompt}\r`)
    await expect.poll(terminal.screen).toContain(`answered ${prompt}`)
    return { ...terminal, conversation: (await terminal.summary()).agent?.conversationId }
  }
  return { agent, installation, start, sandbox }
}

const test = base.extend<{ rig: ReturnType<typeof rigFor> }>({
  rig: ({ sandbox }, use) => use(rigFor(sandbox)),
})

test.for([BASH, ZSH, FISH])(
  'an agent typed in $name resumes with its folder and flags',
  async (shell, { rig }) => {
    const { agent, sandbox, start } = rig
    sandbox.writeSettings({ shell: shell.shell })
    writeHomeFile(sandbox, shell.rcFile, `${shell.preamble}\n${agent.path}\n`)
    const folder = join(sandbox.home, "it's here")
    mkdirSync(folder)
    const terminal = await start(`cd "${folder}"; claude --model 'a $b' --verbose 'first prompt'`, 'mcp')
    await terminal.expectFree()

    await terminal.hibernate()
    expect(await terminal.summary()).toMatchObject({ state: 'hibernated', agent: { kind: 'claude' } })
    expect(isAlive(agent.mcpPid())).toBe(false)
    expect(terminal.screen()).toContain('answered mcp')
    expect(await terminal.work()).toBeNull()

    await terminal.sleep()
    await terminal.type('again\r')
    await expect.poll(() => agent.chat(terminal.conversation)).toEqual(['mcp', 'again'])
    const { lines } = await terminal.locked((session) => readLines(session, 0, 1000))
    expect([terminal.screen(), ...lines].join('\n')).not.toMatch(/tundra_resume|stty|To resume/)
    const { args, cwd } = agent.starts().at(-1)!
    expect([cwd, ...args.slice(2)]).toEqual([
      folder,
      '--resume',
      terminal.conversation,
      '--model',
      'a $b',
      '--verbose',
    ])
  },
)

test('work, a question, a draft and a pin each keep it, until they are over', async ({ rig }) => {
  const terminal = await rig.start()
  for (const [prompt, reason] of [
    ['work', /is working/],
    ['midturn', /is working/],
    ['ask', /your answer/],
  ] as const) {
    await terminal.type(`${prompt}\r`)
    await terminal.expectKept(reason)
    await terminal.press('Escape')
    await terminal.expectFree()
  }
  await terminal.type('x')
  await terminal.expectKept(/draft/)
  await terminal.type('\x7f\x1b[O')
  await terminal.expectFree()
  await updateRecord(rig.installation, terminal.id, { pinned: true })
  expect(await terminal.work()).toEqual({ kind: 'pinned', description: 'it is pinned' })
})

test.for([
  ['claude', 'child', /background task/],
  ['claude', 'cron', /scheduled task/],
  ['claude', 'serve', /has sleep running in the background/],
  ['claude --worktree', 'hello', /started with --worktree/],
] as const)('%s is kept after "%s"', async ([line, prompt, reason], { rig }) => {
  await (await rig.start(line, prompt)).expectKept(reason)
})

test('after /clear, only the new conversation is resumed', async ({ rig }) => {
  const terminal = await rig.start()
  await terminal.type('/clear\r')
  await terminal.expectKept(/no conversation to resume yet/)
  await expect(terminal.hibernate()).rejects.toThrow('no conversation')
  await terminal.type('second\r')
  await terminal.expectFree()
  await terminal.hibernate()
  await terminal.type('third\r')
  const { agent } = await terminal.summary()
  await expect.poll(() => rig.agent.chat(agent?.conversationId)).toEqual(['second', 'third'])
})

test.for(['crash', '/exit'])(
  'after %s the session is a plain shell, also when woken',
  async (prompt, { rig }) => {
    const terminal = await rig.start()
    await terminal.type(`${prompt}\r`)
    await terminal.expectState('idle')
    await terminal.sleep()
    await terminal.type('')
    await terminal.expectState('idle')
    expect(rig.agent.starts()).toHaveLength(1)
  },
)

test('a CLI that does not quit is left running', async ({ rig }) => {
  const terminal = await rig.start('claude', 'stubborn mcp')
  await expect(terminal.hibernate(200)).rejects.toThrow('did not quit when asked, so it was left running')
  expect((await terminal.summary()).state).toBe('waiting')
  expect(isAlive(rig.agent.mcpPid())).toBe(true)
})

test('hibernating keeps its variables and runs no more of the command line', async ({ rig }) => {
  const terminal = await rig.start('MARK=1 claude; touch after')
  await terminal.hibernate()
  expect(await terminal.work()).toMatchObject({ kind: 'environment' })
  await terminal.type('')
  expect(rig.agent.starts().map(({ mark }) => mark)).toEqual(['1', '1'])
  expect(existsSync(join(rig.sandbox.home, 'after'))).toBe(false)
})

test('a failed resume shows why, types nothing, and can be tried again', async ({ rig }) => {
  const terminal = await rig.start()
  await terminal.hibernate()
  rig.agent.make('broken')
  await expect(terminal.type('touch typed\r')).rejects.toThrow(
    `by hand: claude --resume ${terminal.conversation}`,
  )
  expect(terminal.screen()).toMatch(/No conversation found.*To try by hand:\s+claude --resume/s)
  rig.agent.mend('broken')
  await terminal.type('again\r')
  await expect.poll(() => rig.agent.chat(terminal.conversation)).toEqual(['hello', 'again'])
  expect(existsSync(join(rig.sandbox.home, 'typed'))).toBe(false)
})

test('an agent whose folder has gone is not resumed in another', async ({ rig }) => {
  const terminal = await rig.start('mkdir gone; cd gone; claude')
  await terminal.hibernate()
  await terminal.sleep()
  rmdirSync(join(rig.sandbox.home, 'gone'))
  await expect(terminal.type('')).rejects.toThrow('it exited')
  expect(rig.agent.starts()).toHaveLength(1)
})

test('once the shell is used, keys go to whatever runs there', async ({ rig }) => {
  const terminal = await rig.start()
  await terminal.hibernate()
  await terminal.locked(dismissAgent)
  await terminal.expectState('idle')
  expect(terminal.screen()).toContain(`To resume: claude --resume ${terminal.conversation}`)
  await terminal.type('cat\r')
  await terminal.type('plain\r')
  await expect.poll(terminal.screen).toMatch(/\nplain\nplain$/)
  expect(rig.agent.starts()).toHaveLength(1)
})

test('after a reboot agents resume, a few at a time', async ({ rig }) => {
  const { agent, sandbox, start } = rig
  const terminals = await Promise.all(Array.from({ length: MOST_AT_ONCE + 1 }, () => start()))
  process.kill(Number(sandbox.tmux('display', '-p', '#{pid}')), 'SIGKILL')
  for (const terminal of terminals) await terminal.expectState('asleep')
  agent.make('slow')
  const sent = Promise.all(terminals.map((terminal) => terminal.type('back\r')))
  await expect.poll(() => agent.starts().length).toBeGreaterThanOrEqual(terminals.length + MOST_AT_ONCE)
  const states = () => Promise.all(terminals.map(async (terminal) => (await terminal.summary()).state))
  await expect.poll(states).toContain('idle')
  expect(agent.starts()).toHaveLength(terminals.length + MOST_AT_ONCE)
  agent.mend('slow')
  await sent
  for (const { conversation } of terminals)
    await expect.poll(() => agent.chat(conversation)).toEqual(['hello', 'back'])
})

test('a custom agent is listed, followed and resumed', async ({ rig }) => {
  rig.sandbox.writeSettings({
    customAgents: [{ command: 'mybot --session {id}', resume: 'mybot --resume {id}' }],
  })
  expect(await installedAgents(rig.installation, 'local')).toContainEqual({
    program: 'mybot',
    title: 'mybot',
  })
  const terminal = await rig.start('mybot --colour red')
  await terminal.type('ask\r')
  await terminal.expectStatus('needs-you')
  await terminal.press('Escape')
  await terminal.expectFree()
  await terminal.hibernate()
  await terminal.type('again\r')
  await expect.poll(() => rig.agent.chat(terminal.conversation)).toEqual(['hello', 'ask', 'again'])
  expect(rig.agent.starts().at(-1)?.args).toEqual(['--resume', terminal.conversation, '--colour', 'red'])
})

test('other uses of the CLI are left alone', async ({ rig: { agent, installation, sandbox } }) => {
  const terminal = await openTerminal(installation, sandbox)
  await terminal.type('claude -p question\r')
  await expect.poll(() => agent.starts()[0]?.args).toEqual(['-p', 'question'])
  agent.make('slow')
  const [work] = await readLiveWork([await createSession(installation, { command: ['claude'] })])
  expect(work).toEqual({ kind: 'agent', description: expect.stringContaining('conversation is not known') })
})

test.for([
  ['2.1.358', 'claude'],
  ['claude.exe', 'claude'],
  ['opencode.exe', 'opencode'],
  ['codex-aarch64-ap', 'codex'],
  ['python3.12.1', undefined],
])('a process that macOS names %s is %s', async ([name, program], { installation }) => {
  const session = await createSession(installation, {})
  expect(unlaunchedAdapter({ ...session, pane: { ...session.pane, program: name! } })?.program).toBe(program)
})

test("after `cd other; claude`, the session's folder is other", async ({ rig }) => {
  const other = join(rig.sandbox.home, 'other')
  const terminal = await rig.start('mkdir other; cd other; claude')
  await terminal.hibernate()
  await terminal.reboot()
  expect(await terminal.summary()).toMatchObject({ name: 'claude · other', cwd: other })
  await terminal.type('')
  await terminal.hibernate()
  await terminal.sleep()
  expect(await terminal.summary()).toMatchObject({ name: 'claude · other', cwd: other })
})

test('"Use shell" on a sleeping agent gives a shell in its folder', async ({ rig }) => {
  const terminal = await rig.start('mkdir other; cd other; claude')
  await terminal.hibernate()
  await terminal.reboot()
  await terminal.locked(dismissAgent)
  await terminal.type('pwd; cd ..\r')
  await expect.poll(terminal.screen).toMatch(/\/other$/m)
  await terminal.expectState('idle')
  await terminal.sleep()
  expect((await terminal.summary()).cwd).toBe(rig.sandbox.home)
})

test('after a reboot an agent goes on in its worktree, and in no other', async ({ rig }) => {
  const worktrees = join(rig.sandbox.home, '.claude/worktrees')
  const terminal = await rig.start('claude --worktree x')
  await terminal.reboot()
  await terminal.type('where\r')
  await expect.poll(terminal.screen).toMatch(/^in x$/m)
  expect(readdirSync(worktrees)).toEqual(['x'])

  await terminal.reboot()
  rmdirSync(join(worktrees, 'x'))
  await expect(terminal.type('touch typed\r')).rejects.toThrow(`${worktrees}/x no longer exists`)
  await terminal.expectState('hibernated')
})

const MYBOT = { customAgents: [{ command: 'mybot --session {id}', resume: 'mybot --resume {id}' }] }

test('a custom agent is not given a second worktree', async ({ rig }) => {
  rig.sandbox.writeSettings(MYBOT)
  const terminal = await rig.start('mybot --worktree')
  await terminal.expectKept(/--worktree/)
  await terminal.reboot()
  await expect(terminal.type('')).rejects.toThrow('would make another worktree')
  expect(rig.agent.starts()).toHaveLength(1)
})

test.for([
  ['claude', 'claude --resume ID'],
  ['claude', '~/bin/claude --continue'],
  ['mybot', 'mybot --resume ID'],
  ['mybot', '~/bin/mybot --resume ID'],
])(
  'a sleeping %s points to `%s` in another terminal, until that has quit',
  async ([program, line], { rig }) => {
    rig.sandbox.writeSettings(MYBOT)
    const first = await rig.start(program)
    await first.hibernate()
    await first.sleep()
    const second = await rig.start(line!.replace('ID', first.conversation!), 'there')
    for (const text of ['while asleep', 'while hibernated']) {
      await expect(first.type(`${text}\r`)).rejects.toThrow(`already open in session ${second.id}`)
      await first.expectState('hibernated')
    }
    expect(rig.agent.starts()).toHaveLength(2)

    await second.type('/exit\r')
    await second.expectState('idle')
    await first.type('back\r')
    await expect.poll(() => rig.agent.chat(first.conversation)).toEqual(['hello', 'there', 'back'])
  },
)

test('of two terminals that are hibernated on one conversation, only one resumes', async ({ rig }) => {
  rig.sandbox.writeSettings(MYBOT)
  const first = await rig.start('mybot')
  await first.hibernate()
  const second = await rig.start(`mybot --resume ${first.conversation}`)
  await second.hibernate()
  const results = await Promise.allSettled([first.type(''), second.type('')])
  expect(results.map(({ status }) => status).toSorted()).toEqual(['fulfilled', 'rejected'])
  expect(rig.agent.starts().map(({ args }) => args.length)).toEqual([2, 2, 2])
})

test('a conversation that the other terminal has left is free', async ({ rig }) => {
  const first = await rig.start()
  await first.hibernate()
  const second = await rig.start(`claude --resume ${first.conversation}`, 'there')
  await second.type('/clear\r')
  await second.expectKept(/no conversation/)
  await first.type('back\r')
  await expect.poll(() => rig.agent.chat(first.conversation)).toEqual(['hello', 'there', 'back'])
})

test('a dialog at a resume gets no keys, and the text is handed back', async ({ rig }) => {
  const terminal = await rig.start()
  await terminal.hibernate()
  rig.agent.make('wary')
  await expect(terminal.type('fix it\r')).rejects.toThrow(
    /^Claude Code has started, and is asking something first\..*\nNot sent: "fix it"$/,
  )
  await terminal.type('2')
  await terminal.expectState('hibernated')

  // With nothing to type, as for `tundra wake`, the dialog is no failure.
  await terminal.locked((session) => makeLive(rig.installation, session))
  await terminal.press('Enter')
  await terminal.expectFree()
  expect(rig.agent.chat(terminal.conversation)).toEqual(['hello'])
})
