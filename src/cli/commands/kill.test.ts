import { execFile, spawnSync } from 'node:child_process'
import { promisify } from 'node:util'
import { expect } from 'vitest'
import { tidySessions } from '../../core/sessions/tidy'
import { CLI, test } from '../../core/testing/fixtures'
import { isAlive, type Sandbox } from '../../core/testing/sandbox'

function cliIn({ env, home }: Sandbox) {
  return async (command: string, ...args: string[]) => {
    const argv = [CLI[1]!, command, '--json', ...args]
    return JSON.parse((await promisify(execFile)(CLI[0]!, argv, { env, cwd: home })).stdout)
  }
}

const serverPid = (sandbox: Sandbox) => Number(sandbox.tmux('display', '-p', '#{pid}'))

test("kill --all ends every session and our tmux server, and spares the user's own", async ({ sandbox }) => {
  const tundra = cliIn(sandbox)
  const usersTmux = (...args: string[]) => spawnSync('tmux', args, { env: sandbox.env }).status
  expect(usersTmux('new-session', '-d', '-s', 'mine', 'sleep 600')).toBe(0)
  const job = await tundra('run', '--wait', '0', '--', 'sh', '-c', 'trap "" INT HUP; sleep 600')
  const [shell, sleeper] = [await tundra('run'), await tundra('run')]
  await tundra('pin', shell.id)
  await tundra('sleep', sleeper.id, '--force')
  const stubborn = 'trap "" HUP; sleep 600'
  const orphan = Number(sandbox.tmux('new-session', '-d', '-P', '-F', '#{pane_pid}', '-s', 'stray', stubborn))
  const pids = [job.pid, shell.pid, orphan, serverPid(sandbox)]
  expect(pids.filter(isAlive)).toEqual(pids)

  expect(await tundra('kill', '--all', '--grace', '100')).toEqual({ ended: [job.id, shell.id, sleeper.id] })

  await expect.poll(() => pids.filter(isAlive)).toEqual([])
  expect(await tundra('ls')).toEqual([])
  expect(usersTmux('has-session', '-t', 'mine')).toBe(0)
  expect(await tundra('kill', '--all')).toEqual({ ended: [] })
})

test('kill --all finishes when typed into one of the terminals that it ends', async ({ sandbox }) => {
  const tundra = cliIn(sandbox)
  const [first, second] = [await tundra('run'), await tundra('run')]
  const pids = [first.pid, second.pid, serverPid(sandbox)]

  await tundra('send', first.id, `${sandbox.dataDir}/bin/tundra kill --all`)

  await expect.poll(() => pids.filter(isAlive)).toEqual([])
  expect(await tundra('ls')).toEqual([])
})

test('kill --all ends the daemon that a finished command left', async ({ sandbox, installation }) => {
  const tundra = cliIn(sandbox)
  const daemonize =
    'pipe(R, W); if ($pid = fork) { close W; <R>; print $pid } else { setsid; exec "sleep", 600 }'
  const { id, lines } = await tundra('run', '--wait', '30000', '--', 'perl', '-MPOSIX', '-e', daemonize)
  await expect
    .poll(() => tidySessions(installation, 'local').then(() => sandbox.tmux('ls')))
    .not.toContain(id)
  expect(isAlive(Number(lines[0]))).toBe(true)

  expect(await tundra('kill', '--all')).toEqual({ ended: [id] })

  expect(isAlive(Number(lines[0]))).toBe(false)
})

test('kill wants either a session or --all', async ({ sandbox }) => {
  const tundra = cliIn(sandbox)
  await expect(tundra('kill')).rejects.toThrow('either a session or --all')
  await expect(tundra('kill', 'web', '--all')).rejects.toThrow('either a session or --all')
})
