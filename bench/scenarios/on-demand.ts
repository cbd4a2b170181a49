import { execFile } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import type { Host } from '../../src/core/hosts/host'
import { openInstallation } from '../../src/core/installation'
import { readSockets } from '../../src/core/on-demand/sockets'
import { poll } from '../../src/core/scheduling/poll'
import { ServiceClient } from '../../src/core/service/socket'
import { freePort, request } from '../../src/core/testing/requests'
import { createSandbox, type Sandbox } from '../../src/core/testing/sandbox'
import type { SessionSummary } from '../../src/shared/session'
import { killProcesses } from '../subjects/process-tree'
import { median } from '../median'
import type { Row, Scenario } from '../scenario'
import { until as waitUntil } from '../until'

const PAGE = '<p>on demand</p>'
const TIMED_STARTS = 5
const SLEEPS = 50
const BURST = 6
const ALLOWED_MS = 300
const PATIENCE_MS = 60_000

const isAnswered = (port: number): Promise<boolean> =>
  request(port).then(
    (page) => page.includes(PAGE),
    () => false,
  )

/** These waits are timed, so they look often. */
const until = (what: string, check: () => Promise<boolean>): Promise<void> => waitUntil(what, check, 2)

async function cli<T>({ env, home }: Sandbox, command: string, ...args: string[]): Promise<T> {
  const argv = [resolve('bin/tundra.js'), command, '--json', ...args]
  return JSON.parse((await promisify(execFile)(process.execPath, argv, { env, cwd: home })).stdout) as T
}

/** Vite is typed into a shell. Its own start-up is timed there, from Enter to its first answer. */
async function measureVite(sandbox: Sandbox, service: ServiceClient): Promise<Row[]> {
  const port = await freePort()
  const { id } = await service.call('sessions.create', { cwd: 'site' })
  const isIn = async (state: string): Promise<boolean> =>
    (await service.call('sessions.list')).some((session) => session.id === id && session.state === state)
  const bytes = async (): Promise<number> => {
    const { sessions } = await cli<{ sessions: { id: string; memoryBytes: number }[] }>(sandbox, 'mem')
    return sessions.find((session) => session.id === id)?.memoryBytes ?? NaN
  }
  const line = `${resolve('node_modules/.bin/vite')} --host 127.0.0.1 --port ${port} --strictPort\r`
  const [own, woken, gaps] = [[], [], []] as [number[], number[], number[]]
  let shellBytes = 0
  // The first start fills the caches, and is not counted.
  for (let start = 0; start <= TIMED_STARTS; start++) {
    if (start > 0) await service.call('sessions.send', id, '\x03')
    await poll(() => isIn('idle'), PATIENCE_MS)
    if (start === TIMED_STARTS) shellBytes = await bytes()
    const startedAt = performance.now()
    await service.call('sessions.send', id, line)
    await until('Vite', () => isAnswered(port))
    if (start > 0) own.push(performance.now() - startedAt)
  }

  await service.call('onDemand.mark', id)
  const serverBytes = (await bytes()) - shellBytes
  const { local } = openInstallation([], sandbox.env)
  let freedBytes = 0
  for (let start = 0; start < TIMED_STARTS; start++) {
    await service.call('sessions.sleep', id)
    if (start === 0) freedBytes = serverBytes + shellBytes - (await bytes())
    const startedAt = performance.now()
    const first = isAnswered(port).then((isOk) => (isOk ? performance.now() - startedAt : Infinity))
    const gap = closedMs(local, port)
    woken.push(await first)
    gaps.push(await gap)
  }
  await service.call('sessions.close', id)
  const mebibytes = 2 ** 20
  return [
    {
      measure: 'Freed by a sleeping Vite, against all that it held',
      unit: 'MiB',
      tundra: freedBytes / mebibytes,
      baseline: serverBytes / mebibytes,
      target: { atLeast: 0.99 },
    },
    {
      measure: `First answer of a sleeping Vite, against its own start-up plus ${ALLOWED_MS} ms`,
      unit: 'ms',
      tundra: median(woken),
      baseline: median(own) + ALLOWED_MS,
      target: { atMost: 1 },
    },
    {
      measure: 'Its port is closed, against its own start-up',
      unit: 'ms',
      tundra: median(gaps),
      baseline: median(own),
      target: { atMost: 1.1 },
    },
  ]
}

/** How long a held port next refuses connections, after a request has woken its server. */
async function closedMs(host: Host, port: number): Promise<number> {
  const isListening = async (): Promise<boolean> =>
    (await readSockets(host)).some(({ state, local }) => state === 'listening' && local.port === port)
  await until('the port to close', async () => !(await isListening()))
  const closedAt = performance.now()
  await until('the port to open', isListening)
  return performance.now() - closedAt
}

async function countAnswers(service: ServiceClient, id: string, port: number): Promise<Row> {
  let answered = 0
  for (let round = 0; round < SLEEPS; round++) {
    await service.call('sessions.sleep', id)
    const session = (await service.call('sessions.list')).find((each) => each.id === id)
    if (session?.state !== 'asleep')
      throw new Error(`The server is ${session?.state} after sleep ${round + 1}`)
    const answers = await Promise.all(Array.from({ length: BURST }, () => isAnswered(port)))
    answered += answers.filter(Boolean).length
  }
  return {
    measure: `Answered in ${SLEEPS} sleeps of a Python server, against the requests that woke it`,
    unit: 'requests',
    tundra: answered,
    baseline: SLEEPS * BURST,
    target: { atLeast: 1 },
  }
}

/** With no window: the watcher holds the ports. */
export const onDemand: Scenario = {
  name: 'on-demand',
  async run() {
    const sandbox = createSandbox()
    const cleanUp = (): void => killProcesses(sandbox.processes())
    process.once('exit', cleanUp)
    try {
      mkdirSync(join(sandbox.home, 'site'))
      writeFileSync(join(sandbox.home, 'site/index.html'), PAGE)
      const port = await freePort()
      const python = ['python3', '-m', 'http.server', String(port), '--bind', '127.0.0.1']
      const { id } = await cli<SessionSummary>(
        sandbox,
        'run',
        '--cwd',
        'site',
        '--wait',
        '0',
        '--',
        ...python,
      )
      await until('Python', () => isAnswered(port))
      await cli(sandbox, 'on-demand', id)
      const service = await ServiceClient.connect(sandbox.dataDir)
      try {
        return [...(await measureVite(sandbox, service)), await countAnswers(service, id, port)]
      } finally {
        service.close()
      }
    } finally {
      process.off('exit', cleanUp)
      await sandbox.dispose()
    }
  },
}
