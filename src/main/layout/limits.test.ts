import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../../core/testing/fixtures'
import { MAX_NOTE_LENGTH, MAX_TERMINALS, MAX_WORKSPACE_BYTES } from '../../shared/limits'
import { type LayoutNode, requireNodesFit } from '../../shared/node-formats'
import { workspaceSchema } from '../../shared/workspace'
import { startService } from '../testing/test-client'
import { importLayout } from './transfer'
import { saveWorkspaceFile } from './workspace-file'
import { WorkspaceStore } from './workspace-store'

const LONG_NUMBER = -12_345_678.123456789
const box = {
  x: LONG_NUMBER,
  y: LONG_NUMBER,
  width: 1e6 / 3,
  height: 1e6 / 3,
  z: LONG_NUMBER,
  color: 'violet' as const,
}
const empty = workspaceSchema.parse({ id: 'main', name: 'Main', createdAt: 1, camera: null, nodes: [] })
const fileOf = (nodes: LayoutNode[]) => ({ workspace: { ...empty, nodes }, unreadable: [] })
const notes = (length: number): LayoutNode[] =>
  Array.from({ length }, () => ({
    ...box,
    kind: 'note',
    id: crypto.randomUUID(),
    text: '日'.repeat(MAX_NOTE_LENGTH),
  }))

test('the fullest workspace that can be made is saved, with all that scripts can add', async ({
  installation,
  sandbox,
}) => {
  const path = join(sandbox.dataDir, 'main.json')
  expect(() => requireNodesFit(notes(265))).toThrow('at most 16 MiB')
  requireNodesFit(notes(264))
  const passing: LayoutNode = { ...box, kind: 'terminal', id: 'tabc2345', transient: true }
  await saveWorkspaceFile(
    installation.files,
    path,
    fileOf([...notes(264), ...Array.from({ length: MAX_TERMINALS }, () => passing)]),
  )
  const { size } = statSync(path)

  await expect(saveWorkspaceFile(installation.files, path, fileOf(notes(300)))).rejects.toThrow(
    'at most 16 MiB',
  )
  expect(statSync(path).size).toBe(size)
})

test('a file that is too large is kept, and its last good copy opens', async ({ installation, sandbox }) => {
  const path = join(sandbox.dataDir, 'workspaces/main.json')
  await saveWorkspaceFile(installation.files, path, fileOf(notes(1)))
  writeFileSync(path, ' '.repeat(MAX_WORKSPACE_BYTES), { flag: 'a' })
  const details: string[] = []
  const store = new WorkspaceStore(installation, ({ detail = '' }) => details.push(detail))
  await store.saved
  expect(store.all()[0]!.nodes).toHaveLength(1)
  expect(details).toEqual([expect.stringContaining('at most 16 MiB')])
  expect(readFileSync(details[0]!.split('kept as ')[1]!).length).toBeGreaterThan(MAX_WORKSPACE_BYTES)
})

test('a layout with too many terminals makes none of them', async ({ sandbox, installation }) => {
  const path = join(sandbox.root, 'layout.json')
  const terminal = {
    ...box,
    kind: 'terminal',
    name: null,
    cwd: '/',
    command: null,
    size: { cols: 80, rows: 24 },
  }
  const nodes = Array.from({ length: MAX_TERMINALS + 1 }, () => terminal)
  writeFileSync(path, JSON.stringify({ ...empty, version: 1, nodes }))
  await expect(importLayout(await startService(installation), path)).rejects.toThrow(
    'at most 2,000 terminals',
  )
  expect(readdirSync(join(sandbox.dataDir, 'sessions'))).toEqual([])
})
