// Not electron-log, which looks for a package.json above the starting folder and throws without one.
import { appendFileSync, renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { formatWithOptions } from 'node:util'

/** A longer log becomes app.old.log, so that the two never take much more than twice this. */
const MAX_LOG_BYTES = 1024 ** 2

export interface Log {
  /** For a failure that the user need not hear about. */
  warn: (...details: unknown[]) => void
  /** For a bug of ours. */
  error: (...details: unknown[]) => void
}

/** Appends to app.log in the data dir. */
export function openLog(dataDir: string): Log {
  const file = join(dataDir, 'app.log')
  function write(level: keyof Log, details: unknown[]): void {
    const line = `[${new Date().toISOString()}] [${level}] ${formatWithOptions({ depth: 5 }, ...details)}\n`
    try {
      appendFileSync(file, line)
      if (statSync(file).size > MAX_LOG_BYTES) renameSync(file, join(dataDir, 'app.old.log'))
    } catch {
      // The problem is often the disk itself. The next line tries again.
    }
  }
  return { warn: (...details) => write('warn', details), error: (...details) => write('error', details) }
}

/** For a process that serves terminals: a bug in one part must not end it, or open Electron's modal dialog. */
export function logUncaught(log: Log): void {
  process.on('uncaughtException', log.error)
  process.on('unhandledRejection', log.error)
}
