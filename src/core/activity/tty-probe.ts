import { HUB, type TmuxServer } from '../tmux/server'

/** A hub that was only just started has no reader yet, so a failed check is repeated. */
const RECHECK_MS = 10_000

const checks = new WeakMap<TmuxServer, { works: boolean; at: number }>()

/** Whether a process is blocked reading each terminal; `null` where the host cannot tell. */
export function probeTtys({ host }: TmuxServer, ttys: string[]): Promise<(boolean | null)[]> {
  // Twice, because another Tundra process's probe looks like a reader for an instant.
  return Promise.all(ttys.map(async (tty) => (await host.isTtyBeingRead(tty)) && host.isTtyBeingRead(tty)))
}

/** The probe is undocumented. The hub's `cat` always reads its terminal, so it shows whether a "no" is true. */
export async function probeWorks(server: TmuxServer): Promise<boolean> {
  const last = checks.get(server)
  if (last && (last.works || performance.now() - last.at < RECHECK_MS)) return last.works
  const list = ['list-panes', '-s', '-t', `=${HUB}`, '-f', '#{!=:#{window_linked},1}', '-F', '#{pane_tty}']
  const [ttys = ''] = await server.run([list]).catch(() => [])
  const works = (await probeTtys(server, ttys.split('\n').filter(Boolean))).includes(true)
  checks.set(server, { works, at: performance.now() })
  return works
}
