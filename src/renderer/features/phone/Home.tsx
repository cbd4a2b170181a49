import { FileDiff, GitBranchPlus, Plus } from 'lucide-react'
import { type ReactNode, useMemo, useState } from 'react'
import { type AttentionItem, isQuestion } from '../../../shared/bridge/agents'
import type { Layout } from '../../../shared/layout'
import { formatBytes } from '../../../shared/memory'
import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import { labelOf } from '../../../shared/session-view'
import type { TaskOutline } from '../../../shared/tasks'
import { StatusBadge } from '../../nodes/terminal/SessionStatus'
import { useAttention } from '../../state/attention'
import { tundra } from '../../state/bridge'
import { activeWorkspace, useLayout } from '../../state/layout'
import { isReadOnly } from '../../state/link'
import { hasProcess, shortPath, useSession } from '../../state/sessions'
import { openTasks, readTaskIfDue, useTask, useTasks } from '../../state/tasks'
import { Counts } from '../../ui/Counts'
import { attempt } from '../../ui/notices'
import { usePolled } from '../../ui/use-polled'
import { count } from '../../ui/words'
import { ReadOnlyChip } from '../devices/LinkBanner'
import { RamPill } from '../memory/RamPill'
import { currentOutline } from '../sidebar/commands'
import { askForTask } from '../tasks/starting'
import { goTo } from './pages'
import { Choices } from './parts'

const READ_EVERY_MS = { sizes: 15_000, tasks: 1000 }

interface Section {
  id: string
  name: string
  terminals: SessionId[]
  task?: TaskOutline
}

/** The tasks, and then the other terminals by workspace and group. */
function sectionsOf(layout: Layout, tasks: TaskOutline[]): Section[] {
  const ofTasks = new Set(tasks.flatMap(({ sessions }) => sessions))
  const others: Section[] = []
  for (const line of currentOutline(layout)) {
    if (line.kind !== 'terminal') others.push({ id: line.id, name: line.name, terminals: [] })
    else if (!ofTasks.has(line.id)) others.at(-1)?.terminals.push(line.id)
  }
  return [
    ...tasks.map((task) => ({ id: task.id, name: task.name, terminals: task.sessions, task })),
    ...others.filter(({ terminals }) => terminals.length > 0),
  ]
}

function Need({ item }: { item: AttentionItem }): ReactNode {
  const { id, kind, text, dialog } = item
  const session = useSession(id)
  const task = useTask(session?.task)
  const answer = (label: string, work: () => Promise<void>): ReactNode => (
    <button className="button" onClick={() => attempt('The answer was not sent', work)}>
      {label}
    </button>
  )
  return (
    <li className="surface phone-need" data-asks={isQuestion(item) || undefined}>
      <button onClick={() => goTo({ kind: 'terminal', id })}>
        <span className="phone-line">
          <strong className="clipped grow">
            {task ? `${task.name} · ${session?.program}` : labelOf(session)}
          </strong>
          <StatusBadge session={session} />
        </span>
        {dialog ? (
          <code>{dialog.lines.join('\n')}</code>
        ) : (
          <span className="attention-text muted">{text}</span>
        )}
      </button>
      <Choices item={item} />
      {!isReadOnly() && (
        <div className="phone-choices">
          {kind === 'paused' && answer('Resume', () => tundra.sessions.resume(id))}
          {kind === 'program-asks' && /\by(es)?\/no?\b/i.test(text) && (
            <>
              {answer('Yes', () => tundra.sessions.send(id, /yes\//i.test(text) ? 'yes\r' : 'y\r'))}
              {answer('No', () => tundra.sessions.send(id, /yes\//i.test(text) ? 'no\r' : 'n\r'))}
            </>
          )}
        </div>
      )}
    </li>
  )
}

function TerminalRow({ id, bytes }: { id: SessionId; bytes: number | undefined }): ReactNode {
  const session = useSession(id)
  return (
    <li>
      <button className="phone-row" data-session-id={id} onClick={() => goTo({ kind: 'terminal', id })}>
        <span className="phone-line">
          <span className="clipped grow">{labelOf(session)}</span>
          <StatusBadge session={session} />
        </span>
        <span className="phone-line muted">
          <span className="clipped grow">
            {session && (session.task ? session.program : shortPath(session.cwd))}
          </span>
          {session && session.host !== LOCAL_HOST && <span className="clipped">{session.host}</span>}
          {session && hasProcess(session) && bytes !== undefined && (
            <span className="figure">{formatBytes(bytes)}</span>
          )}
        </span>
      </button>
    </li>
  )
}

function ReviewRow({ id }: TaskOutline): ReactNode {
  const read = useTasks((state) => state.read[id])
  return (
    <li>
      <button className="phone-row" onClick={() => goTo({ kind: 'review', id })}>
        <span className="phone-line">
          <FileDiff className="muted" aria-hidden />
          <span className="clipped grow">
            {read?.problem ??
              (!read ? 'Changes' : read.files > 0 ? `Review ${count(read.files, 'file')}` : 'No changes')}
          </span>
          {read && <Counts {...read} />}
        </span>
      </button>
    </li>
  )
}

async function newTask(): Promise<void> {
  const ids = await askForTask()
  const [first] = ids.length === 1 ? (await tundra.tasks.describe(ids[0]!)).sessions : []
  if (first) goTo({ kind: 'terminal', id: first })
}

async function newTerminal(): Promise<void> {
  const { id } = await tundra.sessions.create({ host: activeWorkspace().defaultHost ?? LOCAL_HOST })
  goTo({ kind: 'terminal', id })
}

const readSizes = async (): Promise<Record<SessionId, number> | null> =>
  document.hidden ? null : tundra.sessionMemory.sizes()
const readTasks = async (): Promise<void> =>
  document.hidden ? undefined : openTasks().forEach(readTaskIfDue)

export function Home(): ReactNode {
  const { items } = useAttention()
  const { workspaces, nodes } = useLayout()
  const tasks = useTasks(({ all }) => all)
  const [isByMemory, setByMemory] = useState(false)
  const grouped = useMemo(
    () =>
      sectionsOf(
        { workspaces, nodes },
        tasks.filter(({ removedAt }) => !removedAt),
      ),
    [workspaces, nodes, tasks],
  )
  const terminals = grouped.flatMap((section) => section.terminals)
  const sizes = usePolled(readSizes, READ_EVERY_MS.sizes, `${terminals.length} ${isByMemory}`) ?? {}
  usePolled(readTasks, READ_EVERY_MS.tasks)
  const sections: Section[] = isByMemory
    ? [
        {
          id: 'memory',
          name: 'By memory',
          terminals: terminals.toSorted((a, b) => (sizes[b] ?? 0) - (sizes[a] ?? 0)),
        },
      ]
    : grouped
  return (
    <>
      <header className="phone-bar">
        <h1>Tundra</h1>
        <ReadOnlyChip />
        <span className="grow" />
        <RamPill aria-haspopup={false} aria-pressed={isByMemory} onClick={() => setByMemory(!isByMemory)} />
      </header>
      <main className="phone-home">
        <section>
          <h2>Needs you</h2>
          {items.length === 0 ? (
            <p className="muted">Nothing at the moment.</p>
          ) : (
            <ul>
              {items.map((item) => (
                <Need key={item.id} item={item} />
              ))}
            </ul>
          )}
        </section>
        {sections.map(({ id, name, terminals: own, task }) => (
          <section key={id}>
            <h2 className="clipped">{name}</h2>
            <ul className="surface">
              {own.map((terminal) => (
                <TerminalRow key={terminal} id={terminal} bytes={sizes[terminal]} />
              ))}
              {task && <ReviewRow {...task} />}
            </ul>
          </section>
        ))}
      </main>
      {!isReadOnly() && (
        <footer className="phone-foot phone-choices">
          <button className="button" onClick={() => attempt('The terminal was not opened', newTerminal)}>
            <Plus aria-hidden /> New terminal
          </button>
          <button className="button primary" onClick={() => attempt('The task was not started', newTask)}>
            <GitBranchPlus aria-hidden /> New task
          </button>
        </footer>
      )}
    </>
  )
}
