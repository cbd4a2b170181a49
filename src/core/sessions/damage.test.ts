import { spawnSync } from 'node:child_process'
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { isAsleep, type LiveSession, type Locked } from '../model/session'
import { logDir } from '../output/log-writer'
import { readLines } from '../output/read'
import { logOf, numbered, startWriter } from '../output/testing/log-rig'
import { CLI, test } from '../testing/fixtures'
import type { Sandbox } from '../testing/sandbox'
import { listPanes } from '../tmux/panes'
import { createSession } from './create'
import { sendInput } from './input'
import { installRuntime } from './launch'
import { loadSession, withSession } from './load'
import { readRecord } from './record'
import { putToSleep } from './sleep'
import { tidySessions } from './tidy'

/** Its record is larger than the limit below. */
const LONG_COMMAND = ['sh', '-c', `cat # ${'x'.repeat(3000)}`]

/** A limit on file size cuts a write short, as a nearly full disk does. */
function pinWithLittleRoom({ env }: Sandbox, id: string) {
  const survive = ['--import', 'data:text/javascript,process.on("SIGXFSZ", () => {})']
  const argv = [CLI[0]!, ...survive, CLI[1]!, 'pin', id]
  return spawnSync('sh', ['-c', 'ulimit -f 1; exec "$@"', 'sh', ...argv], { env, encoding: 'utf8' })
}

test('a write that is cut short fails, and replaces nothing', async ({ installation, sandbox }) => {
  const { id, record } = await createSession(installation, { command: LONG_COMMAND })
  expect(pinWithLittleRoom(sandbox, id)).toMatchObject({ status: 1, stderr: expect.stringMatching(/EFBIG/) })
  expect(readRecord(installation, id)).toEqual(record)
})

test('a truncated record is reported, outlasts a failed save, and is written back', async ({
  installation,
  sandbox,
}) => {
  const { id, dir, record } = await createSession(installation, { command: LONG_COMMAND })
  const path = join(dir, 'record.json')
  const whole = readFileSync(path, 'utf8')
  truncateSync(path, 40)

  expect(pinWithLittleRoom(sandbox, id).stderr).toContain(`A file was damaged. ${path} could not be read`)
  expect(readRecord(installation, id)).toEqual(record)
  await tidySessions(installation, 'local')
  const files = readdirSync(dir).filter((name) => /^record\.json($|\.kept-)/.test(name))
  expect(files.map((name) => readFileSync(join(dir, name), 'utf8'))).toEqual([whole, whole.slice(0, 40)])
})

test('a record that an editor has saved reads as before', async ({ installation }) => {
  const { id, dir, record } = await createSession(installation, { name: 'a // b,}' })
  const path = join(dir, 'record.json')
  const edited = readFileSync(path, 'utf8').replace(/\n}/, ', // mine\n/* too */}').replaceAll('\n', '\r\n')
  writeFileSync(path, `\ufeff${edited}`)
  rmSync(`${path}.last-good`)
  expect(readRecord(installation, id)).toEqual(record)
})

test('a truncated script is written again before a session needs it', async ({ installation }) => {
  truncateSync(join(await installRuntime(await installation.server('local')), 'wrapper.sh'), 100)
  const { id } = await createSession(installation, { command: ['sh', '-c', 'exit 4'] })
  await expect.poll(async () => (await loadSession(installation, id)).ended?.exitCode).toBe(4)
})

test('an exit code is kept when no new file can be written for it', async ({ installation }) => {
  const { id, dir } = await createSession(installation, { command: ['sh', '-c', 'read -r _; exit 5'] })
  symlinkSync(join(dir, 'no/such/folder'), join(dir, 'exit'))
  await sendInput(installation, id, '\r')
  await expect.poll(async () => (await loadSession(installation, id)).ended?.exitCode).toBe(5)
})

test('a wake that cannot be recorded leaves the session asleep', async ({ installation }) => {
  const { id, dir, server } = await createSession(installation, {})
  await withSession(installation, id, (session) => putToSleep(installation, session as Locked<LiveSession>))
  rmSync(join(dir, 'record.json.last-good'))
  mkdirSync(join(dir, 'record.json.last-good'))

  await expect(sendInput(installation, id, 'x')).rejects.toThrow('EISDIR')
  expect([isAsleep(await loadSession(installation, id)), await listPanes(server)]).toEqual([true, []])
})

test('a log that is truncated under its writer goes on, and says so', async ({ installation }) => {
  const writer = await startWriter(installation)
  await writer.write('lost\n'.repeat(100))
  const folder = logDir(writer.session.dir)
  truncateSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.log'))!,
    ),
    5,
  )
  const { lines } = await readLines(await writer.end('later\n'), 0, 100)
  expect(lines).toEqual(['lost', 'later', '', expect.stringContaining('earlier output is missing')])
})

test('a log with a truncated segment can be read, and shows the gap', async ({ installation }) => {
  const session = await logOf(installation, `${numbered(1000, 1999).join('\n')}\n`, 4)
  const folder = logDir(session.dir)
  truncateSync(join(folder, readdirSync(folder).toSorted()[0]!), 10)
  const { lines } = await readLines(session, 0, 2000)
  expect(lines.slice(0, 4)).toEqual(['1000', '1001', '', expect.stringContaining('output is missing here')])
  expect(lines.slice(-500)).toEqual(numbered(1500, 1999))
})
