import { join, resolve } from 'node:path'

export const projectRoot = resolve(import.meta.dirname, '../..')

/** @param {...string} parts */
export function inProject(...parts) {
  return join(projectRoot, ...parts)
}

/**
 * A path for what set-up fetches or remembers. It goes away with node_modules.
 * @param {...string} parts
 */
export function inCache(...parts) {
  return inProject('node_modules/.cache/tundra', ...parts)
}

/**
 * A program that an npm package provides.
 * @param {string} name
 */
export function packageBin(name) {
  return inProject('node_modules/.bin', name)
}
