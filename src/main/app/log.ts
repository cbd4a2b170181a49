import { join } from 'node:path'
import log from 'electron-log/node'

/** For a failure that the user need not hear about. */
export const logProblem = (...details: unknown[]): void => log.warn(...details)

export function startLog(dataDir: string): void {
  log.transports.file.resolvePathFn = () => join(dataDir, 'app.log')
  log.transports.console.level = false
  // The library gives up on a file that it cannot open at first use, and a first problem is often the disk.
  log.transports.file.getFile()
  // Electron's default is a modal dialog, which would stall every terminal's stream.
  process.on('uncaughtException', (error) => log.error(error))
  process.on('unhandledRejection', (error) => log.error(error))
}
