import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { commandLine } from '../tmux/command'
import type { Sandbox } from './sandbox'

export const SYSTEM_TMUX = execFileSync('sh', ['-c', 'command -v tmux'], { encoding: 'utf8' }).trim()

/** A copy of the system's tmux. With `version`, one that calls itself that, as no tmux on this machine does. */
export function copyOfTmux({ root }: Sandbox, version?: string) {
  const path = join(root, 'tmux')
  const real = execFileSync(SYSTEM_TMUX, ['-V'], { encoding: 'utf8' }).trim().replace('tmux ', '')
  const bytes = readFileSync(SYSTEM_TMUX, 'latin1').replaceAll(
    `${real}\0`,
    `${(version ?? real).padEnd(real.length, '\0')}\0`,
  )
  writeFileSync(path, bytes, { encoding: 'latin1', mode: 0o755 })
  // Linux could otherwise still run the binary of a running server.
  return { path, takeAway: () => chmodSync(path, 0) }
}

/** Starts a terminal as the first release did: on `tmux.sock`, with a record that names no server. */
export function startFirstReleaseSession(
  sandbox: Sandbox,
  tmux: string,
  id: string,
  variables: string[] = [],
) {
  const { dataDir, home, env } = sandbox
  const run = (commands: string[][], ...first: string[]) =>
    execFileSync(
      tmux,
      ['-u', '-S', join(dataDir, 'tmux.sock'), '-f', '/dev/null', ...first, 'source-file', '-'],
      {
        env,
        input: commandLine(commands),
        encoding: 'utf8',
      },
    )
  const own = [`TUNDRA_SESSION=${id}`, 'SHELL=/bin/bash', `PATH=${env.PATH}`, ...variables].flatMap(
    (variable) => ['-e', variable],
  )
  const pid = run(
    [
      ['set', '-gw', 'remain-on-exit', 'on'],
      ['if', '-F', '#{N/s:hub}', '', 'new-session -d -s hub cat -'],
      [
        'new-session',
        '-dP',
        '-F',
        '#{pane_pid}',
        '-s',
        id,
        '-x',
        '80',
        '-y',
        '24',
        '-c',
        home,
        ...own,
        'bash',
        '-l',
      ],
    ],
    'start-server',
    ';',
  )
  const what = { id, host: 'local', name: null, command: null, runsShell: true, cwd: home }
  const when = { startedAt: Date.now(), launchedAt: Date.now(), pids: [Number(pid)], ended: null }
  const flags = { hasCustomEnvironment: false, pinned: false, placed: false, size: { cols: 80, rows: 24 } }
  mkdirSync(join(dataDir, 'sessions', id), { recursive: true })
  writeFileSync(
    join(dataDir, 'sessions', id, 'record.json'),
    JSON.stringify({ version: 1, ...what, ...when, ...flags }),
  )
  return { pid: Number(pid), serverPid: Number(run([['display', '-p', '#{pid}']])) }
}
