import pTimeout from 'p-timeout'
import type { AgentChoice, AgentDialog } from '../../shared/bridge/agents'
import { messageOf } from '../../shared/errors'
import type { MemoryReport } from '../../shared/memory'
import type { OnDemandMark } from '../../shared/on-demand'
import type { LedgerEntry } from '../../shared/reclamation'
import {
  type HostId,
  LOCAL_HOST,
  type PausedBy,
  type SessionId,
  type SessionSummary,
  type Snapshot,
  type TerminalSize,
} from '../../shared/session'
import { readShellStates, readShellStatuses, type ShellState } from '../activity/shell-integration'
import { untilLineEditor } from '../activity/terminal-state'
import { type LastRun, saveLastRun } from '../activity/titles'
import { installedAgents } from '../agents/adapters'
import { hibernate } from '../agents/hibernate'
import type { Installation } from '../installation'
import type { ScopeUse } from '../memory/paging'
import type { Counting } from '../memory/report'
import type { QuickSize, QuickSizes } from '../memory/quick-sizes'
import {
  hostsOf,
  isLive,
  type LiveSession,
  type Locked,
  mapByHost,
  pauseOf,
  pidOf,
  type Session,
  type SessionRecord,
} from '../model/session'
import type { HeldPorts } from '../on-demand/ports'
import type { Connection } from '../on-demand/sockets'
import { setKillOrder } from '../processes/terminate'
import { poll } from '../scheduling/poll'
import { isHostAway } from '../tmux/errors'
import { typeExactly } from '../tmux/input'
import type { Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { forgetClearedRows } from './cleared-history'
import { answerAgent, tellAgent } from './conversation'
import {
  adoptOrphan,
  createSession,
  createSleeping,
  type SessionRequest,
  type SleepingRequest,
} from './create'
import { type DescribedSession, describeSessions, readFolders, summarize } from './describe'
import { endAllSessions, endLater, endOrphan, endSession, ownerOf } from './end'
import { describeEveryHost, findSession, locateEverySession, type Wanted } from './find'
import { deliverInput, type Delivery, type Input, makeLive, sendInput } from './input'
import { installCommand, shellOf } from './launch'
import { Ledger } from './ledger'
import { type LiveWork, type LiveWorkFacts, readLiveWork } from './live-work'
import { type HostSessions, listSessions, loadSession, remember, withSession } from './load'
import {
  describeUnaccounted,
  endUserTmuxSession,
  measureMemory,
  measureQuickly,
  measureSessions,
} from './memory'
import { Monitor, type SessionMonitor } from './monitor'
import { pageOutSession, readPageable } from './page-out'
import { BY_HAND, type PauseRequest, pauseSession, resumeSession, withSessionAtOnce } from './pause'
import { endProcess, readSessionProcesses, requireProcess, type SessionProcess } from './processes'
import { SessionReader } from './reader'
import { lastCommands, privateCursors, storedCursors } from './reading'
import {
  changeMark,
  lastMarkedTyped,
  markTyped,
  readRecord,
  readRecords,
  requireRecord,
  updateRecord,
} from './record'
import { rest } from './rest'
import { commandInProgress, findInterrupted, type Interrupted, reopen, startAgain } from './restart'
import { cacheScreen, clearScrollback, lastScreen } from './saved-screen'
import { dismissAgent, nearestFolder, putToSleep } from './sleep'
import { stopServer, thaw } from './stop-server'
import { tidySessions } from './tidy'
import { requireLinesFit } from './typing'

export { readWords } from './conversation'
export { viewOf } from './describe'
export { withEnter } from './input'
export { LEAST_QUIET_MS } from './rest'
export { hasLongLine } from './typing'
export { DEFAULT_QUIET_MS, OUTCOMES } from './wait'

/** Enter, Ctrl-C, Ctrl-D and Ctrl-Z start and stop programs. */
const CHANGES_PROGRAM = /[\r\n\x03\x04\x1a]/
const FIRST_PROMPT_MS = 5000
/** A host that has stopped answering must not hold up the reclaiming of this machine's memory. */
const SLOW_HOST_MS = 3000

export const NOT_CHECKED: LiveWork = { kind: 'unmeasured', description: 'it has not been checked' }

export interface Reclaiming {
  /** `end` is a sleep that pressure forced. The ledger tells them apart. */
  action: 'hibernate' | 'sleep' | 'end'
  reason: string
  /** Asked under the session's lock, just before its processes are ended. False leaves them, and the ledger, alone. */
  confirm?: (session: DescribedSession, memoryBytes: number | null) => Promise<boolean>
  /** Takes the place of an ordinary sleep. False, as from `confirm`, means that nothing was ended. */
  stop?: (session: Locked<LiveSession>) => Promise<boolean>
}

/**
 * The one door to every operation on a session, for the app, the CLI and the MCP server alike. Each operation
 * takes the locks that it needs, and where `monitor` runs, that has announced the change by the time it resolves.
 */
export class Sessions {
  readonly monitor: SessionMonitor
  readonly ledger: Ledger
  /** The same object as `monitor`, with the calls that make it poll. */
  private readonly poller: Monitor

  constructor(private readonly installation: Installation) {
    this.monitor = this.poller = new Monitor(installation)
    this.ledger = new Ledger(installation)
  }

  /** The session that an id, a pid or a name refers to. */
  find(reference: string): Promise<SessionId> {
    return findSession(this.installation, reference)
  }

  /** The session as it is now, read afresh. */
  async describe(id: SessionId): Promise<DescribedSession> {
    return (await describeSessions([await loadSession(this.installation, id)]))[0]!
  }

  /** The public fields of a session that another call has just given. */
  summarize(session: Session): Promise<SessionSummary> {
    return summarize(session)
  }

  /** The folder that it is in now, or the nearest above that can be entered. */
  async folderOf(id: SessionId): Promise<string> {
    const session = await loadSession(this.installation, id).catch((error: unknown) => {
      // A tmux server that cannot be asked must not keep a new terminal from opening.
      if (!isHostAway(error)) throw error
      return this.monitor.require(id)
    })
    const [folder = session.record.cwd] = await readFolders([session])
    return (await nearestFolder(session.server, folder)).cwd
  }

  /** The wanted sessions of every host, oldest first. Those of a host that does not answer are `unknown`. */
  list(wanted: Wanted): Promise<DescribedSession[]> {
    return describeEveryHost(this.installation, wanted)
  }

  /** Where the log of every session is. tmux is not asked. */
  locateLogs(): ReturnType<typeof locateEverySession> {
    return locateEverySession(this.installation)
  }

  /** A reader that keeps its place in each session on disk, where every run of the CLI shares it, or in memory. */
  reader(cursors: 'stored' | 'private', maxBytes?: number): SessionReader {
    const { installation } = this
    const open = cursors === 'stored' ? storedCursors : privateCursors
    return new SessionReader(this, { installation, cursors: open(installation), maxBytes })
  }

  /** `null` if no session has this id. */
  record(id: SessionId): SessionRecord | null {
    return readRecord(this.installation, id)
  }

  /** The stored record of every session, oldest first. No host is asked. */
  records(): Promise<SessionRecord[]> {
    return readRecords(this.installation)
  }

  /** Asks one host's tmux servers for their sessions. Rejects if they cannot be asked. */
  onHost(host: HostId): Promise<HostSessions> {
    return listSessions(this.installation, host)
  }

  /** The tmux servers of a host that are running, or that a record names. */
  async serversInUse(host: HostId): Promise<TmuxServer[]> {
    return (await this.installation.servers(host)).inUse(await this.records())
  }

  async create(request: SessionRequest): Promise<LiveSession> {
    const session = remember(await createSession(this.installation, request))
    const { host } = session.record
    this.poller.tidy(host)
    this.poller.refreshSoon(host)
    await this.poller.refresh(host)
    return session
  }

  /** Adds sessions that start out asleep, as for an imported layout. */
  createSleeping(requests: SleepingRequest[]): Promise<SessionId[]> {
    return createSleeping(this.installation, requests).finally(() => this.poller.refresh(LOCAL_HOST))
  }

  /** The shell that a new session on this host would run. It logs in to the host if need be. */
  async shellOn(host: HostId): Promise<string> {
    await this.installation.connect(host)
    return shellOf(await this.installation.server(host), this.installation.settings())
  }

  /** Points the `tundra` on every local terminal's PATH at this release. */
  installCommand(): Promise<void> {
    return installCommand(this.installation)
  }

  /** Collects dead panes and applies the limits on finished sessions and logs. A running monitor does so itself. */
  tidy(host: HostId): Promise<void> {
    return tidySessions(this.installation, host)
  }

  /** Gives a record to the tmux session of that name. */
  async adopt(host: HostId, name: string): Promise<SessionId> {
    const { orphans } = await listSessions(this.installation, host)
    const pane = orphans.find(({ session }) => session === name)
    if (!pane) throw new Error(`No tmux session is named ${name}`)
    return adoptOrphan(this.installation, pane).finally(() => this.poller.refresh(host))
  }

  async update(
    id: SessionId,
    change: Partial<Pick<SessionRecord, 'name' | 'pinned' | 'placed' | 'memoryLimitMiB' | 'task'>>,
  ): Promise<void> {
    await this.changing(id, () => updateRecord(this.installation, id, change))
  }

  /** The caller has resized the pane, if there is one. */
  async noteSize(id: SessionId, size: TerminalSize): Promise<void> {
    await this.changing(id, () => updateRecord(this.installation, id, { size }))
  }

  /** Types this text, waking the session first if it is asleep. */
  send(id: SessionId, text: string): Promise<void> {
    return this.changing(id, () => sendInput(this.installation, id, text))
  }

  /** Types text or presses a key, waking the session first. Says where its log ended just before. */
  deliver(id: SessionId, input: Input): Promise<Delivery> {
    return this.changing(id, () => deliverInput(this.installation, id, input))
  }

  /** Passes on a user's keys as they are. It takes no lock and wakes nothing, so that typing stays quick. */
  async typeKeys({ server, pane, record }: LiveSession, keys: string): Promise<void> {
    await typeExactly(server, pane.id, keys)
    if (CHANGES_PROGRAM.test(keys)) this.poller.refreshSoon(record.host)
  }

  /** Starts its shell if it is asleep, and resumes its agent if that is waiting to be. */
  wake(id: SessionId): Promise<LiveSession> {
    const { installation } = this
    return this.changing(id, () =>
      withSession(installation, id, (session) => makeLive(installation, session)),
    )
  }

  /** Refuses a paste that holds a line which the terminal would cut short. */
  requireLinesFit(session: LiveSession, text: string): Promise<void> {
    return requireLinesFit(this.installation, session, text)
  }

  /** Types a line into a new shell, once that has reached its first prompt. */
  async enterAtPrompt(id: SessionId, line: string): Promise<void> {
    const session = this.monitor.get(id) ?? (await loadSession(this.installation, id))
    await poll(async () => (await readShellStatuses([session]))[0]?.atPrompt, FIRST_PROMPT_MS)
    if (session.pane) await untilLineEditor(session.server.host, session.pane.tty)
    await this.send(id, `${line}\r`)
  }

  /** Sends its agent one message, resuming that first if need be. It refuses while a question or a draft is open. */
  tell(id: SessionId, text: string): Promise<void> {
    return this.changing(id, async () => tellAgent(this.installation, id, text))
  }

  /** Picks a choice in the dialog that its agent shows, if that is still the one that was `seen`. */
  answer(id: SessionId, seen: AgentDialog, choice: number): Promise<void> {
    return this.changing(id, () => answerAgent(this.installation, id, seen, choice))
  }

  /** Makes the next wake give the shell's prompt, and not resume its agent. */
  dismissAgent(id: SessionId): Promise<void> {
    return this.changing(id, () => withSession(this.installation, id, dismissAgent))
  }

  /** Stops all its processes where they are, and writes that in the ledger unless it was paused already. */
  async pause(id: SessionId, request: PauseRequest = BY_HAND): Promise<void> {
    const { installation } = this
    const reason = await this.changing(id, () =>
      withSessionAtOnce(installation, id, this.monitor.get(id), async (session) => {
        const recorded = await pauseSession(installation, session, request)
        return pauseOf(session) ? null : recorded
      }),
    )
    if (reason) await this.note(id, { action: 'pause', reason, freedBytes: 0 })
  }

  /** Does nothing unless it is paused. With `onlyIfPausedBy`, a pause of another kind stays. */
  async resume(id: SessionId, reason = 'you asked', onlyIfPausedBy?: PausedBy): Promise<void> {
    const { installation } = this
    const isResumed = await this.changing(id, () =>
      withSession(installation, id, async (session) => {
        if (onlyIfPausedBy && pauseOf(session)?.by !== onlyIfPausedBy) return false
        // Someone who has just asked for it to run must not see it ended for pressure.
        if (!onlyIfPausedBy && session.record.paused) await markTyped(installation, id)
        return resumeSession(installation, session)
      }),
    )
    if (isResumed) await this.note(id, { action: 'resume', reason, freedBytes: 0 })
  }

  /** Ends it as `end` does, for the sake of its memory. The ledger and its terminal say so. */
  async endForMemory(id: SessionId, graceMs?: number): Promise<string | null> {
    const session = await this.describe(id)
    const freedBytes = (await this.sizes([session]))?.get(id) ?? null
    const pause = pauseOf(session)
    const reason = pause && pause.by !== 'user' ? `you asked, after ${pause.reason}` : 'you asked'
    return this.changing(id, async () => {
      const record = await endSession(this.installation, id, graceMs)
      await this.noteEnding(id, reason)
      await this.note(id, { action: 'end', reason, freedBytes, name: session.summary.name })
      return describeUnaccounted(this.installation, record)
    })
  }

  /** Ends a session's processes, measures what that freed, and writes it in the ledger. `null` if nothing was tried. */
  reclaim(id: SessionId, { action, reason, confirm, stop }: Reclaiming): Promise<LedgerEntry | null> {
    const measure = async (session: Session): Promise<number | null> => {
      const sizes = await this.sizes([session])
      return sizes && (sizes.get(id) ?? 0)
    }
    return this.changing(id, () =>
      withSession(this.installation, id, async (session) => {
        if (!isLive(session)) return null
        const before = await measure(session)
        const described = (await describeSessions([session]))[0]!
        if (confirm && !(await confirm(described, before))) return null
        // An agent has to run in order to quit.
        if (action === 'hibernate') await resumeSession(this.installation, session)
        const ending =
          action === 'hibernate'
            ? hibernate(session)
            : (stop?.(session) ?? putToSleep(this.installation, session))
        const failure = await ending.then((isEnded) => (isEnded === false ? false : null), messageOf)
        if (failure === false) return null
        if (action === 'end' && failure === null) await this.noteEnding(id, reason)
        const after = failure === null ? await measure(session) : null
        const freedBytes = before === null || after === null ? null : Math.max(0, before - after)
        const entry = {
          at: Date.now(),
          session: id,
          name: described.summary.name,
          action,
          reason,
          freedBytes,
          failure,
        }
        await this.ledger.add(entry)
        return entry
      }),
    )
  }

  /** Lets its server start on demand, or with `undefined` no longer. */
  async setMark(id: SessionId, onDemand: OnDemandMark | undefined): Promise<void> {
    await this.changing(id, () => updateRecord(this.installation, id, { onDemand }))
  }

  changeMark(id: SessionId, change: Partial<OnDemandMark>): Promise<void> {
    return this.changing(id, () => changeMark(this.installation, id, change))
  }

  /** The `stop` of a `Reclaiming`, for a server that starts on demand. */
  stopServer(
    session: Locked<LiveSession>,
    ports: HeldPorts,
    isUnused: (connections: Connection[]) => boolean,
  ): Promise<boolean> {
    return stopServer(this.installation, session, ports, isUnused)
  }

  /** Continues what a service left stopped, when it died while it was stopping the server. */
  async thawServer(id: SessionId): Promise<void> {
    const session = await loadSession(this.installation, id)
    if (isLive(session)) await thaw(session)
  }

  /** Gives a warning if one of its processes may have outlived it. */
  end(id: SessionId, graceMs?: number): Promise<string | null> {
    const { installation } = this
    if ((this.record(id)?.paused?.by ?? 'user') !== 'user') return this.endForMemory(id, graceMs)
    return this.changing(id, async () =>
      describeUnaccounted(installation, await endSession(installation, id, graceMs)),
    )
  }

  /**
   * Ends every session and every tmux server of ours. `inside` is the session that the caller runs in, which is
   * ended last. Each warning names processes that may have outlived their sessions.
   */
  async endAll(options: {
    graceMs?: number
    inside?: string
  }): Promise<{ ended: SessionId[]; warnings: string[] }> {
    const ended = await endAllSessions(this.installation, options)
    const records = (await this.records()).filter(({ id }) => ended.includes(id))
    const warnings = hostsOf(records).map(async (host) => {
      await this.poller.refresh(host)
      return describeUnaccounted(
        this.installation,
        records.find((record) => record.host === host)!,
      )
    })
    return { ended, warnings: (await Promise.all(warnings)).filter((warning) => warning !== null) }
  }

  /** Ends it because its terminal was closed. On a host that is away, its processes are ended when that is back. */
  close(id: SessionId): Promise<{ warning: string | null; isPutOff: boolean }> {
    const { installation } = this
    return this.changing(id, async () => {
      const ended = await endSession(installation, id).catch((error: unknown) => {
        if (!isHostAway(error)) throw error
        return endLater(installation, id)
      })
      await updateRecord(installation, id, { placed: false })
      const isPutOff = ended.awaitsEnd === true
      return { isPutOff, warning: isPutOff ? null : await describeUnaccounted(installation, ended) }
    })
  }

  /** Ends a tmux session on one of our servers that has no record. */
  async endOrphan(host: HostId, name: string): Promise<void> {
    const { orphans } = await listSessions(this.installation, host)
    if (!(await endOrphan(name, orphans))) throw new Error(`No session has the id ${name}`)
  }

  /** Every process that a session has started, on one host or on all. */
  processes(host?: HostId): ReturnType<typeof readSessionProcesses> {
    return readSessionProcesses(this.installation, host)
  }

  /** Ends one process that `processes` gave, and leaves its session running. */
  endProcess(found: SessionProcess): Promise<void> {
    return this.changing(found.session.id, () => endProcess(found))
  }

  /** Ends the process with this pid, but only if it is this session's. Ending the session's own command ends the session. */
  async endProcessOf(id: SessionId, pid: number): Promise<string | null> {
    const session = await loadSession(this.installation, id)
    const found = await requireProcess(session, pid)
    if (isLive(session) && pidOf(session) === pid) return this.endForMemory(id)
    await this.endProcess(found)
    return null
  }

  /** Turns a finished session into a sleeping one. */
  reopen(id: SessionId): Promise<void> {
    return this.changing(id, () => reopen(this.installation, id))
  }

  /** Runs its command again. A shell is given `line`, else the command that was interrupted. */
  startAgain(id: SessionId, line: string | null): Promise<void> {
    return this.changing(id, () => startAgain(this.installation, id, line))
  }

  /** The command line that a session is running, or was when it stopped. */
  commandInProgress(session: Session): Promise<string | null> {
    return commandInProgress(session)
  }

  /** The last screen and scrollback of a session that is asleep or has finished. Never wakes it. */
  lastScreen(session: Session): Promise<Snapshot> {
    return lastScreen(this.installation, session)
  }

  /** Drops the lines above its screen. The log keeps them. */
  clearScrollback(id: SessionId): Promise<void> {
    const { installation } = this
    return this.changing(id, () =>
      withSession(installation, id, (session) => clearScrollback(installation, session)),
    )
  }

  /** Packs its scrollback and makes its log writer smaller, unless it has printed in the last moments. */
  rest(id: SessionId): Promise<void> {
    const { installation } = this
    return withSession(installation, id, async (session) =>
      isLive(session) ? rest(installation, session) : undefined,
    )
  }

  /** Drops the packed rows of its pane if a program has cleared the scrollback since. Says whether it did. */
  forgetClearedRows(session: Session, pane: Pane): Promise<boolean> {
    return forgetClearedRows(session, pane)
  }

  /** Those of these sessions whose work was cut short by a reboot, or by the end of their tmux server. */
  interrupted(sessions: DescribedSession[]): Promise<Interrupted[]> {
    return findInterrupted(this.installation, sessions)
  }

  /** Keeps the screen of a remote session here, to show while its host cannot be reached. */
  cacheScreen(session: LiveSession): Promise<void> {
    return cacheScreen(this.installation, session)
  }

  /** Notes what runs in it, which names it if a reboot stops it. */
  saveLastRun(session: LiveSession, run: LastRun | null): Promise<void> {
    return saveLastRun(session, run)
  }

  /** Takes away the title that a program has set. */
  clearTitle(id: SessionId): Promise<void> {
    return this.changing(id, async () => {
      const session = this.monitor.require(id)
      if (session.pane) await session.server.run([['select-pane', '-t', session.pane.id, '-T', '']])
      this.poller.invalidate(session)
    })
  }

  /** Who uses a host's memory. The service's process and its children are counted as Tundra's own. */
  measureMemory(host: HostId, servicePid: number | null = process.pid): Promise<MemoryReport> {
    return measureMemory(this.installation, host, host === LOCAL_HOST ? servicePid : null)
  }

  /** The bytes of each of these sessions; `null` if they cannot be measured. */
  sizes(sessions: Session[], counting?: Counting): Promise<Map<SessionId, number> | null> {
    return measureSessions(this.installation, sessions, process.pid, counting)
  }

  /** What each of these sessions uses, for those that can be paged out. */
  pageable(ids: SessionId[]): Promise<Map<SessionId, ScopeUse>> {
    return readPageable(this.installation, ids)
  }

  /** Moves its memory to swap for as long as `mayGoOn`, and gives the net gain; `null` if nothing was tried. */
  async pageOut(id: SessionId, mayGoOn: () => boolean): Promise<number | null> {
    return pageOutSession(await loadSession(this.installation, id), mayGoOn)
  }

  /** As `sizes`, but cheap enough to ask many times a second, since `meter` remembers whose each process is. */
  quickSizes(sessions: Session[], meter: QuickSizes): Promise<Map<SessionId, QuickSize> | null> {
    return measureQuickly(this.installation, sessions, meter)
  }

  /** Tells the kernel whether to end this session's processes first, should it run out of memory. */
  setKillOrder({ id, server, pane }: Session, order: 'first' | 'usual'): Promise<void> {
    return setKillOrder(server.processes, ownerOf(id, [pane]), order)
  }

  endUserTmuxSession(host: HostId, name: string): Promise<void> {
    return endUserTmuxSession(this.installation, host, name)
  }

  installedAgents(host: HostId): Promise<AgentChoice[]> {
    return installedAgents(this.installation, host)
  }

  async shellState(session: Session): Promise<ShellState | null> {
    return (await readShellStates([session]))[0] ?? null
  }

  /** The last command line of each shell among these, by session id. */
  lastCommands(sessions: Session[]): Promise<Record<SessionId, string>> {
    return lastCommands(sessions)
  }

  /** When any process last sent it input through this class. */
  lastSentAt(id: SessionId): number | null {
    return lastMarkedTyped(this.installation, id)
  }

  /** What each of those sessions that are live would lose by sleeping; `null` if nothing. They may be on any hosts. */
  async liveWork(
    sessions: Session[],
    overlook?: Partial<LiveWorkFacts>,
  ): Promise<Map<SessionId, LiveWork | null>> {
    const live = sessions.filter(isLive)
    const found = await mapByHost(live, ({ host }, own) =>
      pTimeout(readLiveWork(own, overlook), {
        milliseconds: host.id === LOCAL_HOST || own.length === live.length ? Infinity : SLOW_HOST_MS,
        fallback: () => own.map(() => NOT_CHECKED),
      }),
    )
    return new Map(live.map(({ id }, at) => [id, found[at] ?? null]))
  }

  private async note(
    id: SessionId,
    step: Pick<LedgerEntry, 'action' | 'reason' | 'freedBytes'> & { name?: string },
  ): Promise<void> {
    const name = step.name ?? (this.monitor.get(id) ?? (await this.describe(id))).summary.name
    await this.ledger.add({ at: Date.now(), session: id, failure: null, ...step, name })
  }

  /** A full disk must not make an ending look as if it had failed. */
  private async noteEnding(id: SessionId, endedBecause: string): Promise<void> {
    await updateRecord(this.installation, id, { endedBecause }).catch(this.installation.log.warn)
  }

  private async changing<T>(id: SessionId, work: () => Promise<T>): Promise<T> {
    const { host } = requireRecord(this.installation, id)
    return work().finally(() => this.poller.refresh(host))
  }
}
