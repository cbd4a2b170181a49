import { execFileSync } from 'node:child_process'
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { quote } from 'shlex'
import { expect, onTestFailed, onTestFinished } from 'vitest'
import { openTerminal } from '../agents/agent-terminal'
import type { Installation } from '../../installation'
import type { Sandbox } from '../sandbox'
import { writeHomeFile } from '../shells'
import { startMockModel } from './mock-model'
import { recording } from './recording'
import type { Place, RealCli } from './real-clis'

const clis = process.env.TUNDRA_TEST_AGENTS_DIR
if (!clis) throw new Error('Run these with `npm run test:agents`')

/** Sets a sandbox's HOME up as a user of these CLIs would have it, with a mock for their model. */
export async function setUp(installation: Installation, sandbox: Sandbox, used: RealCli[]) {
  const model = await startMockModel()
  onTestFinished(model.close)
  const [project, mcpPids] = [join(sandbox.home, 'project'), join(sandbox.root, 'mcp-pids')]
  const place: Place = {
    model: model.url,
    project,
    mcp: [join(clis!, 'node'), resolve('src/core/testing/real-agents/mcp-server.mjs'), mcpPids],
    hookMark: join(sandbox.root, 'own-hook-ran'),
  }
  mkdirSync(project)
  execFileSync('git', ['init', '--quiet', project], { env: sandbox.env })
  for (const cli of used) {
    const env = { ...cli.env(place), TMPDIR: sandbox.root, PATH: `${clis}:/usr/bin:/bin` }
    const lines = Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}\n`)
    appendFileSync(join(sandbox.home, '.bash_profile'), lines.join(''))
    for (const [path, text] of Object.entries({ ...cli.config(place), ...cli.state?.(place) }))
      writeHomeFile(sandbox, path, text)
  }

  async function start({ program, flags }: RealCli, cwd = project) {
    const terminal = await openTerminal(installation, sandbox, { cwd })
    let lastScreen = ''
    const watch = setInterval(() => (lastScreen = terminal.screen() || lastScreen), 2000)
    onTestFinished(() => clearInterval(watch))
    onTestFailed(() => console.error(lastScreen.replace(/\s*\n/g, '\n')))
    await terminal.type(`${cwd === project ? '' : `cd ${project}; `}${program} ${flags}\r`)
    await expect.poll(terminal.screen).toMatch(/Hooks need review|❯|›|Type your message|Ask anything/)
    if (
      program === 'codex' &&
      !readFileSync(join(sandbox.home, '.codex/config.toml'), 'utf8').includes('trusted_hash')
    ) {
      await expect.poll(terminal.screen).toContain('Hooks need review')
      await terminal.press('Down')
      await terminal.press('Enter')
      await expect.poll(terminal.screen).not.toContain('Hooks need review')
    }
    await terminal.expectStatus('done')
    // A CLI draws its input box before it has finished starting.
    await setTimeout(3000)
    await terminal.expectKept(/conversation|worktree/)
    return process.env.TUNDRA_TEST_AGENTS_RECORD ? recording(program, terminal) : terminal
  }

  const mcpServers = () => readFileSync(mcpPids, 'utf8').trim().split('\n').map(Number)
  return { model, place, start, mcpServers }
}
