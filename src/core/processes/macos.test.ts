import { copyFileSync, mkdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import fc from 'fast-check'
import { quote } from 'shlex'
import { expect } from 'vitest'
import type { Host } from '../hosts/host'
import { measureProcesses } from '../memory/process-memory'
import { createSession } from '../sessions/create'
import { endSession } from '../sessions/end'
import { test } from '../testing/fixtures'
import { isAlive } from '../testing/sandbox'
import { findUnaccounted, parseOpenTerminals } from './hidden'
import { readArguments, readProcesses } from './process-table'
import { processesFromTable } from './processes'
import { continueProcesses, type ProcessId, stopProcesses } from './stop'

interface Row {
  pid: number
  path: string
  args?: string
  parent?: number
  group?: number
  tty?: string
  /** Its variables, where macOS shows them. */
  variables?: string
  stdout?: string
  age?: string
  state?: string
}

const DATA_DIR = '/Users/a/Library/Application Support/Tundra'
const MARKED = `PATH=/usr/bin TUNDRA_HOME=${DATA_DIR} TUNDRA_SESSION=ours`
const PANE: Row = { pid: 100, path: '/bin/sh', parent: 99, tty: 'ttys003' }

/** Answers as the tools of a Mac do whose user exports `LC_ALL=ru_RU.UTF-8`. */
function macWith(local: Host, rows: Row[]) {
  const calls: string[][] = []
  function answer(argv: string[]): string[] {
    const given = Object.fromEntries(argv.flatMap((word) => (/^LC_\w+=/.test(word) ? [word.split('=')] : [])))
    const locale = (kind: string) => (given.LC_ALL ?? 'ru_RU.UTF-8') || given[kind] || 'ru_RU.UTF-8'
    const after = (flag: string) => (argv.includes(flag) ? argv[argv.indexOf(flag) + 1]! : null)
    const chosen = rows
      .filter(({ pid }) => after('-p')?.split(',').includes(String(pid)) ?? true)
      .filter(({ tty }) => !after('-t') || tty === after('-t'))
    if (argv.includes('/usr/sbin/lsof'))
      return chosen.map(({ pid, stdout = '/dev/null' }) => `p${pid}\nf0\nn/dev/null\nf1\nn${stdout}`)
    if (argv.includes('/usr/bin/top'))
      return chosen.map(({ pid }) => `${pid}  1${locale('LC_NUMERIC') === 'C' ? '.' : ','}5G`)
    return chosen.map(({ pid, path, args = '', parent = 1, group = pid, tty = '??', ...row }) => {
      const command = `${path} ${args} ${argv.some((word) => /^-x?E$/.test(word)) ? (row.variables ?? '') : ''}`
      const columns: Record<string, string | number> = {
        pid,
        ppid: parent,
        pgid: group,
        tty,
        tpgid: 0,
        state: row.state ?? 'Ss',
        rss: 4,
        etime: row.age ?? '00:05',
        lstart:
          locale('LC_TIME') === 'C' ? 'Mon Jan  5 09:03:07 2026' : 'понедельник,  5 января 2026 г. 09:03:07',
        ucomm: basename(path).slice(0, 16),
        command: locale('LC_CTYPE') === 'C' ? command.replace(/[^ -~]/g, 'M-P') : command,
      }
      const names = after('-o')!.split(',')
      return names.map((name) => columns[name.slice(0, -1)]).join(' ')
    })
  }
  const host: Host = {
    ...local,
    info: async () => ({ ...(await local.info()), platform: 'darwin', dataDir: DATA_DIR }),
    async run(argv) {
      calls.push(argv)
      if (argv[0] === '/bin/sh') return local.run(argv)
      return { code: 0, stdout: Buffer.from(`${answer(argv).join('\n')}\n`), stderr: '' }
    },
  }
  async function owned() {
    const found = await processesFromTable(host).ownedBy([{ id: 'ours', roots: [PANE.pid] }])
    return found.get('ours')!.map(({ pid }) => pid)
  }
  return { host, calls, owned }
}

test("the user's language changes nothing that is read", async ({ installation }) => {
  const { host } = macWith(installation.local, [{ pid: 7, path: '/Users/Пётр/tool' }])
  expect((await readProcesses(host, [7])).get(7)?.name).toBe('tool')
  expect(await readArguments(host, [7])).toEqual([['/Users/Пётр/tool']])
  expect((await measureProcesses(host, [7])).get(7)?.memoryBytes).toBe(1.5 * 1024 ** 3)
})

test('a look at one terminal does not list every process', async ({ installation }) => {
  const child = { pid: 101, path: '/bin/zsh', parent: 100, tty: 'ttys003' }
  const { host, calls } = macWith(installation.local, [
    PANE,
    child,
    { pid: 7, path: '/bin/zsh', tty: 'ttys004' },
  ])
  const [family] = await processesFromTable(host).onTerminals([{ pid: 100, tty: '/dev/ttys003' }])
  expect(family?.map(({ pid }) => pid)).toEqual([100, 101])
  expect(calls.map((argv) => argv.slice(-2))).toEqual([['-t', 'ttys003']])
})

const CODE = '/Applications/Visual Studio Code.app/Contents'
const CHROME = '/Applications/Google Chrome.app/Contents'

test.for([
  ['spared', `${CODE}/MacOS/Code`, '/Users/a/project'],
  ['spared', `${CODE}/MacOS/Electron`, '.'],
  [
    'spared',
    `${CODE}/Frameworks/Electron Framework.framework/Helpers/chrome_crashpad_handler`,
    '--no-rate-limit',
  ],
  ['spared', '/Applications/Cursor.app/Contents/MacOS/Cursor', ''],
  ['spared', '/Applications/Docker.app/Contents/MacOS/com.docker.backend', 'run'],
  ['spared', `${CHROME}/MacOS/Google Chrome`, 'http://localhost:3000'],
  ['spared', '/Users/a b/bin/gpg-agent', '--daemon'],
  ['spared', '/opt/homebrew/bin/tmux', 'new -d chrome --remote-debugging-port=0'],
  ['ended', `${CHROME}/MacOS/Google Chrome`, '--headless=new'],
  ['ended', '/Applications/Firefox.app/Contents/MacOS/firefox', '-headless'],
  ['ended', '/Library/Frameworks/Python.framework/Resources/Python.app/Contents/MacOS/Python', 'serve.py'],
  ['ended', '/Users/a/p/node_modules/electron/dist/Electron.app/Contents/MacOS/Electron', '.'],
  ['ended', '/Applications/Xcode.app/Contents/Developer/usr/bin/make', ''],
  ['ended', '/opt/homebrew/bin/node', `${CODE}/MacOS/node.js`],
  ['ended', '/opt/homebrew/bin/watch', 'logs/code'],
] as const)('%s: a detached %s %s', async ([fate, path, args], { installation }) => {
  const helper = `${CHROME}/Frameworks/Helper.app/Contents/MacOS/Helper`
  const { owned } = macWith(installation.local, [
    PANE,
    { pid: 200, path, args, variables: MARKED },
    { pid: 201, path: helper, args: '--type=renderer', parent: 200, variables: MARKED },
  ])
  const pids = await owned()
  expect(pids.includes(200) ? 'ended' : 'spared').toBe(fate)
  expect(pids.includes(201)).toBe(args.includes('headless'))
})

test('ending a session spares a stand-in for an app, and ends one for Python', async ({
  installation,
  sandbox,
}) => {
  const starts = ['Visual Studio Code', 'Python'].map((name, at) => {
    const path = join(sandbox.home, `${name}.app/Contents/MacOS/${name}`)
    mkdirSync(dirname(path), { recursive: true })
    copyFileSync('/usr/bin/perl', path)
    const script = `fork and exit; setsid; open F, ">${at}"; print F $$; close F; sleep 600`
    return `: >${at}; ${quote(path)} -MPOSIX -e '${script}'`
  })
  const { id } = await createSession(installation, {
    command: ['bash', '-c', `${starts.join('\n')}\nsleep 600`],
  })
  const pids = () => ['0', '1'].map((file) => Number(readFileSync(join(sandbox.home, file), 'utf8')))
  await expect.poll(() => pids().every(Boolean)).toBe(true)
  await endSession(installation, id, 50)
  expect(pids().map(isAlive)).toEqual([true, false])
})

test('a process that hides its variables is known by its terminal, its child or its group', async ({
  installation,
}) => {
  const { owned } = macWith(installation.local, [
    PANE,
    { pid: 200, path: '/bin/sh', stdout: '/dev/ttys003' },
    { pid: 201, path: 'sleep', parent: 200 },
    { pid: 300, path: '/bin/bash' },
    { pid: 301, path: '/opt/homebrew/bin/node', parent: 300, variables: MARKED },
    { pid: 302, path: '/usr/bin/tail', group: 301 },
    { pid: 400, path: '/bin/sh', stdout: '/dev/ttys004' },
    { pid: 500, path: '/bin/sh' },
    { pid: 1, path: '/sbin/launchd', parent: 0 },
    { pid: 600, path: '/opt/homebrew/bin/node', variables: MARKED },
    { pid: 700, path: '/opt/homebrew/bin/node', variables: MARKED.replace('Tundra', 'Tundra copy') },
  ])
  expect(await owned()).toEqual([100, 200, 201, 300, 301, 302, 600])
})

test('one that gives no sign is named, unless it is older than the session or a service', async ({
  installation,
}) => {
  const { host } = macWith(installation.local, [
    { pid: 200, path: '/bin/sh', args: 'loop.sh', age: '59:00' },
    { pid: 201, path: 'sleep', parent: 200 },
    { pid: 300, path: '/bin/sh', age: '01:01:00' },
    { pid: 301, path: '/bin/sh', age: '02-00:00:01' },
    { pid: 400, path: '/usr/libexec/trustd' },
    { pid: 401, path: '/usr/bin/ssh-agent', args: '-l' },
    { pid: 500, path: 'node', variables: 'PATH=/bin' },
    { pid: 501, path: '/opt/homebrew/bin/node' },
    { pid: 600, path: '/bin/zsh', tty: 'ttys001' },
  ])
  expect(await findUnaccounted(host, Date.now() - 3_600_000)).toEqual([
    '/bin/sh (pid 200)',
    '/opt/homebrew/bin/node (pid 501)',
  ])
})

test("a file's name does not pass for a terminal", () => {
  fc.assert(
    fc.property(fc.string(), (name) => {
      expect([...parseOpenTerminals(`p7\nf1\nn/tmp/${name}/dev/ttys001\nf2\nn/dev/ttys002\n`)]).toEqual([
        [7, ['ttys002']],
      ])
    }),
  )
})

test('a pause stops the shell before its job, and a resume continues them the other way round', async ({
  installation,
}) => {
  const rows: Row[] = [
    { pid: 99, path: '/bin/sleep', parent: 101, tty: 'ttys003' },
    { ...PANE, parent: 1 },
    { pid: 101, path: '/bin/zsh', parent: 100, tty: 'ttys003' },
    { pid: 102, path: '/usr/bin/vim', parent: 101, tty: 'ttys003', state: 'T' },
  ]
  const { host } = macWith(installation.local, rows)
  const sent: string[] = []
  host.signal = async (pids, signal) => {
    sent.push(`${signal} ${pids.join()}`)
    for (const row of rows) if (pids.includes(row.pid)) row.state = signal === 'SIGSTOP' ? 'T+' : 'S+'
  }
  const recorded: ProcessId[] = []
  const options = {
    spare: [100],
    spareTreeOf: null,
    record: async (batch: ProcessId[]) => recorded.push(...batch),
  }
  expect(await stopProcesses(processesFromTable(host), { id: 'ours', roots: [100] }, options)).toEqual([])
  await continueProcesses(host, recorded)
  expect(sent).toEqual(['SIGSTOP 101', 'SIGSTOP 99', 'SIGCONT 99,101'])
})
