import assert from 'node:assert/strict'
import { createRepository, folderAt } from '../../src/core/testing/repository'
import { freePort } from '../../src/core/testing/requests'
import { openSocket } from '../../src/main/testing/browser-client'
import type { SessionSummary } from '../../src/shared/session'
import type { Task } from '../../src/shared/tasks'
import { eventually } from './eventually'
import { stateOf } from './process-state'
import type { Rig } from './rig'

const UNSAVED = { 'draft.txt': 'not committed\n' }

/** What else a user has going while the faults come: a task whose terminal is paused, and a paired browser. */
export class Company {
  port!: number
  task!: Task
  private pausedPid = 0
  private token = ''
  private browser: Awaited<ReturnType<typeof openSocket>> | undefined

  constructor(private readonly rig: Rig) {}

  get terminal() {
    return this.task.sessions[0]!
  }

  async prepare() {
    const { app, sandbox } = this.rig
    this.port = await freePort()
    this.rig.writeSettings()
    this.task = await app.cli('task', 'new', 'chore', '--repo', createRepository(sandbox).path)
    folderAt(sandbox, this.task.worktree).write(UNSAVED)
  }

  /** Once the app is open. */
  async start() {
    const { code } = await eventually(() => this.rig.app.cli('pair'))
    const welcome = await (await openSocket(this.port)).greet({ code, name: 'Phone' })
    this.token = (welcome as { token: string }).token
    await this.wakeAndPause()
  }

  /** The shell answers, and is then paused again. */
  async wakeAndPause() {
    const { app } = this.rig
    const { command, output } = this.rig.newEcho()
    await app.cli('resume', this.terminal)
    await app.cli('send', this.terminal, command)
    await app.cli('wait', this.terminal, '--for', 'pattern', '--pattern', output)
    this.pausedPid = (await app.cli('pause', this.terminal)).pid
  }

  async check() {
    const { app, sandbox, pids } = this.rig
    assert.equal(stateOf(this.pausedPid), 'T', 'The paused shell has ended, or runs')
    assert.equal(folderAt(sandbox, this.task.worktree).read('draft.txt'), UNSAVED['draft.txt'])
    await eventually(async () => {
      const tasks = await app.page.evaluate(() => window.tundra.tasks.list())
      assert.deepEqual(
        tasks.map(({ id, sessions }) => [id, sessions]),
        [[this.task.id, [this.terminal]]],
      )
      const answer = await (await this.connectedBrowser()).call('sessions.list')
      const sessions = answer.ok ? (answer.value as SessionSummary[]) : assert.fail(answer.message)
      assert.equal(sessions.find(({ id }) => id === this.terminal)?.paused, true)
      for (const [id, pid] of pids) assert.equal(sessions.find((session) => session.id === id)?.pid, pid)
    })
  }

  /** It keeps its pairing through every fault. It watches a printer and draws nothing, as a phone in a pocket. */
  private async connectedBrowser() {
    if (this.browser?.socket.readyState === this.browser?.socket.OPEN && this.browser) return this.browser
    const browser = await openSocket(this.port)
    assert.equal(typeof (await browser.greet({ token: this.token })), 'object', 'The browser was refused')
    browser.send('terminal.view', [this.rig.printers[0].id, { hasContents: false }])
    return (this.browser = browser)
  }
}
