import fc from 'fast-check'
import { COLORS, type LayoutNode } from '../node-formats'

const coordinate = fc.integer({ min: -5000, max: 5000 })
const length = fc.integer({ min: 1, max: 1500 })
const text = fc.string({ unit: 'binary' })

export const anyRect = fc.record({ x: coordinate, y: coordinate, width: length, height: length })

const details = fc.oneof(
  fc.record({ kind: fc.constant('terminal'), transient: fc.boolean() }),
  fc.record({ kind: fc.constant('note'), text }),
  fc.record({ kind: fc.constant('group'), name: text }),
)

/** Ids come from a small set, so that edits meet the same nodes again. */
export const anyNode: fc.Arbitrary<LayoutNode> = fc
  .tuple(anyRect, details, fc.nat(7), fc.nat(20), fc.option(fc.constantFrom(...COLORS)))
  .map(([rect, own, number, z, color]) => ({ ...rect, ...own, id: `tabcdef${number}`, z, color }))
