import type { Page } from '../../shared/output'
import type { Installation } from '../installation'
import { isLive, type Session } from '../sessions/session'
import type { Cursors } from './cursor'
import { hasLog } from './log'
import { type PageOptions, readPage } from './read'
import { watchWriter } from './restart-writer'
import { readScreenPage } from './screen-page'

/** One client of the sessions: the CLI, or an MCP server. */
export interface Reader {
  installation: Installation
  cursors: Cursors
  /** The most that the lines of one reply may take. */
  maxBytes?: number
}

export interface OutputRequest extends Pick<PageOptions, 'length'> {
  /** 0 continues from the cursor and moves it; above 0 is an absolute line; below 0 counts from the end. */
  offset?: number
  since?: string
  screen?: boolean
}

export async function isLogged(installation: Installation, session: Session): Promise<boolean> {
  return (!isLive(session) || installation.settings().outputLogEnabled) && hasLog(session)
}

/** Reads as the CLI and the MCP server do. With logging off, the screen is all there is. */
export async function readOutput(reader: Reader, session: Session, request: OutputRequest): Promise<Page> {
  const { installation, cursors, maxBytes } = reader
  const { offset = 0, length, since, screen = false } = request
  if ([offset !== 0, since !== undefined, screen].filter(Boolean).length > 1) {
    throw new Error('Give only one of offset, since and screen')
  }
  await watchWriter(installation, session)
  if (screen || !(await isLogged(installation, session))) return readScreenPage(installation, session)
  if (since !== undefined) return readPage(session, { since }, { length, maxBytes })
  if (offset !== 0) return readPage(session, { line: offset }, { length, maxBytes })
  return cursors.advance(session.id, (cursor) => readPage(session, { cursor }, { length, maxBytes }))
}
