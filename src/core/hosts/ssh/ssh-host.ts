import { type Environment, type Host, type Pty } from '../host'
import { hostKey } from './host-file'
import type { SshLink } from './link'
import { programLine, quote } from './quoting'
import { remoteFiles } from './remote-files'
import { remoteRun } from './remote-run'
import { terminalLine } from './ssh-command'

const MOST_MISSED_BEATS = 4

/**
 * sshd can take hours to notice a dead link. All that time nobody would read the terminal, and tmux stops the
 * programs whose output a control client has not taken. So the host ends the program once our heartbeat stops.
 */
const watchdog = (file: string, beatSeconds: number): string => `(
  missed=0
  while sleep ${beatSeconds} && kill -0 $$; do
    read -r beat <${quote(file)}
    if [ "$beat" = "$last" ]; then missed=$((missed + 1)); else missed=0 last=$beat; fi
    if [ $missed -ge ${MOST_MISSED_BEATS} ]; then kill -s KILL $$; exit; fi
  done
) </dev/null >/dev/null 2>&1 &`

async function openRemotePty(link: SshLink, argv: string[], env: Environment): Promise<Pty> {
  const { local } = link.setup
  const { beatSeconds } = link.setup.timing
  const file = `${(await link.greeted()).info.dataDir}/heartbeat`
  const script = `${watchdog(file, beatSeconds)}\nexec ${programLine(argv, { TERM: 'xterm-256color', ...env })}`
  // ssh itself runs on a local terminal, so that it is hung up on when the app is killed.
  const pty = await local.openPty(terminalLine(link.setup, script), await local.environment())

  // Every call beats, so a backlog of them is not taken for silence. Writing in place works on a full disk.
  link.prelude = `beats=$((\${beats:-0} + 1)); echo $beats 1<>${quote(file)}`
  const close = (): void => pty.close()
  // A beat fails only with the link, whose 'closed' gives the reason to those who report it.
  const beat = (): void => void link.run(':').catch(close)
  const timer = setInterval(beat, beatSeconds * 1000).unref()
  link.once('closed', close)
  pty.onExit(() => {
    clearInterval(timer)
    link.off('closed', close)
  })
  return pty
}

export function createSshHost(link: SshLink): Host {
  return {
    id: link.id,
    info: () => link.info(),
    environment: async () => (await link.greeted()).environment,
    clockAheadMs: () => link.clockAheadMs,
    run: remoteRun(link),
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
