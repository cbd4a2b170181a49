import { spawnSync } from 'node:child_process'
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'

export type Sandbox = ReturnType<typeof createSandbox>

/** The pids of processes whose environment names this folder: everything that a test started. */
function processesOf(root: string): number[] {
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

/** A HOME, a data dir and tmux sockets of a test's own. */
export function createSandbox({ tmuxDir = '' } = {}) {
  // Not os.tmpdir(): on macOS that leaves too little room for a socket's path.
  const root = realpathSync(mkdtempSync('/tmp/tundra-'))
  const home = join(root, 'home')
  const dataDir = join(root, 'data')
  const path = [tmuxDir, process.env.PATH].filter(Boolean).join(':')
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
  return {
    root,
    home,
    dataDir,
    env,
    /** Runs tmux against the sandbox's Tundra server. */
    tmux: (...args: string[]) =>
      spawnSync('tmux', ['-u', '-S', join(dataDir, 'tmux.sock'), ...args], {
        env,
        encoding: 'utf8',
        maxBuffer: 1 << 28,
      }).stdout,
    writeSettings: (settings: object) =>
      writeFileSync(join(dataDir, 'settings.json'), JSON.stringify(settings)),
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
