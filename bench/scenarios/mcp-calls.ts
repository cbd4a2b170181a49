import type { Scenario } from '../scenario'
import { type McpSubject, measureServers, medianMs, PEER, pidIn } from './mcp-servers'

async function timeCalls(subject: McpSubject): Promise<{ exchange: number; echo: number }> {
  const start = (command: string): Promise<string> =>
    subject.call('start_process', { command, timeout_ms: 5000 })
  const pid = pidIn(await start('python3 -i'))
  const exchange = await medianMs(
    () => subject.call('interact_with_process', { pid, input: '"ab" * 3' }),
    /ababab/,
  )
  await subject.call('force_terminate', { pid })
  return { exchange, echo: await medianMs(() => start('echo hi'), /^hi$/m) }
}

export const mcpCalls: Scenario = {
  name: 'mcp-calls',
  async run() {
    const figures = await measureServers(timeCalls)
    if (!figures) return []
    const { tundra, baseline } = figures
    return [
      {
        measure: `A python3 -i exchange, against ${PEER}`,
        unit: 'ms',
        tundra: tundra.exchange,
        baseline: baseline.exchange,
        target: { atMost: 0.5 },
      },
      {
        measure: `echo hi, against ${PEER}`,
        unit: 'ms',
        tundra: tundra.echo,
        baseline: baseline.echo,
        target: { atMost: 2 },
      },
    ]
  },
}
