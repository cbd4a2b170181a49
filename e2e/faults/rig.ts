import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Sandbox } from '../../src/core/testing/sandbox'
import { isTransient, type LayoutNode } from '../../src/shared/node-formats'
import { Company } from './company'
import { eventually } from './eventually'
import type { Machine } from './machine'
import { MortalApp } from './mortal-app'
import { Printer } from './printer'

/** Raising a node changes `z`, and that is no loss. */
export type Layout = Record<string, Omit<LayoutNode, 'z'>>

/** A script's terminal comes and goes by itself. */
function layoutOf(nodes: LayoutNode[]): Layout {
  const lasting = nodes.filter((node) => !isTransient(node))
  return Object.fromEntries(lasting.map(({ z: _z, ...node }) => [node.id, node]))
}

/** One app with two shells and two printers, one of each on screen, and what must stay true of them. */
export class Rig {
  readonly app: MortalApp
  readonly workspaceFile: string
  readonly company = new Company(this)
  printers!: [onScreen: Printer, offScreen: Printer]
  shell!: string
  idler!: string
  layout: Layout = {}
  camera = { x: 0, y: 0, zoom: 1 }
  /** The pid of each session that must stay alive. */
  readonly pids = new Map<string, number>()
  /** What led up to now, for the report of a failure. */
  story = ['the start']
  private logRead = 0
  private words = 0

  constructor(
    readonly sandbox: Sandbox,
    readonly machine: Machine,
  ) {
    this.app = new MortalApp(sandbox)
    this.workspaceFile = join(sandbox.dataDir, 'workspaces/main.json')
  }

  async start() {
    const { app } = this
    await this.company.prepare()
    const state = { version: 1, quitExplained: true, watcherExplained: true }
    writeFileSync(join(this.sandbox.dataDir, 'app-state.json'), JSON.stringify(state))
    const startShell = async (name: string): Promise<string> => (await app.cli('run', '--name', name)).id
    ;[this.shell, this.idler, ...this.printers] = await Promise.all([
      startShell('shell'),
      startShell('idler'),
      Printer.start(app, 'seen'),
      Printer.start(app, 'unseen'),
    ])
    const ids = [this.shell, this.printers[0].id, this.printers[1].id, this.idler]
    // Enough for its scrollback to be packed whenever it comes to rest.
    await app.cli('send', this.idler, 'seq 200')
    const nodes = [48, 528, 9000, 9600, 12_000].map((x, at) => {
      return {
        kind: 'terminal',
        id: ids[at] ?? this.company.terminal,
        x,
        y: 72,
        width: 420,
        height: 200,
        color: null,
        transient: false,
      }
    })
    const { task, terminal } = this.company
    const frame = {
      kind: 'group',
      id: task.id,
      name: task.name,
      x: 11_980,
      y: 52,
      width: 460,
      height: 240,
      color: null,
    }
    const workspace = {
      id: 'main',
      name: 'Main',
      createdAt: 0,
      camera: this.camera,
      nodes: [...nodes, frame],
    }
    mkdirSync(join(this.workspaceFile, '..'))
    for (const path of [this.workspaceFile, `${this.workspaceFile}.last-good`])
      writeFileSync(path, JSON.stringify({ version: 1, ...workspace }))
    await app.launch()
    await this.company.start()
    this.layout = await this.layoutInApp()
    assert.deepEqual(Object.keys(this.layout).toSorted(), [...ids, task.id, terminal].toSorted())
    for (const id of ids) await this.notePid(id)
  }

  writeSettings() {
    // The killer would act on what else runs on this machine.
    const settings = { scrollbackLines: 300, outputLogTotalMiB: 100, memoryPressureKillEnabled: false }
    this.sandbox.writeSettings({
      ...settings,
      offscreenTerminalMinutes: 0.02,
      browserAccessPort: this.company.port,
    })
  }

  async notePid(id: string) {
    const read = async () => (await this.app.terminal(id).session()).pid ?? assert.fail(`${id} is asleep`)
    this.pids.set(id, await eventually(read))
  }

  async layoutInApp() {
    const { workspaces } = await this.app.page.evaluate(() => window.tundra.workspaces.load())
    return layoutOf(workspaces[0]!.nodes)
  }

  /** In the file and in its last good copy. */
  checkSaved() {
    for (const path of [this.workspaceFile, `${this.workspaceFile}.last-good`]) {
      const { nodes, camera } = JSON.parse(readFileSync(path, 'utf8'))
      assert.deepEqual([layoutOf(nodes), camera], [this.layout, this.camera])
    }
  }

  expectSaved() {
    return eventually(() => this.checkSaved())
  }

  serverPid() {
    return Number(this.sandbox.tmux('display', '-p', '#{pid}')) || assert.fail('tmux is not running')
  }

  controlClientPid() {
    const read = () =>
      Number(this.sandbox.tmux('list-clients', '-F', '#{?client_control_mode,#{client_pid},}'))
    return eventually(() => read() || assert.fail('There is not exactly one control client'))
  }

  /** Resolves once the app has attached another. */
  async killControlClient(pid: number) {
    process.kill(pid, 'SIGKILL')
    await eventually(async () => assert.notEqual(await this.controlClientPid(), pid))
  }

  /** A command whose output has never been seen before, and that output. */
  newEcho() {
    return { command: `echo w$((${++this.words}))w`, output: `w${this.words}w` }
  }

  async focusShell() {
    const { node } = this.app.terminal(this.shell)
    await eventually(async () => {
      const box = await node.locator('.terminal-name').boundingBox()
      await this.app.page.mouse.click(box!.x + 4, box!.y + box!.height / 2)
      assert.equal(await node.locator('textarea:focus').count(), 1, 'The shell does not take the keyboard')
    })
  }

  async expectOnScreen(id: string, text: string) {
    await eventually(async () => {
      const screen = await this.app.terminal(id).text()
      assert.ok(screen.includes(text), `${text} is not on the screen of ${id}:\n${screen}`)
    })
  }

  expectNotice(cause: RegExp) {
    return eventually(async () => assert.match((await this.app.notices()).join('\n'), cause))
  }

  /** In a notice or by the CLI, whichever met the fault first. */
  expectTold(cause: RegExp) {
    return eventually(async () =>
      assert.match((await this.app.notices()).join('\n') + this.app.cliWarnings, cause),
    )
  }

  appLog() {
    const paths = ['app.old.log', 'app.log'].map((name) => join(this.sandbox.dataDir, name))
    return paths.map((path) => (existsSync(path) ? readFileSync(path, 'utf8') : '')).join('')
  }

  /** In the app's log or by the CLI, whichever met the fault first. */
  expectLogged(cause: RegExp) {
    return eventually(() => assert.match(this.appLog().slice(this.logRead) + this.app.cliWarnings, cause))
  }

  /** So that a message about an earlier fault cannot pass for one about the next. */
  async forgetMessages() {
    await this.app.dismissNotices()
    this.app.cliWarnings = ''
    this.logRead = this.appLog().length
  }
}
