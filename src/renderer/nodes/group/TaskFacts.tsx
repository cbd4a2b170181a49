import { Ellipsis, FileDiff, GitBranch } from 'lucide-react'
import type { ReactNode } from 'react'
import { LOCAL_HOST } from '../../../shared/session'
import type { Setup, TaskOutline } from '../../../shared/tasks'
import { NodeMenu, TASK_COMMANDS } from '../../canvas/menus'
import { runCommand } from '../../state/commands'
import { select } from '../../state/selection'
import { statusOf, type Tone, useSessions } from '../../state/sessions'
import { useTasks } from '../../state/tasks'
import { IconButton } from '../../ui/controls'
import { Counts } from '../../ui/Counts'
import { count } from '../../ui/words'
import { StatusBadge } from '../terminal/SessionStatus'

const SETUP_WORDS: Partial<Record<Setup, [string, Tone]>> = {
  running: ['Setting up', 'working'],
  failed: ['Set-up failed', 'failed'],
  unapproved: ['Set-up not approved', 'muted'],
}

/** What a task's group says beside its name. */
export function TaskFacts({ task, name }: { task: TaskOutline; name: string }): ReactNode {
  const read = useTasks((state) => state.read[task.id])
  const agent = useSessions(({ byId }) => {
    const agents = task.sessions.flatMap((id) => (byId[id]?.agent ? byId[id] : []))
    return agents.find((session) => statusOf(session).isUrgent) ?? agents[0]
  })
  const branch = read?.branch ?? task.branch
  const [word, tone] = read?.problem
    ? ['Cannot be read', 'failed']
    : (!agent && SETUP_WORDS[read?.setup ?? 'none']) || []
  return (
    <>
      {task.host !== LOCAL_HOST && <span className="chip task-detail">{task.host}</span>}
      <span
        className="task-branch task-detail muted"
        title={`${branch}, from ${task.base}\n${task.worktree}\nPORT ${task.port}`}
      >
        <GitBranch role="img" aria-label="Branch" />
        <span className="clipped">{branch === name ? `from ${task.base}` : branch}</span>
      </span>
      {read && !read.problem && (
        <>
          <span className="muted figure task-detail">
            {read.files > 0 ? count(read.files, 'file') : 'No changes'}
          </span>
          <Counts {...read} />
        </>
      )}
      {word && (
        <span className="status" data-tone={tone} title={read?.problem ?? undefined}>
          {word}
        </span>
      )}
      {agent && (
        <span className="task-detail">
          <StatusBadge session={agent} />
        </span>
      )}
    </>
  )
}

export function TaskButtons({ id }: { id: string }): ReactNode {
  const review = (): void => {
    select([id])
    runCommand('review')
  }
  return (
    <>
      <IconButton icon={FileDiff} label="Review changes" onClick={review} />
      <NodeMenu id={id} entries={TASK_COMMANDS}>
        <IconButton icon={Ellipsis} label="Task actions" />
      </NodeMenu>
    </>
  )
}
