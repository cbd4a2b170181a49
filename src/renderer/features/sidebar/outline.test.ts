import { expect, test } from 'vitest'
import { type CanvasNode, type Layout, patchOf } from '../../../shared/layout'
import { outlineOf } from './outline'

const box = (id: string, x: number, width: number, workspace = 'work') => ({
  id,
  x,
  y: 0,
  width,
  height: 100,
  z: 0,
  color: null,
  workspace,
})
const terminal = (id: string, x: number, workspace?: string): CanvasNode => ({
  ...box(id, x, 100, workspace),
  kind: 'terminal',
  transient: false,
})
const group = (name: string, x: number, width: number): CanvasNode => ({
  ...box(name, x, width),
  kind: 'group',
  name,
})

test('every terminal is listed once, under its workspace and its innermost group, oldest first', () => {
  const workspaces = {
    side: { id: 'side', name: 'Side', createdAt: 2 },
    work: { id: 'work', name: 'Work', createdAt: 1 },
  } as unknown as Layout['workspaces']
  const nodes = patchOf([
    terminal('t1', 0, 'side'),
    terminal('t5', 5000),
    terminal('t4', 6000),
    terminal('t3', 0),
    terminal('t2', 500),
    group('web', 0, 1000),
    group('api', 0, 200),
    group('empty', 2000, 200),
  ])
  const lines = outlineOf({ workspaces, nodes }, (id) => Number(id[1]))
  expect(lines.map((line) => (line.kind === 'terminal' ? `${line.number} ${line.id}` : line.name))).toEqual([
    'Work',
    '1 t4',
    '2 t5',
    'api',
    '3 t3',
    'web',
    '4 t2',
    'Side',
    '5 t1',
  ])
})
