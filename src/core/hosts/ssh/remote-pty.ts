import type { Environment, Pty } from '../host'
import type { SshLink } from './link'
import { programLine, quote } from './quoting'
import { terminalLine } from './ssh-command'

const BEAT_SECONDS = 2
/** Fewer than ssh waits for, so that keys stuck in a link that we gave up find nobody to take them. */
const MOST_MISSED_BEATS = 4

/**
 * sshd can take hours to notice a dead link. All that time nobody would read the terminal, and tmux stops the
 * programs whose output a control client has not taken. So the host ends the program once our heartbeat stops.
 */
const watchdog = (file: string): string => `(
  missed=0
  while sleep ${BEAT_SECONDS} && kill -0 $$; do
    read -r beat <${quote(file)}
    if [ "$beat" = "$last" ]; then missed=$((missed + 1)); else missed=0 last=$beat; fi
    if [ $missed -ge ${MOST_MISSED_BEATS} ]; then kill -s KILL $$; exit; fi
  done
) </dev/null >/dev/null 2>&1 &`

export async function openRemotePty(link: SshLink, argv: string[], env: Environment): Promise<Pty> {
  const { local } = link.setup
  const file = `${(await link.greeted()).info.dataDir}/heartbeat`
  const script = `${watchdog(file)}\nexec ${programLine(argv, { TERM: 'xterm-256color', ...env })}`
  // On a local terminal too, so that ssh is hung up on when the app is killed.
  const pty = await local.openPty(terminalLine(link.setup, script), await local.environment())

  // Every call beats, so a backlog of them is not taken for silence. Writing in place works on a full disk.
  link.prelude = `beats=$((\${beats:-0} + 1)); echo $beats 1<>${quote(file)}`
  // A link that fails closes the terminal below.
  const beat = (): void => void link.run(':').catch(() => {})
  const timer = setInterval(beat, BEAT_SECONDS * 1000).unref()
  const close = (): void => pty.close()
  link.once('closed', close)
  pty.onExit(() => {
    clearInterval(timer)
    link.off('closed', close)
  })
  return pty
}
