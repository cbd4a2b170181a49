import { readFileSync, writeFileSync } from 'node:fs'
import type { AgentStatus } from '../../agents/adapters/adapter'
import { readAgent } from '../../agents/agent'
import { type InputScreen, readInputScreen } from '../../agents/signals/input-box'
import { agentFile } from '../../agents/signals/records'
import type { AgentTerminal } from '../agents/agent-terminal'

/** What a real CLI gave off at a moment when a test knew what it was doing. */
export interface Moment {
  status?: AgentStatus
  isInputEmpty?: boolean
  events: string
  title: string
  statusFile: string | null
  screen?: InputScreen
}

const moments: Record<string, Moment[]> = {}

/** The same terminal, saving a moment to the adapters' fixtures each time that an expectation is met. */
export function recording(program: string, terminal: AgentTerminal): AgentTerminal {
  const save = (known: Pick<Moment, 'status' | 'isInputEmpty'>) =>
    terminal.locked(async (session) => {
      const { adapter, run, events } = (await readAgent(session))!
      const path = adapter.statusFile?.(run, events.pid!)
      const { rows, cursorX, cursorY } = await readInputScreen(session)
      const nearCursor = rows.map((row, at) =>
        Math.abs(at - cursorY) <= 6 && !row.includes('/tmp/') ? row : '',
      )
      const list = (moments[program] ??= [])
      if (known.status === undefined && list.some(({ isInputEmpty }) => isInputEmpty === known.isInputEmpty))
        return
      list.push({
        ...known,
        events: readFileSync(agentFile(session, 'events-v1'), 'utf8'),
        title: session.pane.title,
        statusFile: path
          ? JSON.stringify(JSON.parse(readFileSync(path, 'utf8')), ['status', 'waitingFor'])
          : null,
        ...(known.status === undefined && { screen: { rows: nearCursor, cursorX, cursorY } }),
      })
      writeFileSync(`src/core/agents/fixtures/${program}.json`, JSON.stringify(list, null, 2))
    })
  return {
    ...terminal,
    expectStatus: (status) =>
      terminal.expectStatus(status).then(() => save({ status: status as AgentStatus })),
    expectFree: () => terminal.expectFree().then(() => save({ isInputEmpty: true })),
    async expectKept(reason) {
      await terminal.expectKept(reason)
      if (reason.test('draft')) await save({ isInputEmpty: false })
    },
  }
}
