import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { describe, expect } from 'vitest'
import type { Installation } from '../../core/installation'
import type { LiveSession } from '../../core/model/session'
import { readRange, withLog } from '../../core/output/log'
import { logDir } from '../../core/output/log-writer'
import { plainLines } from '../../core/output/plain-text'
import { numbered } from '../../core/output/testing/log-rig'
import { LEAST_QUIET_MS, Sessions } from '../../core/sessions/sessions'
import { test as onBundledTmux, testOn, TMUX_VERSIONS } from '../../core/testing/fixtures'
import { connect, view } from '../pty-manager/testing/viewer'
import { connectClient, startService } from '../testing/test-client'

const SIZE = { cols: 40, rows: 10 }
const linesFrom = (from: number, to: number) => numbered(from, to).join('\r\n') + '\r\n'
const logOf = (session: LiveSession) => withLog(session, (log) => readRange(log, 0, log.endByte))

const writerOf = ({ dir }: LiveSession) => readFileSync(join(logDir(dir), 'writer'), 'utf8').trim()
/** Whether its log writer is one process, with no child. */
function isResting(session: LiveSession) {
  const pid = writerOf(session)
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
  return readFileSync(`/proc/${pid}/comm`, 'utf8') === 'bash\n' && children === ''
}

/** A pane that shows whatever the test prints. */
async function openPane(installation: Installation, sessions = new Sessions(installation)) {
  const command = ['sh', '-c', 'stty raw -echo; printf "\\033]7770;ready\\007"; exec cat >/dev/null']
  const session = await sessions.create({ command, size: SIZE })
  const { id, pane, server } = session
  await expect.poll(async () => String(await logOf(session))).toContain('ready')
  let expected = await logOf(session)
  return {
    session,
    sessions,
    /** Resolves once the log is exactly all that was printed. */
    async print(output: string | Buffer) {
      expected = Buffer.concat([expected, Buffer.from(output)])
      writeFileSync(pane.tty, output)
      await expect.poll(async () => (await logOf(session)).toString('hex')).toBe(expected.toString('hex'))
    },
    async rest() {
      await setTimeout(LEAST_QUIET_MS)
      await sessions.rest(id)
      await expect.poll(() => isResting(session)).toBe(true)
    },
    rowsInTmux: async () => Number(await server.run([['display', '-p', '-t', pane.id, '#{history_size}']])),
    savedLines: async () => plainLines((await sessions.lastScreen(session)).data),
  }
}

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('a pane that rests twice keeps its lines, its log and its one segment', async ({ installation }) => {
    const pane = await openPane(installation)
    await pane.print(linesFrom(1, 300))
    await pane.rest()
    await pane.print(linesFrom(301, 600))
    await pane.rest()
    expect(await pane.rowsInTmux()).toBe(0)
    await pane.print(linesFrom(601, 620))

    expect(await pane.savedLines()).toEqual(numbered(1, 620))
    const viewer = view(await connect(installation), pane.session)
    await expect.poll(viewer.text).toBe(numbered(1, 620).join('\n'))
    expect(readdirSync(logDir(pane.session.dir)).filter((name) => name.endsWith('.log'))).toHaveLength(1)

    // A clearing that a viewer sees go by.
    await pane.print('\x1b[H\x1b[2J\x1b[3Jfresh')
    await expect.poll(viewer.text).toBe('fresh')
    viewer.stream.stream.redraw([])
    await expect.poll(() => viewer.seen.sinceSnapshot).toBe(0)
    expect(await viewer.text()).toBe('fresh')
  })
})

const test = onBundledTmux

test('lines that were cleared while nobody watched do not come back', async ({ installation }) => {
  const connection = await connect(installation)
  const cases = ['\x1b[H\x1b[2J\x1b[3J', '\x1bc'].flatMap((clear) =>
    [false, true].map((isViewed) => ({ clear, isViewed })),
  )
  await Promise.all(
    cases.map(async ({ clear, isViewed }) => {
      const pane = await openPane(installation)
      await pane.print(linesFrom(1, 300))
      await pane.rest()
      await pane.print(clear + linesFrom(1001, 1030))
      if (isViewed)
        await expect.poll(view(connection, pane.session).text).toBe(numbered(1001, 1030).join('\n'))
      else expect(await pane.savedLines()).toEqual(numbered(1001, 1030))
    }),
  )
})

test('whatever byte ends a rest, the log has it', async ({ installation }) => {
  await Promise.all(
    [0, 1, 10, 32, 37, 92, 127, 195, 255].map(async (byte) => {
      const pane = await openPane(installation)
      await pane.rest()
      await pane.print(Buffer.from([byte]))
      await pane.print('and more')
    }),
  )
})

test('packed lines are rewrapped, limited and cleared with the others', async ({ installation, sandbox }) => {
  sandbox.writeSettings({ scrollbackLines: 400 })
  const service = await startService(installation)
  const { sessions } = service
  const { tundra } = connectClient(service)
  const pane = await openPane(installation, sessions)
  const { id } = pane.session
  const long = 'x'.repeat(70)
  await pane.print(`${long}\r\n${linesFrom(1, 200)}`)
  await pane.rest()
  await tundra.terminal.resize(id, { cols: 80, rows: 10 })
  expect(await pane.savedLines()).toEqual([long, ...numbered(1, 200)])

  await pane.print(linesFrom(201, 500))
  expect(await pane.savedLines()).toEqual(numbered(92, 500))

  // tmux drops some of these. Wider again, the rest would leave room for packed lines above the hole.
  await tundra.terminal.resize(id, { cols: 40, rows: 10 })
  await pane.print(`${long}\r\n`.repeat(300))
  await tundra.terminal.resize(id, { cols: 80, rows: 10 })
  expect((await pane.savedLines()).slice(1).filter((line) => line !== long)).toEqual([])

  await pane.rest()
  await sessions.clearScrollback(id)
  expect(await pane.savedLines()).toHaveLength(9)
})

test('a pane that prints during the capture keeps its history in tmux', async ({ installation }) => {
  const pane = await openPane(installation)
  await pane.print(linesFrom(1, 300))
  await setTimeout(LEAST_QUIET_MS)
  const { host } = pane.session.server
  const writeFile = host.writeFile.bind(host)
  // The last step before the history is cleared.
  host.writeFile = async (path, ...rest) => {
    if (path.endsWith('hand-over')) await pane.print(linesFrom(301, 320))
    return writeFile(path, ...rest)
  }
  await pane.sessions.rest(pane.session.id)
  expect(await pane.rowsInTmux()).toBe(311)
  expect(await pane.savedLines()).toEqual(numbered(1, 320))
})

test('the service lets only unviewed terminals rest, and none with the log off', async ({
  installation,
  sandbox,
}) => {
  sandbox.writeSettings({ offscreenTerminalMinutes: 0.001 })
  const service = await startService(installation)
  const [viewed, unviewed] = [await openPane(installation), await openPane(installation)]
  const client = connectClient(service)
  await service.sessions.monitor.current('local')
  client.show(viewed.session.id)
  client.watch(viewed.session.id)
  for (const pane of [viewed, unviewed]) await pane.print(linesFrom(1, 300))
  await expect.poll(unviewed.rowsInTmux).toBe(0)
  expect(await viewed.rowsInTmux()).toBe(291)

  sandbox.writeSettings({ outputLogEnabled: false })
  await service.sessions.rest(viewed.session.id)
  expect(await viewed.rowsInTmux()).toBe(291)
})
