import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import type { Page } from '@playwright/test'
import { inProject } from '../../scripts/setup/project.mjs'
import type { Bridge } from '../../src/shared/bridge'
import type { Settings } from '../../src/shared/settings'
import { launchElectron, type RunningElectron } from './launch-electron'
import { killProcesses } from './process-tree'
import type { Scene } from './scene'
import { createScratchHome, type ScratchHome } from './scratch-home'
import type { RunningSubject, Subject } from './subject'
import { tmuxServerIds } from './tmux-servers'

declare global {
  interface Window {
    tundra: Bridge
  }
}

export const MOD = process.platform === 'darwin' ? 'Meta' : 'Control+Shift'

export interface RunningTundra extends RunningSubject, RunningElectron {
  /** The sessions, in the order of the scene's positions. */
  ids: string[]
  /** When its process was started, by `performance.now()`. */
  startedAt: number
  setSettings(settings: Partial<Settings>): void
  /** Quits and launches again. The watcher is ended in between, unless there is something to do `whileWatched`. */
  relaunch: (options?: { freshTmux?: boolean; whileWatched?: () => Promise<void> }) => Promise<RunningTundra>
}

function writeWorkspace(
  { dataDir }: ScratchHome,
  { camera, positions, cols, rows }: Scene,
  ids: string[],
): void {
  // At the default font, a box of this size holds exactly that many cells.
  const size = { width: Math.ceil(cols * 7.8) + 25, height: rows * 17 + 43 }
  // The first is in front, and so has the keyboard.
  const nodes = ids.map((id, at) => ({ kind: 'terminal', id, ...positions[at], ...size, z: -at }))
  mkdirSync(join(dataDir, 'workspaces'), { recursive: true })
  const workspace = { version: 1, id: 'main', name: 'Main', createdAt: 0, camera, nodes }
  writeFileSync(join(dataDir, 'workspaces/main.json'), JSON.stringify(workspace))
}

async function createSessions(page: Page, { positions, cols, rows }: Scene): Promise<string[]> {
  const create = (): Promise<string> =>
    page.evaluate(async (size) => (await window.tundra.sessions.create({ size, placed: true })).id, {
      cols,
      rows,
    })
  const ids: string[] = []
  while (ids.length < positions.length)
    ids.push(...(await Promise.all(positions.slice(ids.length, ids.length + 10).map(create))))
  const isReady = (): Promise<boolean> =>
    page.evaluate(async () => (await window.tundra.sessions.list()).every(({ state }) => state === 'idle'))
  while (!(await isReady())) await delay(200)
  return ids
}

async function start(home: ScratchHome, ids: string[]): Promise<RunningTundra> {
  const startedAt = performance.now()
  const running = await launchElectron({
    entry: inProject('.'),
    home,
    daemonIds: () => tmuxServerIds(home),
    async prepare(page) {
      await page.waitForFunction(() => {
        const live = document.querySelector('[data-focused] .xterm-rows')
        return live ? live.textContent.includes('bench>') : document.querySelector('.world')
      })
    },
  })
  return {
    ...running,
    ids,
    startedAt,
    terminal: (index) => running.page.locator(`[data-session-id=${ids[index]}]`),
    type: (index, keys) =>
      running.page.evaluate((args) => window.tundra.sessions.send(...args), [ids[index]!, keys] as const),
    async screenOf(index) {
      const [preview] = await running.page.evaluate(
        (id) => window.tundra.terminal.previews([id]),
        ids[index]!,
      )
      return preview?.rows.join('\n') ?? ''
    },
    setSettings: (settings) => writeFileSync(join(home.dataDir, 'settings.json'), JSON.stringify(settings)),
    async relaunch(options) {
      await running.quit(options?.whileWatched)
      if (options?.freshTmux) killProcesses(tmuxServerIds(home))
      return start(home, ids)
    },
  }
}

/** Sessions are made in a first launch, so that the one measured has only opened them. */
export async function launchTundra(scene: Scene): Promise<RunningTundra> {
  const home = createScratchHome(scene)
  writeWorkspace(home, scene, [])
  writeFileSync(
    join(home.dataDir, 'app-state.json'),
    JSON.stringify({ version: 1, quitExplained: true, watcherExplained: true }),
  )
  const first = await start(home, [])
  const ids = await createSessions(first.page, scene)
  await first.quit()
  writeWorkspace(home, scene, ids)
  return start(home, ids)
}

export const tundra: Subject = { launch: launchTundra }
