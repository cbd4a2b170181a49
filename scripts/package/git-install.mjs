import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'
import { projectRoot } from '../setup/project.mjs'

/**
 * `npm install -g git+…` prepares its temporary clone with a second `npm install`, which inherits `-g` and so
 * links the clone where the package belongs. The first npm would unpack through that link, then delete the clone.
 *
 * This loses nothing only while the folder is still empty. package.json bundles one small dependency for that:
 * npm unpacks a package that bundles anything before its dependencies, and otherwise alongside them.
 */
export function undoTemporaryLink() {
  const { _PACOTE_NO_PREPARE_: preparesGitClone, npm_config_global_prefix: prefix } = process.env
  if (!preparesGitClone || !prefix) return
  const destination = join(prefix, 'lib/node_modules/tundra')
  if (!lstatSync(destination, { throwIfNoEntry: false })?.isSymbolicLink()) return
  if (realpathSync(destination) !== projectRoot) return
  unlinkSync(destination)
  mkdirSync(destination)
}
