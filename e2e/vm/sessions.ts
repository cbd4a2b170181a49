// Containment and paging out, as an ordinary user. The tests share one data dir, and run in order.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { after, test } from 'node:test'
import type { MeasuredMemory } from '../../src/shared/memory'
import type { LedgerEntry } from '../../src/shared/reclamation'
import { cgroupOf, figure, isAlive, MIB, parentOf, read, run, type Session, stateOf, until } from './machine'

const dataDir = (process.env.TUNDRA_HOME = '/home/tester/data')
mkdirSync(dataDir)
const writeSettings = (settings: object): void =>
  writeFileSync(`${dataDir}/settings.json`, JSON.stringify(settings))

const tundra = <T>(command: string, ...args: string[]): T =>
  JSON.parse(run('tundra', command, '--json', ...args)) as T
const start = (...argv: string[]): Session => tundra('run', '--wait', '0', '--', ...argv)
const pidIn = (file: string): Promise<number> => until(`${file} has a pid`, () => Number(read(file)))
/** As a desktop starts an app: in a scope of the user's systemd. */
const IN_SCOPE = ['systemd-run', '--user', '--scope', '--quiet']

function launch(...[program = '', ...args]: string[]): number {
  const child = spawn(program, args, { stdio: 'ignore' })
  child.unref()
  return child.pid!
}

/** Its tmux server is started by a launcher in a scope, which lives on until a test stops it. */
const first = await (async () => {
  const command = `tundra run --json --wait 0 -- cat >part; mv part first; exec sleep 900`
  const launcher = launch(...IN_SCOPE, '--unit=launcher', 'sh', '-c', command)
  const session = JSON.parse(await until('the first session has started', () => read('first'))) as Session
  return { ...session, launcher, wrapper: parentOf(session.pid), tmux: parentOf(parentOf(session.pid)) }
})()
after(() => tundra('kill', '--all'))

void test('doctor finds that cgroups and paging out work', () => {
  assert.notEqual(process.getuid?.(), 0)
  assert.match(run('tundra', 'doctor'), /each session has its own cgroup.*after 10 min off screen and quiet/s)
})

void test("the tmux server and its sessions outlive their launcher's scope", async () => {
  assert.match(cgroupOf(first.pid), /\/tundra-session-[\d-]+\.scope$/)
  assert.match(cgroupOf(first.tmux), /\/tundra-daemon-\d+\.scope$/)
  assert.equal(cgroupOf(first.wrapper), cgroupOf(first.tmux))
  assert.doesNotMatch(read(`/proc/${first.pid}/environ`), /tundra_|TUNDRA_CONTAIN/)

  run('systemctl', '--user', 'stop', 'launcher.scope')
  await until('the launcher has gone', () => !isAlive(first.launcher))
  assert.deepEqual([first.tmux, first.wrapper, first.pid].map(isAlive), [true, true, true])
})

void test('a woken shell has a cgroup of its own again', () => {
  const { id, pid } = tundra<Session>('run', '--wait', '20000')
  const before = cgroupOf(pid)
  tundra('sleep', id)
  const after = cgroupOf(tundra<Session>('wake', id).pid)
  assert.match(after, /tundra-session-/)
  assert.equal(new Set([before, after, cgroupOf(first.pid)]).size, 3)
  assert.equal(read(`${before}/cgroup.procs`), '')
})

void test("nothing leaves a launcher's cgroup that has a memory limit", () => {
  const limited = [...IN_SCOPE, '--unit=limited', '-p', 'MemoryMax=800M', 'env', 'TUNDRA_HOME=limited']
  const { pid } = JSON.parse(
    run(...limited, 'tundra', 'run', '--json', '--wait', '0', '--', 'cat'),
  ) as Session
  assert.match(cgroupOf(pid), /\/limited\.scope$/)
  run('systemctl', '--user', 'stop', 'limited.scope')
})

void test('closing ends a process that has dropped every mark, and spares a shared daemon', async () => {
  const { id, pid } = start(
    'bash',
    '-c',
    `ulimit -S -x unlimited
    env -i setsid -f sh -c 'echo $$ >escapee; exec sleep 600' </dev/null >/dev/null 2>&1
    tmux -L shared new-session -dP -F '#{pid}' 'sleep 600' >daemon
    exec sleep 600`,
  )
  const [escapee, daemon] = [await pidIn('escapee'), await pidIn('daemon')]
  assert.deepEqual([escapee, daemon].map(cgroupOf), [cgroupOf(pid), cgroupOf(pid)])
  tundra('kill', id)
  assert.deepEqual([pid, escapee, daemon, first.pid].map(isAlive), [false, false, true, true])
  run('tmux', '-L', 'shared', 'kill-server')
})

void test("a session's memory includes what only its cgroup can see", async () => {
  const { id } = start('sh', '-c', 'head -c 64M /dev/zero >/dev/shm/held; echo $$ >filled; exec cat')
  await pidIn('filled')
  const { memoryBytes = 0 } = tundra<MeasuredMemory>('mem').sessions.find((row) => row.id === id) ?? {}
  run('rm', '/dev/shm/held')
  assert.ok(memoryBytes >= 64 * MIB && memoryBytes < 72 * MIB, `${memoryBytes} bytes`)
})

void test('a kill by the kernel takes the runaway and nothing else', async (context) => {
  const slice = dirname(cgroupOf(first.pid))
  // It has the score of Chromium's renderer, and is the largest process when the runaway is ended.
  const holds = 'open F, ">/proc/self/oom_score_adj"; print F 300; close F; $x = "a"; $x x= 100 << 20'
  const script = `${holds}; open F, ">renderer"; print F $$; close F; sleep 600`
  launch(...IN_SCOPE, '--slice=app-tundra.slice', 'perl', '-e', script)
  const renderer = await pidIn('renderer')
  const { pid } = start(
    'sh',
    '-c',
    'sleep 600 & echo $! >sibling; until [ -e go ]; do sleep 1; done; tail /dev/zero; echo $? >code; wait',
  )
  const sibling = await pidIn('sibling')

  const limit = (bytes: string, swap: string): string =>
    run(
      'systemctl',
      '--user',
      'set-property',
      'app-tundra.slice',
      `MemoryMax=${bytes}`,
      `MemorySwapMax=${swap}`,
    )
  limit(String(figure(read(`${slice}/memory.stat`), 'anon') + 80 * MIB), '0')
  context.after(() => limit('infinity', 'infinity'))
  writeFileSync('go', '')
  assert.equal(await pidIn('code'), 137)
  // By the time that it answers, systemd has seen the kill, and would have begun to stop the scope.
  const unit = cgroupOf(pid).split('/').at(-1)!
  assert.equal(run('systemctl', '--user', 'show', '--value', '-p', 'OOMPolicy', unit), 'continue')
  assert.equal(figure(read(`${slice}/memory.events`), 'oom_kill'), 1)
  const others = [renderer, pid, sibling, parentOf(pid), first.pid, first.tmux]
  assert.deepEqual(others.filter(isAlive), others)
  process.kill(renderer)
})

/** A server with a heap of records, which answers with one of them. */
const SERVER = `const text = (n) => Math.random().toString(36).slice(2, 2 + n)
const page = () => JSON.stringify(Array.from({ length: 2000 }, (_, id) =>
  ({ id, name: 'user ' + text(3), tags: ['new', 'open'], address: { street: 'Main Street', floor: id % 9 } })))
const pages = Array.from({ length: 20 }, page)
const heap = Array.from({ length: 300 }, (_, at) => JSON.parse(pages[at % 20]))
require('http').createServer((_, reply) => reply.end(heap[250][7].address.street))
  .listen(8080, '127.0.0.1', () => require('fs').writeFileSync('server', String(process.pid)))`

const ask = async (): Promise<string> => (await fetch('http://127.0.0.1:8080')).text()

void test('an idle server is paged out and still answers, and a silent busy program is left alone', async (context) => {
  const server = start('node', '-e', SERVER)
  const pid = await pidIn('server')
  const busy = start(
    'perl',
    '-e',
    '$x = "a"; $x x= 40 << 20; while (1) { $i++ for 1..2e4; select $n, $n, $n, 0.05 }',
  )
  const bytes = (name: string, of = pid): number => figure(read(`/proc/${of}/status`), name) * 1024
  const zram = (): number => Number(read('/sys/block/zram0/mm_stat').split(/ +/)[2])
  const ledger = (): LedgerEntry[] =>
    (JSON.parse(read(`${dataDir}/ledger.json`) || '{"entries":[]}') as { entries: LedgerEntry[] }).entries

  writeSettings({ pageOutIdleMinutes: 0.25 })
  const service = launch('tundra', 'serve')
  context.after(() => process.kill(service))
  let before = { held: 0, zram: 0 }
  const entry = await until('the server has been paged out', () => {
    if (bytes('VmSwap') === 0) before = { held: bytes('RssAnon'), zram: zram() }
    return ledger().find(({ session, action }) => session === server.id && action === 'page-out')
  })
  const gain = before.held - bytes('RssAnon') - (zram() - before.zram)
  const [held, net, logged] = [before.held, gain, entry.freedBytes ?? 0].map((size) => Math.round(size / MIB))
  context.diagnostic(`Of ${held} MiB, ${net} came back net of zram. The ledger says ${logged}.`)
  assert.ok(before.held > 100 * MIB && gain >= 0.65 * before.held)
  assert.ok(Math.abs(entry.freedBytes! - gain) < 0.1 * before.held)
  assert.match(entry.reason, /^off screen and quiet for /)

  const row = tundra<MeasuredMemory>('mem').sessions.find(({ id }) => id === server.id)!
  assert.ok(Math.abs(row.savedBytes - gain) < 0.15 * before.held, `${row.savedBytes} bytes saved`)
  assert.equal(await ask(), 'Main Street')
  assert.equal(bytes('VmSwap', busy.pid), 0)
  tundra('kill', busy.id)
})

void test('a paused session stops, and goes on when it is resumed', async () => {
  const { id, pid } = start('sh', '-c', 'while :; do echo >>ticks; sleep 0.1; done')
  const ticks = (): number => Number(run('stat', '-c', '%s', 'ticks'))
  assert.equal(tundra<Session>('pause', id).paused, true)
  const count = ticks()
  assert.equal(tundra<Session[]>('ls').find((session) => session.id === id)?.paused, true)
  assert.deepEqual([stateOf(pid), ticks()], ['T', count])
  assert.notEqual(stateOf(first.pid), 'T')
  tundra('resume', id)
  await until('it goes on', () => ticks() > count)
})

void test('a session starts although systemd refuses, which is then not asked again', () => {
  mkdirSync('broken')
  writeFileSync('broken/busctl', '#!/bin/sh\necho asked >>~/asked; echo No way; exit 1\n', { mode: 0o755 })
  const path = `PATH=/home/tester/broken:${process.env.PATH}`
  for (let count = 0; count < 2; count++) {
    const { pid } = tundra<Session>('run', '--wait', '0', '--env', path, '--', 'cat')
    assert.equal(cgroupOf(pid), cgroupOf(first.tmux))
  }
  assert.equal(read('asked'), 'asked')
  assert.match(run('tundra', 'doctor'), /systemd has refused a scope.*No way/)
})
