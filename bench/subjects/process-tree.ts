import { execFileSync } from 'node:child_process'

/** Those of `roots` that are alive, and all their descendants. */
export function processTree(roots: number[]): number[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' })
  const processes = [...table.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => ({
    pid: Number(pid),
    parent: Number(parent),
  }))
  const tree = new Set(roots.filter((root) => processes.some(({ pid }) => pid === root)))
  // A Set's iterator also visits what is added on the way.
  for (const member of tree) {
    for (const { pid, parent } of processes) if (parent === member) tree.add(pid)
  }
  return [...tree]
}

export function killProcesses(pids: number[]): void {
  for (const pid of pids) {
    try {
      process.kill(pid, 'SIGKILL')
    } catch (error) {
      const alreadyGone = error instanceof Error && 'code' in error && error.code === 'ESRCH'
      if (!alreadyGone) throw error
    }
  }
}
