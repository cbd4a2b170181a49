import { readRecords } from '../../core/sessions/record'
import { NoTmuxError } from '../../core/tmux/program'
import type { Readiness } from '../../shared/bridge/app'
import { messageOf } from '../../shared/errors'
import { LOCAL_HOST } from '../../shared/session'
import type { Services } from '../services'
import { adoptLoginPath } from './login-path'

/** Finds tmux and attaches to this machine's server, or says what the user has to mend first. */
async function connectLocally({ installation, connections, monitor }: Services): Promise<Readiness> {
  const { local } = installation
  const connection = connections.get(LOCAL_HOST)
  try {
    if (!connection.isConnected) {
      await installation.server(LOCAL_HOST).catch(adoptLoginPath)
      // Attaching is mostly waiting, and the records are cached for the refresh below.
      await Promise.all([connection.connect(), readRecords(installation)])
    }
    await monitor.refresh(LOCAL_HOST)
    return { ok: true, home: (await local.info()).home }
  } catch (error) {
    if (error instanceof NoTmuxError)
      return { ok: false, problem: error.problem, installCommand: error.installCommand }
    return { ok: false, problem: messageOf(error), installCommand: null }
  }
}

/** Starts at once, while the page is still loading. Its first call gets that attempt, and later calls try again. */
export function startConnecting(services: Services, pathReady: Promise<void>): () => Promise<Readiness> {
  // Never in this tick, so that everything that listens for a new connection is in place.
  const early = [pathReady.then(() => connectLocally(services))]
  return () => early.pop() ?? connectLocally(services)
}
