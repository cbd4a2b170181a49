import assert from 'node:assert/strict'
import { eventually } from './eventually'
import { stateOf } from './process-state'
import type { Rig } from './rig'

async function checkLayout(rig: Rig) {
  await rig.expectSaved()
  await eventually(async () => {
    assert.deepEqual(await rig.layoutInApp(), rig.layout)
    assert.deepEqual(await rig.app.camera(), rig.camera)
    const shown = await rig.app.page
      .locator('[data-node-id]')
      .evaluateAll((nodes) => nodes.map((node) => (node as HTMLElement).dataset.nodeId))
    for (const id of Object.keys(rig.layout)) assert.ok(shown.includes(id), `${id} is not on the canvas`)
  })
}

async function checkProcesses({ app, pids }: Rig) {
  for (const [id, pid] of pids)
    assert.match(stateOf(pid), /[RSD]/, `The process of ${id} ended or is stopped`)
  await eventually(async () => {
    const sessions = await app.page.evaluate(() => window.tundra.sessions.list())
    const awake = sessions.filter(({ id, state }) => pids.has(id) && state !== 'asleep' && state !== 'exited')
    assert.deepEqual(new Map(awake.map(({ id, pid }) => [id, pid])), pids)
  })
}

/** Keys reach the shell, and its answer reaches the screen. */
export async function checkTyping(rig: Rig) {
  const { command, output } = rig.newEcho()
  await rig.focusShell()
  await rig.app.terminal(rig.shell).run(command)
  await rig.expectOnScreen(rig.shell, output)
}

async function checkStream({ app, printers: [printer] }: Rig) {
  const goal = printer.count()
  await eventually(async () => {
    const screen = await app.terminal(printer.id).text()
    const numbers = [...screen.matchAll(new RegExp(`<${printer.pid}:(\\d+)>`, 'g'))].map(([, n]) => Number(n))
    assert.ok(numbers.at(-1)! >= goal, `The printer's screen has not reached ${goal}:\n${screen}`)
    assert.equal(numbers.at(-1)! - numbers[0]! + 1, numbers.length, `Lines are lost or doubled:\n${screen}`)
  })
}

/** What must hold after every fault. Each fault checks its own message. */
export async function checkEverything(rig: Rig) {
  const logs = rig.printers.map((printer) => printer.check())
  await Promise.all([...logs, checkLayout(rig), checkStream(rig), checkTyping(rig)])
  await Promise.all([checkProcesses(rig), rig.company.check()])
  assert.deepEqual(rig.app.pageErrors, [])
  assert.equal(/^.*(\[error\]|Bad argument|TypeError).*/m.exec(rig.appLog())?.[0], undefined)
}
