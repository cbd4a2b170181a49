import { expect, test } from 'vitest'
import { exportedNodeSchema, migrateLayout, type NodeFormat, nodeSchema } from './node-formats'

const note: Pick<NodeFormat, 'migrations'> = {
  migrations: {
    2: ({ body, ...rest }) => ({ ...rest, text: body }),
    4: (stored) => ({ ...stored, lines: [stored.text] }),
  },
}

test('a node goes through each migration of its kind since its file was written, in order', () => {
  const others = [{ kind: 'group', body: 'b' }, { kind: 'review' }, 'damaged']
  expect(
    migrateLayout({ version: 1, name: 'x', nodes: [{ kind: 'note', body: 'a' }, ...others] }, { note }, 4),
  ).toEqual({
    version: 4,
    name: 'x',
    nodes: [{ kind: 'note', text: 'a', lines: ['a'] }, ...others],
  })
  expect(migrateLayout({ version: 2, nodes: [{ kind: 'note', text: 'a' }] }, { note }, 4)).toEqual({
    version: 4,
    nodes: [{ kind: 'note', text: 'a', lines: ['a'] }],
  })
})

test.each([{ version: 4, nodes: [{ kind: 'note' }] }, { version: 5, nodes: [] }, { nodes: [] }, null])(
  '%j is left as it is',
  (stored) => expect(migrateLayout(stored, { note }, 4)).toBe(stored),
)

test('a node of an unknown kind is never taken for a note or a group', () => {
  const node = { id: 'a', x: 0, y: 0, width: 9, height: 9, text: '', name: '' }
  for (const schema of [nodeSchema, exportedNodeSchema]) {
    const accepted = ['note', 'group', 'review'].filter((kind) => schema.safeParse({ ...node, kind }).success)
    expect(accepted).toEqual(['note', 'group'])
  }
})
