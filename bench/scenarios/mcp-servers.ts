import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import { inCache, inProject } from '../../scripts/setup/project.mjs'
import { median } from '../median'
import { killProcesses, processTree } from '../subjects/process-tree'
import { tmuxServerIds } from '../subjects/tmux-servers'

export const PEER = 'Desktop Commander 0.3.5'
const peerNode = inCache('desktop-commander/node/bin/node')
const peerScript = inCache('desktop-commander/node_modules/@wonderwhy-er/desktop-commander/dist/index.js')
const callTimeoutMs = 120_000

/** How much output the flood and search scenarios make. Less is for trying a scenario out. */
export const megabytes = Number(process.env.TUNDRA_BENCH_MEGABYTES ?? 200)

export const tundraCli = [process.execPath, inProject('bin/tundra.js')]

export interface McpSubject {
  /** Gives the text of the result. */
  call(tool: string, args: Record<string, unknown>): Promise<string>
  /** The peaks of the server's processes, added up. For Tundra that includes tmux and the log writers. */
  peakMegabytes(): number
}

interface Scratch {
  home: string
  env: Record<string, string>
  tmuxPids(): number[]
}

/** A home and data dir of their own, removed afterwards with the tmux server that was started there. */
export async function inScratch<T>(work: (scratch: Scratch) => Promise<T>): Promise<T> {
  const home = mkdtempSync('/tmp/tundra-bench-')
  const dataDir = join(home, 'data')
  const env = {
    PATH: process.env.PATH ?? '',
    HOME: home,
    TUNDRA_HOME: dataDir,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
  }
  const tmuxPids = (): number[] => tmuxServerIds({ dataDir })
  const destroy = (): void => {
    killProcesses(processTree(tmuxPids()))
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }
  process.once('exit', destroy)
  try {
    return await work({ home, env, tmuxPids })
  } finally {
    process.off('exit', destroy)
    destroy()
  }
}

function peakKilobytes(pid: number): number {
  const path = `/proc/${pid}/status`
  return existsSync(path) ? Number(/VmHWM:\s+(\d+)/.exec(readFileSync(path, 'utf8'))?.[1] ?? 0) : 0
}

type Measure<T> = (subject: McpSubject) => Promise<T>

export async function measureServer<T>(
  [command = '', ...args]: string[],
  scratch: Scratch,
  measure: Measure<T>,
): Promise<T> {
  const transport = new StdioClientTransport({
    command,
    args,
    env: scratch.env,
    cwd: scratch.home,
    stderr: 'ignore',
  })
  const client = new Client({ name: 'bench', version: '1' })
  await client.connect(transport)
  try {
    return await measure({
      async call(name, args) {
        const result = await client.callTool({ name, arguments: args }, undefined, { timeout: callTimeoutMs })
        const { content, isError } = result as CallToolResult
        const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('\n')
        if (isError) throw new Error(`${name}: ${text}`)
        return text
      },
      peakMegabytes() {
        const pids = [transport.pid ?? 0, ...processTree(scratch.tmuxPids())]
        return (pids.reduce((sum, pid) => sum + peakKilobytes(pid), 0) * 1024) / 1e6
      },
    })
  } finally {
    await client.close()
  }
}

export const measureTundra = <T>(measure: Measure<T>): Promise<T> =>
  inScratch((scratch) => measureServer([...tundraCli, 'mcp'], scratch, measure))

/** The peer reports usage unless told not to, so it also runs with no network at all. */
function measurePeer<T>(measure: Measure<T>): Promise<T> {
  return inScratch((scratch) => {
    const configDir = join(scratch.home, '.claude-server-commander')
    mkdirSync(configDir)
    writeFileSync(
      join(configDir, 'config.json'),
      JSON.stringify({ telemetryEnabled: false, defaultShell: '/bin/bash' }),
    )
    const env = { ...scratch.env, DESKTOP_COMMANDER_DISABLE_TELEMETRY: '1' }
    const offline = ['unshare', process.getuid?.() === 0 ? '-n' : '-rn']
    return measureServer([...offline, peerNode, peerScript, '--no-onboarding'], { ...scratch, env }, measure)
  })
}

/** Takes the same measurement of both servers, one after the other. `null` where the peer is not installed. */
export async function measureServers<T>(measure: Measure<T>): Promise<{ tundra: T; baseline: T } | null> {
  if (process.platform === 'linux' && existsSync(peerNode) && existsSync(peerScript)) {
    return { tundra: await measureTundra(measure), baseline: await measurePeer(measure) }
  }
  console.error(`Skipped: this needs Linux and ${PEER}. docs/internals/testing.md says how to install it.`)
  return null
}

export function pidIn(reply: string): number {
  const pid = Number(/PID (\d+)/.exec(reply)?.[1])
  if (!pid) throw new Error(`No pid in the reply: ${reply}`)
  return pid
}

/** The median time of a call in milliseconds. A reply that lacks `expected` stops the benchmark. */
export async function medianMs(call: () => Promise<string>, expected: RegExp): Promise<number> {
  const times: number[] = []
  for (let round = 0; round < 40; round++) {
    const start = performance.now()
    const reply = await call()
    times.push(performance.now() - start)
    if (!expected.test(reply)) throw new Error(`Expected ${expected} in the reply: ${reply.slice(0, 500)}`)
  }
  return median(times)
}
