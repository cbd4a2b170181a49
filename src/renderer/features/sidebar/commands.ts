import type { Layout } from '../../../shared/layout'
import { goToNode } from '../../canvas/navigate'
import { tundra } from '../../state/bridge'
import type { Command, Section } from '../../state/commands'
import { useLayout } from '../../state/layout'
import { sessionOf } from '../../state/sessions'
import { useGlobalSettings } from '../../state/settings'
import { type Line, outlineOf } from './outline'

export const NUMBERED_TERMINALS = 9

export const currentOutline = (layout: Layout = useLayout.getState()): Line[] =>
  outlineOf(layout, (id) => Date.parse(sessionOf(id)?.startedAt ?? '') || Number.MAX_SAFE_INTEGER)

function goToTerminal(number: number): Command {
  const find = (): Line | undefined =>
    currentOutline().find((line) => line.kind === 'terminal' && line.number === number)
  return {
    id: `goToTerminal${number}`,
    title: `Go to terminal ${number}`,
    keys: `Mod+Alt+${number}`,
    when: find,
    run: () => goToNode(find()!.id),
  }
}

export const sidebarCommands: Section[] = [
  {
    menu: 'View',
    commands: [
      {
        id: 'sidebar',
        title: 'Sidebar',
        keys: 'Mod+Alt+S',
        keywords: 'show hide toggle list',
        run: () => tundra.settings.set('showSidebar', !useGlobalSettings.getState().showSidebar),
      },
    ],
  },
  { menu: 'Go', commands: Array.from({ length: NUMBERED_TERMINALS }, (_, at) => goToTerminal(at + 1)) },
]
