import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { test } from '../../core/testing/fixtures'
import { anyNode } from '../../shared/testing/any-node'
import { type Workspace, workspaceSchema } from '../../shared/workspace'
import { loadWorkspaceFile, saveWorkspaceFile } from './workspace-file'
import { WorkspaceStore } from './workspace-store'

const anyWorkspace = fc.record({
  id: fc.constant('main'),
  name: fc.string({ unit: 'binary' }),
  createdAt: fc.nat(),
  defaultHost: fc.option(fc.constant('user@box')),
  settings: fc.record({ fontSize: fc.integer({ min: 8, max: 32 }) }, { requiredKeys: [] }),
  camera: fc.record({
    x: fc.integer(),
    y: fc.integer(),
    zoom: fc.double({ min: 0.05, max: 2, noNaN: true }),
  }),
  nodes: fc.array(anyNode),
})

const empty = workspaceSchema.parse({ id: 'main', name: 'Main', createdAt: 1, camera: null, nodes: [] })

test('saving and then loading changes nothing', async ({ installation, sandbox }) => {
  const path = join(sandbox.dataDir, 'main.json')
  const property = fc.asyncProperty(anyWorkspace, async (workspace: Workspace) => {
    await saveWorkspaceFile(installation.files, path, { workspace, unreadable: [] })
    expect(loadWorkspaceFile(installation.files, path)).toEqual({
      file: { workspace, unreadable: [] },
      problem: null,
    })
  })
  await fc.assert(property, { numRuns: 50 })
})

test('a file edited by hand opens like a clean one', async ({ installation, sandbox }) => {
  const path = join(sandbox.dataDir, 'main.json')
  await saveWorkspaceFile(installation.files, path, { workspace: empty, unreadable: [] })
  writeFileSync(
    path,
    `\ufeff// mine\n${readFileSync(path, 'utf8').replace(/\n}/, ',\n}')}`.replaceAll('\n', '\r\n'),
  )
  expect(loadWorkspaceFile(installation.files, path)).toEqual({
    file: { workspace: empty, unreadable: [] },
    problem: null,
  })
})

test('a copy of a file takes nothing from the original, and a name that cannot be an id is reported', async ({
  installation,
  sandbox,
}) => {
  const nodes = fc.sample(anyNode, 1)
  for (const name of ['main', 'main-2', 'main copy']) {
    await saveWorkspaceFile(installation.files, join(sandbox.dataDir, `workspaces/${name}.json`), {
      workspace: { ...empty, nodes },
      unreadable: [],
    })
  }
  const titles: string[] = []
  const store = new WorkspaceStore(installation, ({ title }) => titles.push(title))
  expect(store.all()).toMatchObject([
    { id: 'main', nodes },
    { id: 'main-2', nodes: [] },
  ])
  expect(titles).toEqual(['A workspace file was skipped', 'Part of “Main” is not shown'])
})

test('a file from a newer release is named as such', ({ installation, sandbox }) => {
  const path = join(sandbox.dataDir, 'main.json')
  writeFileSync(path, JSON.stringify({ ...empty, version: 2 }))
  expect(loadWorkspaceFile(installation.files, path)).toEqual({
    file: null,
    problem: 'it was written by a newer release of Tundra',
  })
})
