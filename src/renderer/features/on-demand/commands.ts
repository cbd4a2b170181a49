import { createElement } from 'react'
import { duration } from '../../../shared/duration'
import { namePorts } from '../../../shared/on-demand'
import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import type { Section } from '../../state/commands'
import { currentTerminal } from '../../state/selection'
import { nameOf, sessionOf, shortPath } from '../../state/sessions'
import { confirm } from '../../ui/questions'

/** Shows the command that would be run again, and marks the terminal if the user agrees. */
export async function askToStartOnDemand(id: SessionId): Promise<void> {
  const [{ command, folder, ports }, { onDemandIdleMinutes }] = await Promise.all([
    tundra.onDemand.preview(id),
    tundra.settings.get(),
  ])
  const when =
    onDemandIdleMinutes === null
      ? 'when you put it to sleep'
      : `after ${duration(onDemandIdleMinutes * 60_000)} with no connection`
  const isAgreed = await confirm({
    title: `Start “${nameOf(sessionOf(id))}” on demand?`,
    detail: `Its server is stopped ${when}, and loses what it keeps only in memory. The next connection to ${namePorts(ports)} runs this again, in ${shortPath(folder)}:`,
    items: [createElement('code', null, command)],
    action: 'Start on demand',
    isSafe: true,
  })
  if (isAgreed) await tundra.onDemand.mark(id)
}

function isOffered(isMarked: boolean): boolean {
  const session = sessionOf(currentTerminal() ?? '')
  if (!session) return false
  const mayRunServer = !session.agent && (session.state === 'running' || session.state === 'waiting')
  return isMarked ? session.onDemand !== undefined : session.onDemand === undefined && mayRunServer
}

export const onDemandCommands: Section = {
  menu: 'Terminal',
  commands: [
    {
      id: 'onDemand',
      title: 'Start server on demand…',
      when: () => isOffered(false),
      run: () => askToStartOnDemand(currentTerminal()!),
    },
    {
      id: 'notOnDemand',
      title: 'Keep server running',
      when: () => isOffered(true),
      run: () => tundra.onDemand.unmark(currentTerminal()!),
    },
  ],
}
