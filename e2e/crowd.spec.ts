import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/app'

test('a crowded canvas opens whole, and output that comes during a pan is all drawn', async ({
  app,
  sandbox,
}) => {
  const terminal = await app.open()
  await app.quit()
  const path = join(sandbox.dataDir, 'workspaces/main.json')
  const workspace = JSON.parse(readFileSync(path, 'utf8'))
  for (let at = 0; at < 150; at++) {
    const box = { x: 5000 + at * 300, y: 0, width: 200, height: 200, z: -at }
    workspace.nodes.push({ kind: 'note', id: `n${at}`, text: `note ${at}`, ...box })
  }
  writeFileSync(path, JSON.stringify(workspace))

  await app.launch()
  await expect(app.page.locator('.note-node')).toHaveCount(150)
  await expect(terminal.node.locator('textarea')).toBeFocused()

  await terminal.run('for n in $(seq 15); do echo "line $n"; sleep 0.05; done')
  await app.page.mouse.move(3, 300)
  for (let step = 0; !(await terminal.text()).includes('line 15'); step++)
    await app.page.mouse.wheel(step % 2 ? 4 : -4, 0)
  expect((await terminal.text()).match(/^line \d+$/gm)).toEqual(
    Array.from({ length: 15 }, (_, at) => `line ${at + 1}`),
  )
})

test('through a long pan and zoom the map fills the window, and ends unstretched', async ({ app }) => {
  await app.open()
  await app.zoomTo(0.25)
  const { gaps, stretches } = await app.page
    .locator('canvas.map')
    .evaluate(async (map: HTMLCanvasElement) => {
      const view = map.parentElement!.getBoundingClientRect()
      const seen = { gaps: [] as number[], stretches: [] as number[] }
      const steps = [
        { deltaX: 45 },
        { deltaY: -45 },
        { deltaY: 4, ctrlKey: true },
        { deltaY: -4, ctrlKey: true },
      ]
      for (const step of steps.flatMap((one) => Array.from({ length: 15 }, () => one))) {
        map.dispatchEvent(new WheelEvent('wheel', { ...step, clientX: 10, clientY: 100, bubbles: true }))
        await new Promise(requestAnimationFrame)
        const { left, top, right, bottom, width } = map.getBoundingClientRect()
        seen.gaps.push(left - view.left, top - view.top, view.right - right, view.bottom - bottom)
        seen.stretches.push(width / map.offsetWidth, map.offsetWidth / width)
      }
      return seen
    })
  expect(Math.max(...gaps)).toBeLessThanOrEqual(1)
  expect(Math.max(...stretches)).toBeLessThan(1.26)
  const canvas = await app.page.getByRole('main').boundingBox()
  await expect.poll(() => app.page.locator('canvas.map').boundingBox()).toEqual(canvas)
})
