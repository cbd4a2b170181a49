import { isQuestion } from '../../../shared/bridge/agents'
import type { SessionView } from '../../../shared/session-view'
import { tundra } from '../../state/bridge'
import type { Section } from '../../state/commands'
import { selectedTerminals } from '../../state/selection'
import { canHibernate, hasRestingAgent, hibernateAgents, wakeSessions } from '../../state/session-actions'
import { sessionsOf } from '../../state/sessions'
import { goToNextItem, useAttention } from '../attention/attention-store'
import { newAgent } from './agent-actions'

const selected = (test: (session: SessionView) => boolean): string[] =>
  sessionsOf(selectedTerminals())
    .filter(test)
    .map(({ id }) => id)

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
        when: () => selected(hasRestingAgent).length,
        run: () => wakeSessions(selected(hasRestingAgent)),
      },
      {
        id: 'useShell',
        title: 'Use shell, without resuming',
        when: () => selected(hasRestingAgent).length,
        run: () => Promise.all(selected(hasRestingAgent).map((id) => tundra.agents.useShell(id))),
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
