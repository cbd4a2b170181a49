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
