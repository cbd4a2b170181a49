import { spawnSync } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'

export type Sandbox = ReturnType<typeof createSandbox>

/** The pids of processes whose environment names this folder: everything that a test started. */
export function processesOf(root: string): number[] {
  if (process.platform !== 'linux') {
    const rows = spawnSync('ps', ['-axEww', '-o', 'pid=,command='], { encoding: 'utf8' }).stdout.split('\n')
    return rows.filter((row) => row.includes(`HOME=${root}/`)).map((row) => parseInt(row))
  }
  const started = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`HOME=${root}/`)
    } catch {
      return false
    }
  }
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && started(name))
    .map(Number)
}

/** The Tundra server in a data dir that was started last, and that server's own binary. */
export function findServer(dataDir: string) {
  const list = (folder: string) => (existsSync(folder) ? readdirSync(folder) : [])
  const startOf = (name: string) => statSync(join(dataDir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0
  const sockets = list(dataDir).filter(
    (name) => name.endsWith('.sock') && /^(\d|tmux|next|master)/.test(name),
  )
  const socket = sockets.toSorted((a, b) => startOf(b) - startOf(a))[0] ?? 'tmux.sock'
  const copy = list(join(dataDir, 'tmux')).find((name) => name.startsWith(`${basename(socket, '.sock')}-`))
  return { socket: join(dataDir, socket), program: copy ? join(dataDir, 'tmux', copy, 'bin/tmux') : 'tmux' }
}

export function runTmux(dataDir: string, env: NodeJS.ProcessEnv, args: string[]) {
  const { program, socket } = findServer(dataDir)
  return spawnSync(program, ['-u', '-S', socket, ...args], { env, encoding: 'utf8', maxBuffer: 1 << 28 })
    .stdout
}

/**
 * A HOME, a data dir and tmux sockets of a test's own. With `tmuxDir`, its tmux is the one on the PATH and in
 * the settings. Otherwise Tundra picks its own.
 */
export function createSandbox({ tmuxDir = '' } = {}) {
  // Not os.tmpdir(): on macOS that leaves too little room for a socket's path.
  const root = realpathSync(mkdtempSync('/tmp/tundra-'))
  const home = join(root, 'home')
  const dataDir = join(root, 'data')
  const folders = process.env.PATH?.split(':') ?? []
  const path = [...(tmuxDir && !folders.includes(tmuxDir) ? [tmuxDir] : []), ...folders].join(':')
  mkdirSync(home)
  mkdirSync(dataDir)
  writeFileSync(join(home, '.bash_profile'), `PATH='${path}'\nPS1='$ '\n`)
  const env: Record<string, string> = {
    PATH: path,
    HOME: home,
    TUNDRA_HOME: dataDir,
    TMUX_TMPDIR: root,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
  }
  let tmuxPath = tmuxDir ? join(tmuxDir, 'tmux') : undefined
  const writeSettings = (settings: object) =>
    writeFileSync(join(dataDir, 'settings.json'), JSON.stringify({ tmuxPath, ...settings }))
  if (tmuxPath) writeSettings({})
  return {
    root,
    home,
    dataDir,
    env,
    /** Runs tmux against the sandbox's Tundra server. */
    tmux: (...args: string[]) => runTmux(dataDir, env, args),
    writeSettings,
    /** Names this tmux in the settings from now on. */
    useTmux(program: string) {
      tmuxPath = program
      writeSettings({})
    },
    processes: () => processesOf(root),
    async dispose() {
      for (let pids = processesOf(root); pids.length > 0; pids = processesOf(root)) {
        spawnSync('kill', ['-KILL', ...pids.map(String)])
        await setTimeout(20)
      }
      rmSync(root, { recursive: true, force: true, maxRetries: 5 })
    },
  }
}

export function isAlive(pid: number) {
  const state = spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim()
  return state !== '' && !state.startsWith('Z')
}
