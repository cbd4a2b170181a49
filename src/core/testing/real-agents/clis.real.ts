import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { describe, expect } from 'vitest'
import { endSession } from '../../sessions/end'
import { openTerminal } from '../agents/agent-terminal'
import { test } from '../fixtures'
import { isAlive } from '../sandbox'
import { REAL_CLIS } from './real-clis'
import { setUp } from './rig'

/** A dialog ignores keys for a moment after it opens, and two quick Escs are one sequence. */
const KEY_PAUSE_MS = 700

describe.for(REAL_CLIS.map((cli) => [cli.program, cli] as const))('%s', ([, cli]) => {
  test('hibernates, sleeps and resumes the same conversation', async ({ installation, sandbox }) => {
    const { model, place, start, mcpServers } = await setUp(installation, sandbox, [cli])
    const terminal = await start(cli)
    const turn = async (number: number) => {
      model.replies.push({ text: `REPLY_${number}` })
      await terminal.type(`PROMPT_${number}\r`)
      await expect.poll(terminal.screen).toContain(`REPLY_${number}`)
      await terminal.expectFree()
    }
    await turn(1)
    const { agent } = await terminal.summary()
    expect(agent).toEqual({ kind: cli.program, status: 'done', conversationId: expect.any(String) })
    await expect.poll(() => existsSync(place.hookMark)).toBe(true)

    await terminal.type('x')
    await terminal.expectKept(/draft/)
    await terminal.press('BSpace')
    await terminal.expectFree()

    expect(mcpServers().some(isAlive)).toBe(true)
    await terminal.hibernate()
    expect(await terminal.summary()).toMatchObject({ state: 'hibernated', agent })
    expect(mcpServers().filter(isAlive)).toEqual([])
    expect(terminal.screen()).toContain('REPLY_1')
    expect(await terminal.work()).toBeNull()

    await turn(2)
    for (const text of ['PROMPT_1', 'REPLY_1', 'PROMPT_2']) expect(model.turns.at(-1)).toContain(text)
    await terminal.hibernate()
    await terminal.sleep()

    // Resumed and sent nothing, it can hibernate again.
    await terminal.type('')
    await terminal.expectFree()
    await terminal.hibernate()
    await turn(3)
    for (const text of ['REPLY_1', 'REPLY_2', cli.flagMark]) expect(model.turns.at(-1)).toContain(text)
    expect((await terminal.summary()).agent).toEqual(agent)
    for (const [path, text] of Object.entries(cli.config(place)))
      expect(readFileSync(join(sandbox.home, path), 'utf8')).toBe(text)
  })

  test('follows a permission prompt, Esc and a background shell', async ({ installation, sandbox }) => {
    const { model, start } = await setUp(installation, sandbox, [cli])
    const terminal = await start(cli)
    const press = (key: string) => setTimeout(KEY_PAUSE_MS).then(() => terminal.press(key))

    model.replies.push({ command: 'touch denied' })
    await terminal.type('ask me\r')
    await terminal.expectStatus('needs-you')
    await terminal.expectKept(/your answer/)
    await press('Escape')
    await terminal.expectStatus('done')

    model.replies.push({ command: 'touch x && sleep 600', inBackground: true }, { text: 'STARTED' })
    await terminal.type('serve\r')
    await terminal.expectStatus('needs-you')
    await press('Enter')
    await expect.poll(terminal.screen).toContain('STARTED')
    await terminal.expectKept(/background/)

    model.replies.push('never')
    await terminal.type('think\r')
    await expect.poll(() => model.replies).toEqual([])
    await terminal.expectStatus('working')
    for (let count = 0; count < cli.escapes; count++) await press('Escape')
    await terminal.expectStatus('done')
  })

  test('never resumes a conversation that was cleared, and can be suspended', async ({
    installation,
    sandbox,
  }) => {
    const { model, start } = await setUp(installation, sandbox, [cli])
    const terminal = await start(cli)
    await terminal.type('BEFORE\r')
    await terminal.expectFree()
    const before = (await terminal.summary()).agent?.conversationId

    // Gemini takes Ctrl-Z for undo.
    if (cli.program !== 'gemini') {
      await terminal.press('C-z')
      await terminal.expectState('idle')
      await terminal.type('fg\r')
      await terminal.expectFree()
    }

    await terminal.type(cli.program === 'opencode' ? '/new\r' : '/clear\r')
    await setTimeout(3 * KEY_PAUSE_MS)
    await terminal.expectStatus('done')
    model.replies.push({ text: 'AFTER_REPLY' })
    await terminal.type('AFTER\r')
    await expect.poll(terminal.screen).toContain('AFTER_REPLY')
    if (cli.program === 'gemini') return terminal.expectKept(/another conversation/)
    await terminal.expectFree()
    expect((await terminal.summary()).agent?.conversationId).not.toBe(before)
  })

  test('keeps its folder, and points to a conversation that is open elsewhere', async ({
    installation,
    sandbox,
  }) => {
    const { model, place, start } = await setUp(installation, sandbox, [cli])
    const terminal = await start(cli, sandbox.home)
    await terminal.type('FIRST\r')
    await terminal.expectFree()
    await terminal.hibernate()
    await terminal.sleep()
    const { cwd, agent } = await terminal.summary()
    expect(cwd).toBe(place.project)

    // `command` gets past the launcher, as a terminal outside Tundra does.
    const other = await openTerminal(installation, sandbox, { cwd })
    await other.type(
      `command ${cli.program} ${cli.flags} ${cli.resume.replace('ID', agent!.conversationId!)}\r`,
    )
    await expect.poll(other.screen).toContain('FIRST')
    await expect(terminal.type('LOST\r')).rejects.toThrow(`already open in session ${other.id}`)

    await endSession(installation, other.id)
    await terminal.type('SECOND\r')
    await expect.poll(() => model.turns.at(-1)).toMatch(/FIRST.*SECOND/s)
  })
})

test.for([
  ['claude', '--worktree x'],
  ['claude', '--worktree'],
  ['codex', '--worktree'],
  ['gemini', '--worktree x'],
])('%s %s goes on in its worktree after a reboot', async ([program, flag], { installation, sandbox }) => {
  const cli = REAL_CLIS.find((known) => known.program === program)!
  const { model, place, start } = await setUp(installation, sandbox, [cli])
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: place.project, env: sandbox.env, encoding: 'utf8' })
  const worktrees = () => git('worktree', 'list', '--porcelain').match(/(?<=^worktree ).*/gm)!
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'First')
  const terminal = await start({ ...cli, flags: `${cli.flags} ${flag}` })
  model.replies.push({ text: 'REPLY_1' })
  await terminal.type('FIRST\r')
  await expect.poll(terminal.screen).toContain('REPLY_1')
  await terminal.expectKept(/--worktree/)
  await setTimeout(3 * KEY_PAUSE_MS)
  const before = worktrees()

  await terminal.reboot()
  model.replies.push({ command: 'touch made-here' })
  await terminal.type('SECOND\r')
  await terminal.expectStatus('needs-you')
  await setTimeout(KEY_PAUSE_MS)
  await terminal.press('Enter')
  await expect.poll(() => existsSync(join(before[1]!, 'made-here'))).toBe(true)
  expect(model.turns.at(-1)).toContain('REPLY_1')
  expect(worktrees()).toEqual(before)
})

test('claude opens a dialog as it resumes, and is given no keys', async ({ installation, sandbox }) => {
  const cli = REAL_CLIS[0]!
  const { model, start } = await setUp(installation, sandbox, [cli])
  const terminal = await start(cli)
  await terminal.type('FIRST\r')
  await terminal.expectFree()
  await terminal.hibernate()
  const state = join(sandbox.home, '.claude.json')
  writeFileSync(state, readFileSync(state, 'utf8').replace(/("hasTrustDialogAccepted": ?)true/g, '$1false'))

  await expect(terminal.type('LOST\r')).rejects.toThrow('has started, and is asking something first')
  expect(terminal.screen()).toMatch(/trust/)
  if (/❯.*No/.test(terminal.screen())) await terminal.press('Down')
  await terminal.press('Enter')
  await terminal.expectFree()
  await terminal.type('SECOND\r')
  await expect.poll(() => model.turns.at(-1)).toMatch(/FIRST.*SECOND/s)
  expect(model.turns.at(-1)).not.toContain('LOST')
})
