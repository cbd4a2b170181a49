import fc from 'fast-check'
import { quote } from 'shlex'
import { expect, test } from 'vitest'
import type { Host } from '../hosts/host'
import type { Session } from '../model/session'
import { parsePsRow } from '../processes/process-table'
import { findRunningCommand, splitCommands, withoutValues } from './command-line'
import { findServer, listenersOf } from './find-server'
import { connectionsTo, parseLsofKeys, parseNetstatSockets, parseProcSockets } from './sockets'
import { type Sample, takeSample, wasUsed } from './usage'

test.for([
  ['npm run dev', 'npm run dev', 'npm run dev'],
  ['cd web && PORT=3001 npm run dev; say done', 'npm run dev', 'PORT=3001 npm run dev'],
  [
    'npm run build && npm run dev -- --port 3 # it’s "fine',
    'npm run dev --port 3',
    'npm run dev -- --port 3',
  ],
  [
    'rm -rf db; python3 app.py 2>&1 | tee log',
    '/usr/bin/python3 app.py tee log',
    'python3 app.py 2>&1 | tee log',
  ],
  ['api & web --title "a; b" &> log', 'node /bin/web --title a; b', 'web --title "a; b" &> log'],
  ['while true; do node a.js; sleep 1; done', 'node a.js', 'node a.js'],
  ['make; and rails s', 'ruby bin/rails s', 'rails s'],
  ['source env/bin/activate\nflask \\\nrun', 'python /env/bin/flask run', 'flask run'],
  ['(cd web; npm start)', 'bash', '(cd web; npm start)'],
  ['cd web; dev', 'npm run dev', 'dev'],
  ['npm run migrate && up', 'npm run dev', null],
  ['serve -a; serve -b', 'serve -b', null],
  ['python3 - <<EOF\nserve()\nEOF', 'python3 -', null],
] as const)('of %j, while %j runs, the server is %j', ([line, running, command]) => {
  expect(findRunningCommand(line, running.split(' '))?.text ?? null).toBe(command)
})

test('whatever is quoted stays in its command, and no value of a variable is kept', () => {
  const commands = fc.array(
    fc.string().map((text) => `run ${quote(text)}`),
    { minLength: 1 },
  )
  fc.assert(
    fc.property(commands, fc.constantFrom('; ', ' && ', ' || ', '\n', ' & '), (all, separator) => {
      expect(splitCommands(all.join(separator))).toEqual(all)
    }),
  )
  fc.assert(
    fc.property(fc.string(), (value) => {
      expect(withoutValues(`A=${quote(value)} env B=$(cat key) run --c=1`)).toBe('A=… env B=… run --c=1')
    }),
  )
})

test('the parsers of sockets take any text', () => {
  fc.assert(
    fc.property(fc.string(), (text) => {
      expect([parseProcSockets(text), parseNetstatSockets(text), parseLsofKeys(text)]).toEqual([[], [], []])
    }),
  )
})

test("Linux: a connection counts from either end, but not a server's own, or one to another machine", () => {
  const row = (local: string, remote: string, state: string, inode = 0) =>
    `   1: ${local} ${remote} ${state} 00000000:00000000 00:00000000 00000000  1000        0 ${inode} 1`
  const mapped = '0000000000000000FFFF00000100007F'
  const sockets = parseProcSockets(
    [
      row(`${'0'.repeat(32)}:0BB8`, `${'0'.repeat(32)}:0000`, '0A', 1),
      row(`${mapped}:0BB8`, `${mapped}:C001`, '01'),
      row('0100007F:C001', '0100007F:0BB8', '01', 7),
      row('0100007F:C002', '0100007F:0BB8', '06'),
      row('0100007F:C003', '0100007F:0BB8', '01', 2),
      row(`${mapped}:0BB8`, `${mapped}:C003`, '01', 3),
      row('0200000A:C004', '0900000A:0BB8', '01', 8),
    ].join('\n'),
  )
  expect(sockets[0]).toMatchObject({ local: { address: '::', port: 3000 }, state: 'listening' })
  expect(connectionsTo([sockets[0]!.local], sockets, new Set(['1', '2', '3']))).toEqual([
    { name: '127.0.0.1 49153 3000', isOpen: true },
    { name: '127.0.0.1 49154 3000', isOpen: false },
  ])
})

test('macOS: the command, the folder, the addresses and the use of a server come from its tools', async () => {
  const rows = [
    [100, 99, 100, 'sh'],
    [101, 100, 101, 'zsh'],
    [102, 101, 102, 'node'],
    [103, 102, 102, 'node'],
  ].map(
    ([pid, parent, group, name]) =>
      `${pid} ${parent} ${group} ttys003 102 S+ Mon Jan  5 09:03:07 2026 ${name}`,
  )
  const outputs: [string, string][] = [
    [
      'netstat',
      `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp6       0      0  ::1.5173               ::1.52114              ESTABLISHED
tcp6       0      0  ::1.52114              ::1.5173               ESTABLISHED
tcp6       0      0  ::1.5173               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp6       0      0  *.3001                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.5173         *.*                    LISTEN
tcp4       0      0  127.0.0.1.52090        127.0.0.1.3000         TIME_WAIT`,
    ],
    ['-iTCP', 'p103\nf23\nn[::1]:5173\nf24\nn*:3000\nf25\nn*:3001\nf26\nn[::1]:5173->[::1]:52114'],
    ['cwd', 'p101\nfcwd\nn/Users/ada/my web'],
    ['time=', '  0:00.25\n 61:01.50\n'],
    ['command=', '102 npm run dev'],
  ]
  const files: Record<string, string> = {
    '/s/shell-prompt': ['1', '101', '0', '', '0', '/Users/ada', ''].join('\0'),
    '/s/shell-command': ['1', '101', '1', 'cd "my web" && PORT=3000 npm run dev', ''].join('\0'),
  }
  const host = {
    info: async () => ({ platform: 'darwin' }),
    run: async (argv: string[]) => ({ stdout: outputs.find(([word]) => argv.join().includes(word))![1] }),
    readFiles: async (paths: string[]) => paths.map((path) => files[path] ?? null),
    stat: async (paths: string[]) => paths.map(() => ({ kind: 'directory' })),
  } as unknown as Host
  const table = new Map(rows.map((row) => [parseInt(row), parsePsRow(row)]))
  const session = {
    dir: '/s',
    ended: null,
    pane: { pid: 100 },
    record: { host: 'local', runsShell: true, pids: [101] },
    server: { host, processes: { all: async () => table } },
  } as unknown as Session

  const found = await findServer(session)
  if (!found.ok) throw new Error(found.reason)
  expect(found.server).toMatchObject({ command: 'PORT=3000 npm run dev', folder: '/Users/ada/my web' })
  expect(await listenersOf(found.server)).toEqual([
    { address: '::1', port: 5173, isDualStack: false },
    { address: '::', port: 3000, isDualStack: true },
    { address: '::', port: 3001, isDualStack: false },
  ])
  expect(await takeSample(found.server)).toMatchObject({
    connections: new Set(['::1 52114 5173', '127.0.0.1 52090 3000']),
    isConnected: true,
    cpuMs: 3_661_750,
    machine: null,
  })
  expect(await findServer({ ...session, record: { ...session.record, host: 'box' } })).toEqual({
    ok: false,
    reason: 'it runs on box, and Tundra holds ports only on this machine',
  })
})

test('a server was used if it had a connection, even one that left no trace, or was busy', () => {
  const machine = (taken: number, ...listed: string[]) => ({ taken, listed: new Set(listed) })
  const before: Sample = {
    at: 0,
    connections: new Set(['a']),
    isConnected: false,
    cpuMs: 0,
    machine: machine(1, 'a'),
  }
  const after = (change: Partial<Sample>) => wasUsed(before, { ...before, at: 10_000, ...change })
  expect(after({ cpuMs: 500, connections: new Set() })).toBe(false)
  expect(after({ cpuMs: 1, machine: machine(2, 'a', 'to another server') })).toBe(false)
  expect(after({ machine: machine(2, 'a') })).toBe(false)
  expect(after({ cpuMs: 1, machine: machine(2, 'a') })).toBe(true)
  expect(after({ connections: new Set(['b']) })).toBe(true)
  expect(after({ cpuMs: 2000 })).toBe(true)
})
