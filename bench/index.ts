import { parseArgs } from 'node:util'
import { messageOf } from '../src/shared/errors'
import { median } from './median'
import { describeMachine, formatTable } from './report'
import type { Row, Scenario } from './scenario'
import { atRest } from './scenarios/at-rest'
import { browser } from './scenarios/browser'
import { cat } from './scenarios/cat'
import { keyLatency } from './scenarios/key-latency'
import { mcpCalls } from './scenarios/mcp-calls'
import { mcpFlood } from './scenarios/mcp-flood'
import { mcpMany } from './scenarios/mcp-many'
import { busy } from './scenarios/busy'
import { comeBack, cycles } from './scenarios/come-back'
import { memory, memoryOfEach } from './scenarios/memory'
import { onDemand } from './scenarios/on-demand'
import { pan, panAtScale, panLive } from './scenarios/pan'
import { scale } from './scenarios/scale'
import { search } from './scenarios/search'
import { soak } from './scenarios/soak'
import { review, tasks } from './scenarios/tasks'
import { watcher } from './scenarios/watcher'
import { workingDay } from './scenarios/working-day'
import { baseline } from './subjects/baseline'
import { tundra } from './subjects/tundra'

const scenarios: Scenario[] = [
  workingDay,
  keyLatency,
  cat,
  pan,
  panAtScale,
  panLive,
  memory,
  memoryOfEach,
  atRest,
  cycles,
  comeBack,
  ...busy,
  scale,
  watcher,
  mcpCalls,
  mcpFlood,
  mcpMany,
  search,
  onDemand,
  tasks,
  review,
  browser,
  soak,
]

function readOptions(): { asked: string[]; runs: number } {
  const known = scenarios.map(({ name }) => name)
  try {
    const { values, positionals: asked } = parseArgs({
      allowPositionals: true,
      options: { runs: { type: 'string', default: '3' } },
    })
    const unknown = asked.filter((name) => !known.includes(name))
    if (unknown.length > 0) throw new Error(`No such scenario: ${unknown.join(', ')}`)
    if (!/^[1-9]\d*$/.test(values.runs)) throw new Error('--runs must be a whole number above 0')
    return { asked, runs: Number(values.runs) }
  } catch (error) {
    console.error(messageOf(error))
    console.error(`usage: npm run bench -- [SCENARIO]... [--runs N]\nScenarios: ${known.join(', ')}`)
    process.exit(2)
  }
}

const { asked, runs } = readOptions()

async function medianRows(scenario: Scenario): Promise<Row[]> {
  const samples: Row[][] = []
  for (let run = 1; run <= runs; run++) {
    console.error(`${scenario.name}: run ${run} of ${runs}`)
    samples.push(await scenario.run({ tundra, baseline }))
    console.error(formatTable(samples.at(-1) ?? []))
  }
  return (samples[0] ?? []).map((row) => {
    const repeats = samples.flat().filter(({ measure }) => measure === row.measure)
    return {
      ...row,
      tundra: median(repeats.map((repeat) => repeat.tundra)),
      baseline: median(repeats.map((repeat) => repeat.baseline)),
    }
  })
}

// Subjects clean up on exit, which a signal's default action skips.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1))

const rows: Row[] = []
for (const scenario of scenarios) {
  if (asked.length === 0 ? !scenario.isOnlyRunByName : asked.includes(scenario.name))
    rows.push(...(await medianRows(scenario)))
}
console.log(`${formatTable(rows)}\n\nMedians of ${runs} runs on ${describeMachine()}.`)
