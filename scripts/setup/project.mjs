import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'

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
 * A path in an npm package, which an installed Tundra may have beside it and not inside it.
 * @param {string} name
 * @param {...string} parts
 */
export function inPackage(name, ...parts) {
  return join(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)), ...parts)
}

/**
 * A program that an npm package provides.
 * @param {string} name
 */
export function packageBin(name) {
  return inProject('node_modules/.bin', name)
}
