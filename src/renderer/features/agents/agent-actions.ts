import { LOCAL_HOST } from '../../../shared/session'
import { newTerminal } from '../../nodes/terminal/lifecycle'
import { tundra } from '../../state/bridge'
import type { Point } from '../../state/geometry'
import { activeWorkspace } from '../../state/layout'
import { currentTerminal } from '../../state/selection'
import { sessionOf, shortPath } from '../../state/sessions'
import { pick } from '../../ui/pick'

/** Starts an installed agent in a new terminal, in the current terminal's folder. */
export async function newAgent(at?: Point): Promise<void> {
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
