import { expect } from 'vitest'
import { formatBytes } from '../../../shared/memory'
import { measureProcesses } from '../../memory/process-memory'
import { ownerOf } from '../../sessions/end'
import { loadSession } from '../../sessions/load'
import type { AgentTerminal } from '../agents/agent-terminal'
import { test } from '../fixtures'
import { REAL_CLIS } from './real-clis'
import { setUp } from './rig'

const AGENTS = 10

test('ten agents, awake and hibernated, and the time to resume', async ({ installation, sandbox }) => {
  const { start } = await setUp(installation, sandbox, REAL_CLIS)
  const { local } = installation
  const { processes } = await installation.servers(local.id)
  const measure = async ({ id }: AgentTerminal) => {
    const owner = ownerOf(id, [(await loadSession(installation, id)).pane])
    const owned = (await processes.ownedBy([owner])).get(id)!
    const sizes = await measureProcesses(
      local,
      owned.map(({ pid }) => pid),
    )
    return [...sizes.values()].reduce((sum, { memoryBytes }) => sum + memoryBytes, 0)
  }
  const rows = []
  for (let count = 0; count < AGENTS; count++) {
    const cli = REAL_CLIS[count % REAL_CLIS.length]!
    const terminal = await start(cli)
    await terminal.type('hello\r')
    await terminal.expectFree()
    rows.push({ program: cli.program, terminal, awake: 0, hibernated: 0, resumeMs: 0 })
  }
  for (const row of rows) row.awake = await measure(row.terminal)
  for (const row of rows) await row.terminal.hibernate()
  for (const row of rows) row.hibernated = await measure(row.terminal)
  for (const row of rows) {
    const from = performance.now()
    await row.terminal.type('')
    row.resumeMs = performance.now() - from
    await row.terminal.hibernate()
  }

  const awake = rows.reduce((sum, row) => sum + row.awake, 0)
  const hibernated = rows.reduce((sum, row) => sum + row.hibernated, 0)
  const freed = 1 - hibernated / awake
  const lines = [
    ['Agent', 'Awake', 'Hibernated', 'Resume, until it takes keys'],
    ['---', '---', '---', '---'],
    ...rows.map((row) => [
      row.program,
      formatBytes(row.awake),
      formatBytes(row.hibernated),
      `${(row.resumeMs / 1000).toFixed(1)} s`,
    ]),
    ['All', formatBytes(awake), `${formatBytes(hibernated)} (${(freed * 100).toFixed(1)}% freed)`, ''],
  ]
  console.log(lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n'))
  expect(freed).toBeGreaterThanOrEqual(0.9)
})
