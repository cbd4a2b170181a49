import assert from 'node:assert/strict'
import { GAP } from '../../src/shared/placing'
import type { SessionSummary } from '../../src/shared/session'
import type { Chance } from './chance'
import { eventually } from './eventually'
import type { Rig } from './rig'

export type Action = (rig: Rig, chance: Chance) => Promise<unknown>

const expectLayout = (rig: Rig) =>
  eventually(async () => assert.deepEqual(await rig.layoutInApp(), rig.layout))

async function nextNode(rig: Rig) {
  return eventually(async () => {
    const added = Object.values(await rig.layoutInApp()).find(({ id }) => !rig.layout[id])
    return added ?? assert.fail('Nothing was added to the canvas')
  })
}

/** With the wheel, clear of the focused terminal, to where the rig wants the camera. */
async function pan({ app, camera }: Rig) {
  await eventually(async () => {
    await app.settled()
    const now = await app.camera()
    if (now.x === camera.x && now.y === camera.y) return
    const x = await app.page.evaluate(() =>
      document.elementFromPoint(3, 45)?.closest('[data-session-id]') ? innerWidth - 3 : 3,
    )
    await app.page.mouse.move(x, 45)
    await app.page.mouse.wheel(now.x - camera.x, now.y - camera.y)
    assert.fail('The camera does not follow the wheel')
  })
}

/** Moves the shell one step, within a few steps of where it began. */
export async function moveShell(rig: Rig, chance: Chance) {
  const node = rig.layout[rig.shell]!
  const step = node.y <= 48 ? 1 : node.y >= 96 ? -1 : chance.pick([1, -1])
  await rig.focusShell()
  await rig.app.shortcut('L')
  await rig.app.page.keyboard.press(step > 0 ? 'ArrowDown' : 'ArrowUp')
  node.y += step * GAP
  await expectLayout(rig)
}

/** Opens a terminal, which has the keyboard while `use` runs, and closes it. */
export async function withNewTerminal(rig: Rig, use: (id: string) => Promise<unknown>) {
  const { app } = rig
  await app.shortcut('L')
  await app.page.keyboard.press('Escape')
  await app.shortcut('T')
  const { id } = await nextNode(rig)
  await rig.expectOnScreen(id, '$')
  await use(id)
  await eventually(async () => assert.equal((await app.terminal(id).session()).state, 'idle'))
  await app.shortcut('W')
  await eventually(async () => assert.equal((await app.terminal(id).session()).state, 'exited'))
  await expectLayout(rig)
  await pan(rig)
}

/** Sessions as the CLI lists them. */
export async function checkList({ app, pids }: Rig) {
  const listed: SessionSummary[] = await app.cli('ls')
  assert.deepEqual(new Map(listed.filter(({ id }) => pids.has(id)).map(({ id, pid }) => [id, pid])), pids)
}

export async function sendByCli(rig: Rig) {
  const { command, output } = rig.newEcho()
  await rig.app.cli('send', 'shell', command)
  await rig.expectOnScreen(rig.shell, output)
}

export async function runByCli(rig: Rig) {
  const { command, output } = rig.newEcho()
  const { lines, exitCode } = await rig.app.cli(
    'run',
    '--wait',
    '30000',
    '--',
    'sh',
    '-c',
    `${command}; exit 3`,
  )
  assert.deepEqual({ lines, exitCode }, { lines: [output], exitCode: 3 })
}

/** What a user or a script does between faults. */
export const ACTIONS: Record<string, Action> = {
  move: moveShell,
  async resize(rig) {
    const node = rig.layout[rig.shell]!
    const step = node.width > 420 ? -1 : 1
    await rig.focusShell()
    await rig.app.shortcut('L')
    await rig.app.page.keyboard.press(step > 0 ? 'Shift+ArrowRight' : 'Shift+ArrowLeft')
    await eventually(async () => {
      const resized = (await rig.layoutInApp())[rig.shell]!
      assert.equal(Math.sign(resized.width - node.width), step)
      rig.layout[rig.shell] = { ...node, width: resized.width, height: resized.height }
    })
  },
  async note(rig) {
    const { page } = rig.app
    const old = Object.values(rig.layout).find(({ kind }) => kind === 'note')
    if (old) {
      // As Tab would, since it may be out of sight.
      await rig.app.shortcut('L')
      await page.keyboard.press('Escape')
      await page.locator(`[data-node-id="${old.id}"]`).focus()
      await rig.app.shortcut('W')
      delete rig.layout[old.id]
      return expectLayout(rig)
    }
    const text = rig.newEcho().output
    await rig.app.shortcut('N')
    await page.getByLabel('Note text').fill(text)
    await page.keyboard.press('Escape')
    const note = await nextNode(rig)
    rig.layout[note.id] = Object.assign(note, { text })
    await expectLayout(rig)
    await pan(rig)
  },
  async pan(rig, chance) {
    rig.camera = { x: chance.below(20), y: chance.below(20), zoom: 1 }
    await pan(rig)
  },
  async paste(rig) {
    const { command, output } = rig.newEcho()
    await rig.app.page.evaluate(
      ([id, text]) => window.tundra.terminal.paste(id!, text!),
      [rig.shell, command],
    )
    await rig.focusShell()
    await rig.app.page.keyboard.press('Enter')
    await rig.expectOnScreen(rig.shell, output)
  },
  'open and close': (rig) => withNewTerminal(rig, async () => {}),
  'resume and pause': ({ company }) => company.wakeAndPause(),
  'tundra ls': checkList,
  'tundra send': sendByCli,
  'tundra run': runByCli,
  async 'tundra read'({ app, printers }, chance) {
    const { id, pid } = chance.pick(printers)
    assert.match((await app.cli('read', id, '--offset', '-5')).lines.join(), new RegExp(`<${pid}:`))
  },
  async 'tundra sleep'(rig) {
    await rig.app.cli('sleep', 'idler')
    await eventually(async () => assert.equal((await rig.app.terminal(rig.idler).session()).state, 'asleep'))
    await rig.app.page.evaluate((id) => window.tundra.sessions.wake(id), rig.idler)
    await rig.notePid(rig.idler)
  },
}

/** Calls that a fault lands in the middle of. Each may fail, but must then say why, and must not hang. */
export const RACERS = [['ls'], ['mem'], ['read', 'seen'], ['run', '--', 'true'], ['pin', 'unseen']] as const

export async function race({ app }: Rig, [command, ...args]: readonly [string, ...string[]]) {
  await app.cli(command, ...args).catch(({ stderr }: { stderr: string }) => {
    app.cliWarnings += stderr
    assert.match(stderr, /^tundra: /)
    assert.doesNotMatch(stderr, /undefined|null|\n +at /)
  })
}
