import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Sandbox } from './sandbox'

/** Writes the records of sessions that are asleep, as a reboot leaves them. Gives their ids. */
export function addSleepingSessions({ dataDir, home }: Sandbox, count: number) {
  return Array.from({ length: count }, (_, at) => {
    const id = `t${String(at).padStart(7, '0')}`
    const what = { id, host: 'local', name: null, command: null, runsShell: true, cwd: home }
    const when = { startedAt: at, launchedAt: at, pids: [], ended: null }
    const flags = { hasCustomEnvironment: false, pinned: false, placed: true }
    const record = { version: 1, ...what, ...when, ...flags, size: { cols: 80, rows: 24 } }
    mkdirSync(join(dataDir, 'sessions', id), { recursive: true })
    writeFileSync(join(dataDir, 'sessions', id, 'record.json'), JSON.stringify(record))
    return id
  })
}
