import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { laneArguments, whyNoLanes } from '../../scripts/setup/fault-lane.mjs'
import { expect, test } from '../support/app'
import { problemsIn } from './numbered-lines'

const KINDS = 15

function skipWithoutLanes() {
  const problem = whyNoLanes()
  if (problem) console.warn(`SKIPPED: ${test.info().title}: ${problem}`)
  test.skip(problem !== null, problem ?? '')
}

test('each kind of fault, once', async () => {
  skipWithoutLanes()
  test.setTimeout(300_000)
  const plan = { seed: 1, faults: KINDS, minutes: 4, tmuxDir: '', only: [], races: false }
  const lane = spawn('unshare', laneArguments(plan), { stdio: ['ignore', 'pipe', 'pipe'] })
  let said = ''
  for (const stream of [lane.stdout, lane.stderr]) stream.on('data', (bytes) => (said += bytes))
  expect(await once(lane, 'close'), said).toEqual([0, null])
  expect(said.match(/ passed 1 times/g)).toHaveLength(KINDS)
})

// Takes the terminal of the given number in a devpts of its own, as a container's shell does.
const CONTAINER = `
import os, sys, time
os.system("mount --no-mtab -t devpts -o newinstance devpts /dev/pts")
masters = [os.open("/dev/pts/ptmx", os.O_RDWR) for _ in range(int(sys.argv[1].split("/")[-1]))]
master, slave = os.openpty()
os.setsid()
os.open(os.ttyname(slave), os.O_RDWR)
print(os.ttyname(slave), flush=True)
time.sleep(600)
`

test("a container's process on a terminal of the same number does not keep a finished pane", async ({
  app,
  sandbox,
}) => {
  skipWithoutLanes()
  const { id, lines } = await app.cli('run', '--wait', '30000', '--', 'sh', '-c', 'tty; read -r _')
  const container = spawn('unshare', ['--mount', 'python3', '-c', CONTAINER, lines[0]], { env: sandbox.env })
  expect(String(await once(container.stdout, 'data')).trim()).toBe(lines[0])
  await app.cli('send', id, '')
  await expect.poll(() => sandbox.tmux('display', '-p', '-t', `=${id}:`, '#{pane_dead}')).toBe('1\n')
})

test('a lock left behind on a read-only disk does not keep input out', async ({ app, sandbox }) => {
  skipWithoutLanes()
  const { id } = await app.cli('run', '--wait', '0', '--', 'cat')
  mkdirSync(join(sandbox.dataDir, 'locks', `${id}.lock`))
  const readOnly = [
    '--mount',
    'sh',
    '-c',
    'mount --no-mtab --bind -o ro "$0" "$0" && exec "$@"',
    sandbox.dataDir,
  ]
  // On the app's own Node, whose errors differ from older ones'.
  const cli = [createRequire(import.meta.url)('electron'), 'bin/tundra.js', 'send', id, 'arrived']
  await promisify(execFile)('unshare', [...readOnly, ...cli], {
    env: { ...sandbox.env, ELECTRON_RUN_AS_NODE: '1' },
  })
  await expect.poll(() => sandbox.tmux('capture-pane', '-p', '-t', `=${id}:`)).toContain('arrived')
})

test('the check of numbered lines finds what is lost, doubled or passed over in silence', () => {
  const [here, earlier] = ['[Tundra: output is missing here]', '[Tundra: earlier output is missing]']
  const cut = '[Tundra: output is missing here, because its file was cut short]'
  const check = (log: string, excused = [{ from: 2, to: 2 }], wasCut = false) => {
    const lines = log.split(' ').map((word) => ({ here, earlier, cut })[word] ?? `<7:${word}>`)
    return problemsIn(lines, { pid: 7, printed: 3, excused, wasCut })
  }
  expect(['1 2 3', '1 here 3', '1 3 earlier'].flatMap((log) => check(log))).toEqual([])
  expect(check('1 2 2 3')).toEqual(['2 of 7 comes after 2'])
  expect(check('1 2')).toEqual(['3 to 3 of 7 are missing'])
  expect(check('1 here 3', [])).toEqual(['2 to 2 of 7 are missing'])
  expect(check('here 1 3')).toEqual(['2 to 2 of 7 are missing, and nothing says so'])
  expect(check('1 3 cut')).toEqual(['2 to 2 of 7 are missing, and nothing says so'])
  expect(check('1 3 cut', undefined, true)).toEqual([])
})
