import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test } from 'vitest'
import type { Host } from '../hosts/host'
import { openInstallation } from '../installation'
import type { LiveSession } from '../model/session'
import { createSession } from '../sessions/create'
import { Caches } from '../storage/caches'
import { CLI } from '../testing/fixtures'
import { createSandbox } from '../testing/sandbox'
import type { TmuxServer } from '../tmux/server'
import { readActivities } from './activity'
import more from './fixtures/more-waiting-cases.json'
import given from './fixtures/waiting-cases.json'

// One case computes for 30 s and others sleep for 60. They are stretched to outlast a slow start.
const cases = [...given.cases, ...more.cases].map((entry) => ({
  ...entry,
  command: entry.command.replace(/(?<=sleep[ (]|-[tw] |SECONDS<|,|\\?")[36]0\b/g, '600'),
}))
const sandbox = createSandbox()
const sessions: LiveSession[] = []

beforeAll(async () => {
  const installation = openInstallation(CLI, sandbox.env)
  for (const { name, command } of cases) {
    const cwd = join(sandbox.root, 'home', name)
    mkdirSync(cwd)
    sessions.push(await createSession(installation, { cwd, command: ['bash', '-c', command] }))
  }
  // Long enough for the rules that go by quiet time to make their mistakes.
  await setTimeout(3000)
}, 120_000)
afterAll(() => sandbox.dispose())

/** The same sessions, on a host that answers less. */
function seenThrough(change: (host: Host) => Partial<Host>) {
  const real = sessions[0]!.server.host
  const host = { ...real, ...change(real) }
  // The real servers may have found that their probe works.
  const caches = new Caches()
  const servers = new Map<TmuxServer, TmuxServer>(
    sessions.map(({ server }) => [server, Object.assign(Object.create(server), { host, caches })]),
  )
  return sessions.map((session) => {
    const server = servers.get(session.server)!
    return { ...session, server, pane: { ...session.pane, server } }
  })
}

async function mistakes(seen: LiveSession[]) {
  const activities = await readActivities(seen)
  const wrong = cases.filter(({ waiting }, at) => waiting !== (activities[at]?.state === 'waiting'))
  const names = (waiting: boolean) =>
    wrong.filter((entry) => entry.waiting === waiting).map(({ name }) => name)
  return { missed: names(true), falseAlarms: names(false) }
}

const NONE = { missed: [], falseAlarms: [] }
const PATIENCE = { timeout: 40_000, interval: 250 }
const onLinux = test.runIf(process.platform === 'linux')

onLinux("with all the kernel's answers", async () => {
  await expect.poll(() => mistakes(sessions), PATIENCE).toEqual(NONE)
})

onLinux('questions are told from programs that merely take keys, and secrets from both', async () => {
  const described = async () => {
    const activities = await readActivities(sessions)
    return Object.fromEntries(cases.map(({ name }, at) => [name, activities[at]]))
  }
  await expect.poll(described, PATIENCE).toMatchObject({
    'read-prompt': { needsAnswer: true, question: { text: 'Your name:', secret: false } },
    'node-menu': { needsAnswer: true, question: { text: '? Pick a framework', secret: false } },
    'ssh-keygen': { needsAnswer: true, question: { secret: true } },
    'nested-pty': { needsAnswer: true, question: { text: 'Inner name:' } },
    'python-repl': { needsAnswer: false, question: { text: '>>>', secret: false } },
    vim: { needsAnswer: false },
    'git-pager': { needsAnswer: false },
  })
})

onLinux.for([null, false])('with a probe that always answers %s', async (answer) => {
  const seen = seenThrough(() => ({ isTtyBeingRead: async () => answer }))
  await expect.poll(() => mistakes(seen), PATIENCE).toEqual({ missed: [], falseAlarms: ['read-from-socket'] })
})

onLinux('with only run states, terminal modes and text', async () => {
  const seen = seenThrough((host) => ({
    isTtyBeingRead: async () => null,
    readFiles: (paths) => host.readFiles(paths.map((path) => (path.endsWith('/wchan') ? '' : path))),
    listFolders: (paths) => host.listFolders(paths.map((path) => (path.endsWith('/fd') ? '' : path))),
  }))
  await expect
    .poll(() => mistakes(seen), PATIENCE)
    .toEqual({
      missed: ['read-silent', 'cat', 'pipeline-grandchild', 'prompt-buried-by-log'],
      falseAlarms: [
        'read-from-pipe',
        'read-from-fifo',
        'read-from-socket',
        'raw-mode-select-socket',
        'ambiguous-dev-server-hotkeys',
        'perl-select-sleep',
        'python-asyncio-sleep',
        'test-watcher',
        'node-repl-blocked',
        'nested-fake-question',
        'python-pty-busy',
      ],
    })
})
