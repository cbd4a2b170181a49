// Not electron-log, which looks for a package.json above the starting folder and throws without one.
import { appendFileSync, renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { formatWithOptions } from 'node:util'

/** A longer log becomes app.old.log, so that the two never take much more than twice this. */
const MAX_LOG_BYTES = 1024 ** 2

let folder: string | undefined

function write(level: 'warn' | 'error', details: unknown[]): void {
  const line = `[${new Date().toISOString()}] [${level}] ${formatWithOptions({ depth: 5 }, ...details)}\n`
  if (!folder) return void process.stderr.write(line)
  const file = join(folder, 'app.log')
  try {
    appendFileSync(file, line)
    if (statSync(file).size > MAX_LOG_BYTES) renameSync(file, join(folder, 'app.old.log'))
  } catch {
    // The problem is often the disk itself. The next line tries again.
  }
}

/** For a failure that the user need not hear about. */
export const logProblem = (...details: unknown[]): void => write('warn', details)

export function startLog(dataDir: string): void {
  folder = dataDir
  // Electron's default is a modal dialog, which would stall every terminal's stream.
  process.on('uncaughtException', (error) => write('error', [error]))
  process.on('unhandledRejection', (error) => write('error', [error]))
}
