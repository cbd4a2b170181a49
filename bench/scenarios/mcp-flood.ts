import { setTimeout as delay } from 'node:timers/promises'
import type { Row, Scenario } from '../scenario'
import {
  type McpSubject,
  measureServers,
  measureTundra,
  medianMs,
  megabytes,
  PEER,
  pidIn,
} from './mcp-servers'

const line = 'a short line of output, like a build tool writes'
const lineCount = Math.round((megabytes * 1e6) / (line.length + 1))

interface Flood {
  seconds: number
  peak: number
  pageMs: number
}

async function flood(subject: McpSubject, command: string, expected: RegExp): Promise<Flood> {
  const start = performance.now()
  const reply = await subject.call('start_process', {
    command: `${command}; printf '\\nTHE END\\nbye\\n'`,
    timeout_ms: 50_000,
  })
  const read = (offset: number, length: number): Promise<string> =>
    subject.call('read_process_output', { pid: pidIn(reply), offset, length })
  // One wait is capped, and a slow machine may outlast it.
  while (!(await read(-2, 2)).includes('THE END')) await delay(100)
  const seconds = (performance.now() - start) / 1000
  const peak = subject.peakMegabytes()
  // A different page each time, going back from the end.
  let offset = 0
  const nextPage = (): Promise<string> => read((offset -= 1000), 1000)
  return { seconds, peak, pageMs: await medianMs(nextPage, expected) }
}

export const mcpFlood: Scenario = {
  name: 'mcp-flood',
  async run() {
    const figures = await measureServers((subject) =>
      flood(subject, `yes '${line}' | head -n ${lineCount}`, /a short line/),
    )
    if (!figures) return []
    const oneLine = await measureTundra((subject) =>
      flood(subject, `head -c ${megabytes * 1e6} /dev/zero | tr '\\0' x`, /xxx/),
    )
    const row = (measure: string, unit: string, figure: keyof Flood, atMost: number): Row => ({
      measure: `${measure}, against ${PEER}`,
      unit,
      tundra: figures.tundra[figure],
      baseline: figures.baseline[figure],
      target: { atMost },
    })
    return [
      row(`${megabytes} MB of short lines`, 's', 'seconds', 0.7),
      row(`Peak memory for ${megabytes} MB of short lines`, 'MB', 'peak', 0.25),
      row('A page from a full log', 'ms', 'pageMs', 1),
      {
        measure: `Peak memory for one ${megabytes} MB line, against Tundra's for short lines`,
        unit: 'MB',
        tundra: oneLine.peak,
        baseline: figures.tundra.peak,
        target: { atMost: 1.25 },
      },
    ]
  },
}
