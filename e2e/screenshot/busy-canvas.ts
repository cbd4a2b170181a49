import { appendFileSync, cpSync } from 'node:fs'
import { join } from 'node:path'
import type { LayoutNode } from '../../src/shared/node-formats'
import { type App, expect } from '../support/app'

/** Real programs at work in copies of this repository. An empty name leaves the default title. */
const TERMINALS: [name: string, folder: string, line: string][] = [
  ['', 'api', 'vim -u NONE -N -i NONE -c "syntax on" -c "set nu ls=2 bg=dark" src/main/policies/timers.ts'],
  [
    'dev server',
    'api',
    `node -e "const kept = Buffer.alloc(3e8, 1); http.createServer().listen(0, '127.0.0.1', () => console.log('ready', kept.length))"`,
  ],
  ['', 'api', 'grep -rn --color "keep(" src/main/policies | cut -c19-96'],
  ['deploy', 'api', 'ls src; read -p "Deploy to staging? [y/N] "'],
  ['', 'site', 'ls --color -C src/renderer/*/ | head -22'],
  ['preview', 'site', 'python3 -m http.server 0 --bind 127.0.0.1'],
  ['', 'site', 'wc -l src/renderer/canvas/*.ts'],
]
const ASLEEP = [4, 6]
const SIZE = { width: 649, height: 451 }

/** Leaves the app open on two groups of terminals and a note. */
export async function buildBusyCanvas(app: App) {
  const { home } = app.sandbox
  appendFileSync(join(home, '.bash_profile'), String.raw`PS1='\[\e[34m\]\w\[\e[0m\] $ '`)
  for (const folder of ['api', 'site']) cpSync('src', join(home, folder, 'src'), { recursive: true })
  await app.open()
  await app.shortcut('W')

  const ids: string[] = []
  for (const [name, folder, line] of TERMINALS) {
    const request = { name: name || undefined, cwd: folder, size: { cols: 80, rows: 24 }, placed: true }
    const { id } = await app.page.evaluate((wanted) => window.tundra.sessions.create(wanted), request)
    await app.cli('wait', id, '--for', 'input')
    await app.cli('send', id, line)
    ids.push(id)
  }
  for (const at of ASLEEP) await app.page.evaluate((id) => window.tundra.sessions.sleep(id), ids[at]!)

  const box = (x: number, y: number, size = SIZE) => ({ x, y, ...size, z: 0, color: null })
  const place = (at: number) =>
    at < 4 ? box((at % 2) * 673, Math.floor(at / 2) * 475) : box((at - 4) * 673, 1070)
  const nodes: LayoutNode[] = [
    { kind: 'group', id: 'api', name: 'API', ...box(-24, -24, { width: 1370, height: 974 }), color: 'teal' },
    {
      kind: 'group',
      id: 'site',
      name: 'Site',
      ...box(-24, 1046, { width: 2043, height: 499 }),
      color: 'violet',
    },
    {
      kind: 'note',
      id: 'note',
      text: 'Before the release\n\n– migrate staging\n– check the login',
      ...box(2043, 1070, { width: 300, height: 150 }),
    },
    ...ids.map((id, at): LayoutNode => ({ kind: 'terminal', id, transient: false, ...place(at) })),
  ]
  await app.page.evaluate(async (layout) => {
    const { workspaces } = await window.tundra.workspaces.load()
    window.tundra.workspaces.save({ ...workspaces[0]!, nodes: layout, camera: { x: 34, y: 54, zoom: 0.5 } })
  }, nodes)
  await app.page.reload()
  await expect(app.terminals).toHaveCount(TERMINALS.length)
  await app.terminal(ids[3]!).expectState('waiting')
  return ids.map((id) => app.terminal(id))
}
