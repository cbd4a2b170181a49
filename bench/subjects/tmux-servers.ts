import { execFileSync } from 'node:child_process'

/** The pids of a data dir's tmux servers. A server keeps the command line of the client that started it. */
export function tmuxServerIds({ dataDir }: { dataDir: string }): number[] {
  const table = execFileSync('ps', ['-Aww', '-o', 'pid=', '-o', 'args='], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  })
  const isServer = (row: string): boolean => row.includes(` -S ${dataDir}/`) && row.includes(' start-server ')
  return table
    .split('\n')
    .filter(isServer)
    .map((row) => parseInt(row))
}
