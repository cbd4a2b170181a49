import { spawnSync } from 'node:child_process'
import { setTimeout } from 'node:timers/promises'
import type { Sandbox } from './sandbox'

/** The pids of a sandbox's watchers, also those that are still starting. */
export function watchersOf(sandbox: Pick<Sandbox, 'processes'>): number[] {
  const pids = sandbox.processes().join()
  if (!pids) return []
  const { stdout } = spawnSync('ps', ['-ww', '-o', 'pid=,ppid=,command=', '-p', pids], { encoding: 'utf8' })
  const rows = stdout
    .split('\n')
    .filter((row) => row.includes(' serve --watcher'))
    .map((row) => row.trim().split(/\s+/, 2).map(Number))
  // A child that a watcher has forked has its command line for a moment.
  return rows.flatMap(([pid, parent]) => (rows.some(([other]) => other === parent) ? [] : pid!))
}

/** For a test of what happens with nothing watching. */
export async function endWatchers(sandbox: Pick<Sandbox, 'processes'>): Promise<void> {
  for (let pids = watchersOf(sandbox); pids.length > 0; pids = watchersOf(sandbox)) {
    spawnSync('kill', ['-TERM', ...pids.map(String)])
    await setTimeout(50)
  }
}

/**
 * Has tmux itself note how many control clients it has whenever one attaches, so that no overlap is too short to
 * be seen. Gives the function that reads those numbers.
 */
export function countControlClients(sandbox: Pick<Sandbox, 'tmux'>): () => number[] {
  sandbox.tmux('set', '-gu', '@clients')
  sandbox.tmux('set-hook', '-g', 'client-attached[99]', "set -gaF @clients '#{session_attached} '")
  return () => sandbox.tmux('show', '-gqv', '@clients').split(/\s+/).filter(Boolean).map(Number)
}
