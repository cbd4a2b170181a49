import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { runOrFail } from './commands.mjs'
import { inCache, inProject, projectRoot } from './project.mjs'
import { say } from './script.mjs'

const stampFile = inCache('last-build')
const configFile = /^(package(-lock)?\.json|tsconfig.*\.json|.*vite\..*config\.ts)$/

export async function ensureBuild() {
  const sources = fingerprint(sourceFiles())
  // The output counts too: `npm run dev` overwrites it, and it can be deleted.
  const stamp = () => `${sources} ${fingerprint(filesUnder('out'))}`
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp()) return

  say('building')
  await runOrFail('npm', ['run', '--silent', 'build'])
  mkdirSync(inCache(), { recursive: true })
  writeFileSync(stampFile, stamp())
}

function sourceFiles() {
  return [
    ...readdirSync(projectRoot).filter((name) => configFile.test(name)),
    ...filesUnder('src').filter((path) => !path.endsWith('.test.ts')),
    ...filesUnder('assets'),
  ]
}

/** @param {string} folder */
function filesUnder(folder) {
  if (!existsSync(inProject(folder))) return []
  return readdirSync(inProject(folder), { recursive: true, encoding: 'utf8' })
    .map((path) => join(folder, path))
    .filter((path) => statSync(inProject(path), { throwIfNoEntry: false })?.isFile())
}

/** @param {string[]} files relative to the project's root */
function fingerprint(files) {
  const hash = createHash('sha256')
  for (const file of files.toSorted()) hash.update(`\0${file}\0`).update(readFileSync(inProject(file)))
  return hash.digest('hex')
}
