// Paging out for the sessions of this machine. It changes nothing that a program can see, so it takes no lock.
import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { pageOut, readScopeUse, type ScopeUse, whyNoSwapping } from '../memory/paging'
import { measureProcesses } from '../memory/process-memory'
import type { Session } from '../model/session'
import { readScopes } from '../processes/marks'
import { ownerOf } from './end'

/** An ssh-agent is smaller than this, and an editor that a terminal has launched is larger. */
const LARGEST_BYSTANDER_BYTES = 32 * 2 ** 20

/** What each of these sessions uses, for those that can be paged out. */
export async function readPageable(
  { local }: Installation,
  ids: SessionId[],
): Promise<Map<SessionId, ScopeUse>> {
  const scopes = [...(await readScopes(local, ids))]
  if (scopes.length === 0 || (await whyNoSwapping(local))) return new Map()
  const uses = await readScopeUse(
    local,
    scopes.map(([, own]) => own.map(({ folder }) => folder)),
  )
  return new Map(scopes.flatMap(([id], at) => (uses[at] ? [[id, uses[at]]] : [])))
}

/**
 * Gives what it freed, or `null` if there was nothing to page out. A cgroup goes as a whole, so one is left alone
 * if it also holds an app that has detached itself, which the user may be looking at.
 */
export async function pageOutSession(
  { id, pane, server: { host, processes } }: Session,
  mayGoOn: () => boolean,
): Promise<number | null> {
  if (host.id !== LOCAL_HOST) return null
  const scopes = (await readScopes(host, [id])).get(id) ?? []
  const owned = new Set((await processes.ownedBy([ownerOf(id, [pane])])).get(id)?.map(({ pid }) => pid))
  const folders: string[] = []
  for (const { folder, pids } of scopes) {
    const others = await measureProcesses(
      host,
      pids.filter((pid) => !owned.has(pid)),
    )
    const bytes = [...others.values()].reduce((sum, { memoryBytes }) => sum + memoryBytes, 0)
    if (bytes < LARGEST_BYSTANDER_BYTES) folders.push(folder)
  }
  return folders.length > 0 && mayGoOn() ? pageOut(host, folders, mayGoOn) : null
}
