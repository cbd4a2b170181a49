import type { Installation } from '../core/installation'
import { storedCursors } from '../core/output/cursor'
import type { Reader } from '../core/output/read-output'

export interface Context {
  /** The folder with the app's package.json. */
  appDir: string
  /** Opened at first use, so that `--help` touches no file. */
  installation(): Installation
}

export function readerOf(context: Context): Reader {
  const installation = context.installation()
  return { installation, cursors: storedCursors(installation) }
}
