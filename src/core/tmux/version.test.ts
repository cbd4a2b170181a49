import { expect, test } from 'vitest'
import { isSupported } from './version'

test.each([
  ['3.3a', true],
  ['3.4', true],
  ['3.10', true],
  ['4.0', true],
  ['next-3.7', true],
  ['master', true],
  ['3.3', false],
  ['3.2a', false],
  ['2.9a', false],
])('tmux %s is supported: %s', (version, expected) => {
  expect(isSupported(version)).toBe(expected)
})
