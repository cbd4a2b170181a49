import { isQuestion } from '../../../shared/bridge/agents'
import type { Point } from '../../../shared/geometry'
import { LOCAL_HOST } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { newTerminal } from '../../nodes/terminal/lifecycle'
import { useAttention } from '../../state/attention'
import { tundra } from '../../state/bridge'
import type { Section } from '../../state/commands'
import { activeWorkspace } from '../../state/layout'
import { currentTerminal, selectedTerminals } from '../../state/selection'
import { canHibernate, canResumeAgent, hibernateAgents, wakeSessions } from '../../state/session-actions'
import { idsWhere, sessionOf, shortPath } from '../../state/sessions'
import { pick } from '../../ui/pick'
import { goToNextItem } from '../attention/AttentionMenu'

/** Starts an installed agent in a new terminal, in the current terminal's folder. */
async function newAgent(at?: Point): Promise<void> {
  const beside = sessionOf(currentTerminal() ?? '')
  const host = beside?.host ?? activeWorkspace().defaultHost ?? LOCAL_HOST
  if (host !== LOCAL_HOST) await tundra.remote.connect(host)
  const installed = await tundra.agents.installed(host)
  const program = await pick({
    title: 'New agent',
    placeholder: beside ? `Start an agent in ${shortPath(beside.cwd)}` : 'Start an agent',
    whenNone:
      'No agent CLI is installed. Tundra looks for claude, codex, gemini and opencode, and for the customAgents in settings.json.',
    choices: installed.map(({ program, title }) => ({ value: program, title, keywords: program })),
  })
  if (program) await tundra.agents.start(await newTerminal({ host, cwd: beside?.cwd }, at), program)
}

const selected = (test: (session: SessionView) => boolean): string[] => idsWhere(selectedTerminals(), test)

export const agentCommands: Section[] = [
  { menu: 'File', commands: [{ id: 'newAgent', title: 'New agent…', keys: 'Mod+E', run: newAgent }] },
  {
    menu: 'Terminal',
    commands: [
      {
        id: 'hibernate',
        title: 'Hibernate agent',
        when: () => selected(canHibernate).length,
        run: () => hibernateAgents(selectedTerminals()),
      },
      {
        id: 'resume',
        title: 'Resume agent',
        when: () => selected(canResumeAgent).length,
        run: () => wakeSessions(selected(canResumeAgent)),
      },
      {
        id: 'useShell',
        title: 'Use shell, without resuming',
        when: () => selected(canResumeAgent).length,
        run: () => Promise.all(selected(canResumeAgent).map((id) => tundra.agents.useShell(id))),
      },
    ],
  },
  {
    menu: 'Go',
    commands: [
      {
        id: 'nextAttention',
        title: 'Go to the next that needs you',
        keys: 'Mod+J',
        when: () => useAttention.getState().items.length,
        run: goToNextItem,
      },
      {
        id: 'clearAttention',
        title: 'Mark all as seen',
        when: () => useAttention.getState().items.some((item) => !isQuestion(item)),
        run: () => tundra.attention.clear(),
      },
    ],
  },
]
