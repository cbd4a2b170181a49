// The renderer's real stores against the service's real layout, which is why this file is in neither folder.
import { setImmediate } from 'node:timers/promises'
import fc from 'fast-check'
import { beforeAll, expect, vi } from 'vitest'
import { test } from './core/testing/fixtures'
import { WorkspaceStore } from './main/layout/workspace-store'
import { type CanvasNode, type Layout, type LayoutChange, patchOf, patchSchema } from './shared/layout'
import { anyNode } from './shared/testing/any-node'
import { workspaceSchema } from './shared/workspace'

/** A page of its own: each call gives new copies of the renderer's stores. */
async function loadPage() {
  vi.resetModules()
  return {
    ...(await import('./renderer/state/layout')),
    ...(await import('./renderer/state/layout-sync')),
    ...(await import('./renderer/state/undo')),
    ...(await import('./renderer/ui/notices')),
  }
}
type Page = Awaited<ReturnType<typeof loadPage>>
const pages: Page[] = []
beforeAll(async () => {
  while (pages.length < 3) pages.push(await loadPage())
})

const workspace = (id: string) =>
  workspaceSchema.parse({ id, name: id, createdAt: 1, camera: null, nodes: [] })
const box = { x: 0, y: 0, width: 100, height: 100, z: 0, color: null }
const note: CanvasNode = { ...box, kind: 'note', id: 'n', workspace: 'main', text: '' }
const withoutCameras = ({ workspaces, nodes }: Layout) => ({
  workspaces: Object.fromEntries(
    Object.values(workspaces).map(({ camera: _camera, ...info }) => [info.id, info]),
  ),
  nodes,
})

/** Messages wait in three queues until the test delivers them. An answer may overtake an event, or trail it. */
async function connect(page: Page, store: WorkspaceStore) {
  const queues = { calls: [] as (() => void)[], answers: [] as (() => void)[], events: [] as (() => void)[] }
  page.useLayout.setState(page.useLayout.getInitialState())
  page.useNotices.setState({ notices: [] })
  const sync = new page.LayoutSync({
    load: async () =>
      structuredClone({
        workspaces: store.all(),
        activeId: 'main',
        isFirstRun: false,
        revision: store.revision,
      }),
    patch: (patch) =>
      new Promise((resolve, reject) =>
        queues.calls.push(() => {
          try {
            store.patch(patchSchema.parse(structuredClone(patch)))
            queues.answers.push(resolve.bind(null, store.revision))
          } catch (error) {
            queues.answers.push(() => reject(error))
          }
        }),
      ),
    onChanged(listener) {
      const delay = (change: LayoutChange) => queues.events.push(() => listener(structuredClone(change)))
      store.on('changed', delay)
      return () => store.off('changed', delay)
    },
  })
  await sync.open()
  return {
    ...page,
    sync,
    queues,
    nodes: () => page.useLayout.getState().nodes,
    step: (direction: 'undo' | 'redo') =>
      page.useLayout.setState(({ nodes, history }) => page.stepThroughHistory(nodes, history, direction)),
  }
}
type Client = Awaited<ReturnType<typeof connect>>

async function deliverAll(clients: Client[]) {
  const queues = clients.flatMap((client) => Object.values(client.queues))
  for (const { sync } of clients) sync.send()
  while (queues.some(({ length }) => length > 0)) {
    for (const queue of queues) queue.shift()?.()
    await setImmediate()
  }
}

async function twoClientsWithNote(store: WorkspaceStore) {
  store.save(workspace('other'))
  store.patch({ nodes: patchOf([note]) })
  const clients = [await connect(pages[0]!, store), await connect(pages[1]!, store)] as [Client, Client]
  return { mine: clients[0], theirs: clients[1], settle: () => deliverAll(clients) }
}

const id = fc.nat(7).map((number) => `tabcdef${number}`)
const home = fc.constantFrom('main', 'b', 'c')
const action = <T>(name: string, values: fc.Arbitrary<T>, run: (client: Client, value: T) => unknown) =>
  values.map((value) => ({ name, value, run: (client: Client) => run(client, value) }))
const exists = (client: Client, name: string) => name in client.useLayout.getState().workspaces
const delivery = action('deliver', fc.constantFrom('calls', 'answers', 'events'), (client, queue) =>
  client.queues[queue].shift()?.(),
)
const anyAction = fc.oneof(
  { arbitrary: delivery, weight: 12 },
  { arbitrary: action('send', fc.constant(null), (client) => client.sync.send()), weight: 6 },
  action('add', fc.tuple(anyNode, home), (client, [node, to]) => {
    if (exists(client, to)) client.edit({ [node.id]: { ...node, workspace: to } })
  }),
  action('move', fc.tuple(id, fc.nat(9)), (client, [of, x]) => client.edit({ [of]: { x } })),
  action('type', fc.tuple(id, fc.string()), (client, [of, text]) => {
    if ('text' in (client.nodes()[of] ?? {})) client.edit({ [of]: { text } })
  }),
  action('rehome', fc.tuple(id, home), (client, [of, to]) => {
    if (exists(client, to)) client.edit({ [of]: { workspace: to } })
  }),
  action('remove', id, (client, of) => client.edit({ [of]: null })),
  action('gesture', fc.boolean(), (client, begins) => (begins ? client.beginGesture() : client.endGesture())),
  action('history', fc.constantFrom('undo', 'redo'), (client, direction) => client.step(direction)),
  action('workspace', fc.tuple(home, fc.boolean()), (client, [name, isAdded]) => {
    if (!isAdded) client.removeWorkspace(name)
    else if (!exists(client, name)) client.addWorkspace(workspace(name))
  }),
  action(
    'settings',
    fc.tuple(home, fc.dictionary(fc.constantFrom('a', 'b'), fc.nat(3))),
    (client, [name, to]) => client.updateWorkspace(name, { settings: { ...to } }),
  ),
)

test('clients that edit at once, with their messages delayed, all end on the layout of the service', async ({
  installation,
}) => {
  const store = new WorkspaceStore(installation, () => {})
  const script = fc.array(fc.tuple(fc.nat(2), anyAction), { minLength: 40, maxLength: 200, size: 'max' })
  let refusals = 0
  const property = fc.asyncProperty(fc.array(anyNode), script, async (nodes, actions) => {
    store.removeAllListeners()
    store.save({ ...workspace('main'), nodes })
    store.save(workspace('b'))
    store.patch({ workspaces: { c: null } })
    const clients = await Promise.all(pages.map((page) => connect(page, store)))
    for (const [who, { run }] of actions) {
      const client = clients[who]!
      run(client)
      for (let hops = 0; hops < 4; hops++) await Promise.resolve()
      expect(client.activeWorkspace()).toBeDefined()
    }
    for (const client of clients) client.endGesture()
    await deliverAll(clients)
    for (const client of clients) {
      expect(withoutCameras(client.useLayout.getState())).toEqual(withoutCameras(store.layout))
      refusals += client.useNotices.getState().notices.length
    }
  })
  await fc.assert(property)
  expect(refusals).toBeGreaterThan(0)
  await store.saved
})

test("undo takes back this client's edits, and nothing that another has set since", async ({
  installation,
}) => {
  const store = new WorkspaceStore(installation, () => {})
  const { mine, theirs, settle } = await twoClientsWithNote(store)
  mine.edit({ n: { ...note, x: 10, color: 'teal' } })
  await settle()
  theirs.edit({ n: { color: 'pink', text: 'theirs' }, m: { ...note, id: 'm' } })
  await settle()
  mine.step('undo')
  await settle()
  expect(store.layout.nodes).toEqual({
    n: { ...note, color: 'pink', text: 'theirs' },
    m: { ...note, id: 'm' },
  })
  expect(mine.useLayout.getState().history.undo).toEqual([])

  theirs.edit({ n: null })
  await settle()
  mine.step('redo')
  await settle()
  expect(Object.keys(store.layout.nodes)).toEqual(['m'])
  await store.saved
})

test('a drag keeps its node under the pointer, and takes in the other changes', async ({ installation }) => {
  const store = new WorkspaceStore(installation, () => {})
  const { mine, theirs, settle } = await twoClientsWithNote(store)
  mine.beginGesture()
  mine.edit({ n: { x: 10 } })
  await settle()
  theirs.edit({ n: { x: 500, color: 'pink', workspace: 'other' } })
  await settle()
  expect(mine.nodes().n).toEqual({ ...note, x: 10, color: 'pink' })
  mine.endGesture()
  await settle()
  expect(theirs.nodes().n).toEqual({ ...note, x: 10, color: 'pink' })
  await store.saved
})

test.for([
  { what: 'rewrites it', patch: { nodes: { n: { text: 'theirs' } } }, home: 'main' },
  { what: 'removes it', patch: { nodes: { n: null } }, home: 'main' },
  { what: 'deletes its workspace', patch: { workspaces: { main: null } }, home: 'other' },
])('a note keeps what is being typed when another client $what', async (change, { installation }) => {
  const store = new WorkspaceStore(installation, () => {})
  const { mine, settle } = await twoClientsWithNote(store)
  mine.beginGesture()
  mine.edit({ n: { text: 'half a' } })
  await settle()
  store.patch(change.patch)
  await settle()
  expect(mine.nodes().n).toMatchObject({ text: 'half a' })
  mine.edit({ n: { text: 'half a sentence' } })
  mine.endGesture()
  await settle()
  expect(store.layout.nodes.n).toEqual({ ...note, text: 'half a sentence', workspace: change.home })
  await store.saved
})

test('a patch that is refused is told, and its edit goes away', async ({ installation }) => {
  const store = new WorkspaceStore(installation, () => {})
  const { mine, settle } = await twoClientsWithNote(store)
  store.patch({ workspaces: { other: null } })
  mine.edit({ n: { workspace: 'other' } })
  await settle()
  expect(mine.useNotices.getState().notices).toMatchObject([
    { title: 'Your change to the layout was not saved', detail: 'No workspace has the id other' },
  ])
  expect(mine.nodes()).toEqual({ n: note })
  expect(mine.useLayout.getState().history.undo).toEqual([])
  await store.saved
})
