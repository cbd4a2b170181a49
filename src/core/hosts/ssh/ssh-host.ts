import type { Host, RunOptions, RunResult } from '../host'
import { hostKey } from './host-file'
import type { SshLink } from './link'
import { printing, programLine } from './quoting'
import { remoteFiles } from './remote-files'
import { openRemotePty } from './remote-pty'
import { terminalLine } from './ssh-command'

const KILLED = 137

/** Calls share one shell, so a program that may hang is ended on the host, where it would hold up the rest. */
const within = (seconds: number, program: string): string =>
  `exec 4<&0; (exec ${program} <&4 4<&-) & pid=$!
  (sleep ${seconds} && kill -s KILL $pid) >/dev/null 2>&1 & timer=$!
  wait $pid; code=$?; kill $timer; exit $code`

async function run(link: SshLink, argv: string[], { input, env, timeoutMs }: RunOptions): Promise<RunResult> {
  const seconds = timeoutMs && Math.ceil(timeoutMs / 1000)
  const program = programLine(argv, env)
  const body = seconds ? within(seconds, program) : `exec ${program}`
  const [stdout = Buffer.alloc(0), stderr, code] = await link.run(
    `{ problem=$( ${input === undefined ? '' : `${printing(input)} | `}(${body}) 2>&1 >&3 3>&-); code=$?; } 3>&1
    field; printf %s "$problem"; field; printf $code`,
  )
  const result = { code: Number(String(code)), stdout, stderr: String(stderr) }
  if (seconds && result.code === KILLED) throw new Error(`${argv[0]} did not answer within ${seconds} s`)
  return result
}

export function createSshHost(link: SshLink): Host {
  return {
    id: link.id,
    info: () => link.info(),
    environment: async () => (await link.greeted()).environment,
    clockAheadMs: () => link.clockAheadMs,
    run: (argv, options = {}) => run(link, argv, options),
    openPty: (argv, env) => openRemotePty(link, argv, env),
    async inTerminal(argv) {
      const { PATH = '' } = (await link.greeted()).environment
      return terminalLine(link.setup, `exec ${programLine(['/usr/bin/env', `PATH=${PATH}`, ...argv])}`)
    },
    ...remoteFiles(link),
    async signal(pids, signal) {
      // Zero and negative numbers address whole process groups.
      const wrong = pids.find((pid) => !Number.isInteger(pid) || pid <= 1)
      if (wrong !== undefined) throw new Error(`Refusing to signal pid ${wrong}`)
      if (pids.length > 0)
        await link.run(`for pid in ${pids.join(' ')}; do kill -s ${signal.slice(3)} $pid; done`)
    },
    // Only this installation's processes use its folder on the host, so a lock here excludes them all,
    // and a dead link cannot leave it held.
    withLock: (name, work) => link.setup.local.withLock(`${hostKey(link.id)}.${name}`, work),
    // The probe takes a system call that no shell can make.
    isTtyBeingRead: async () => null,
  }
}
