// Part of `npm run lint`. It checks who may import whom in src, as CONTRIBUTING.md describes. Tests are exempt.
import { existsSync, readFileSync } from 'node:fs'
import { posix as path } from 'node:path'
import { globSync } from 'tinyglobby'

/**
 * The layers of a folder, lowest first. A folder may import those of its own layer and of the layers before it.
 * @type {Record<string, string[][]>}
 */
const LAYERS = {
  src: [['shared'], ['core'], ['main', 'cli', 'preload', 'renderer']],
  'src/core': [
    // Machines. They know no session.
    ['diagnostics', 'scheduling', 'storage', 'hosts', 'processes', 'tmux', 'installation'],
    // These inspect what they are given, and neither load nor lock a session.
    ['model', 'activity', 'output', 'agents', 'memory', 'on-demand', 'git'],
    ['sessions', 'service'],
    ['tasks'],
  ],
  'src/renderer': [['ui'], ['state'], ['canvas'], ['nodes'], ['features'], ['app', 'browser']],
}

/** Nothing imports these, so they may import the folders beside them that import their neighbours. */
const ENTRY_POINTS = ['src/main/index.ts', 'src/cli/index.ts']

/**
 * Imports that are refused. Each pattern is tried on a path without its extension, or on a package's name.
 * @type {{ from: RegExp, to: RegExp, allowsTypes?: boolean, because: string }[]}
 */
const BANS = [
  {
    from: /^src\/(?!main\/index$|main\/desktop\/|preload\/)/,
    to: /^electron($|\/)/,
    because: 'only src/main/index.ts, src/main/desktop and the preload script may import Electron',
  },
  {
    from: /^src\/(?!main\/index$|main\/desktop\/)/,
    to: /^src\/main\/desktop\//,
    because: 'the service must run without Electron',
  },
  {
    from: /^src\/(?!core\/sessions\/)/,
    to: /^src\/core\/sessions\/(?!sessions$)/,
    allowsTypes: true,
    because: 'sessions are reached through `Sessions`. Add a method or an export to sessions.ts',
  },
  {
    from: /^src\/(renderer|preload)\//,
    to: /^src\/(core|main|cli)\//,
    because: 'a page reaches the service only through the bridge',
  },
  { from: /^src\/(main|cli)\//, to: /^src\/(renderer|preload)\//, because: 'that code runs in a page' },
  { from: /^src\//, to: /^src\/(main|cli)\/index$/, because: 'that is an entry point' },
]

const IMPORT = /^(?:import|export)( type)?\s[^'"()=]*?\bfrom '([^']+)'|(?:^import |\bimport\()'([^']+)'/gm

/** @typedef {{ file: string, target: string, isType: boolean, text: string }} Import */

/** @returns {Import[]} */
function readImports() {
  const files = globSync('src/**/*.{ts,tsx}', { ignore: ['**/*.test.*', '**/testing/**'] }).sort()
  return files.flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(IMPORT)].map(([, type, named, bare]) => {
      const specifier = named ?? bare ?? ''
      const joined = specifier.startsWith('.') ? path.join(path.dirname(file), specifier) : specifier
      const target = existsSync(`${joined}/index.ts`) ? `${joined}/index` : joined
      return { file, target, isType: Boolean(type), text: `${file} imports ${specifier}` }
    }),
  )
}

/**
 * The two folders where the paths part. A file that lies right there stands for the folder that holds it.
 * @param {string} file
 * @param {string} target
 * @returns {[string, string]}
 */
function partingFolders(file, target) {
  const from = path.dirname(file).split('/')
  const to = path.dirname(target).split('/')
  let depth = 0
  while (depth < from.length && from[depth] === to[depth]) depth++
  return [from.slice(0, depth + 1).join('/'), to.slice(0, depth + 1).join('/')]
}

/**
 * @param {Map<string, Set<string>>} graph
 * @param {string} from
 * @param {string} goal
 * @returns {boolean}
 */
function leadsTo(graph, from, goal) {
  const reached = new Set([from])
  for (const folder of reached) for (const next of graph.get(folder) ?? []) reached.add(next)
  return reached.has(goal)
}

/**
 * Which layer of its parent a folder is in; -1 if none.
 * @param {string} folder
 * @returns {number}
 */
const layerOf = (folder) =>
  LAYERS[path.dirname(folder)]?.findIndex((layer) => layer.includes(path.basename(folder))) ?? -1

/** @returns {string[]} */
function unlistedFolders() {
  return globSync(
    Object.keys(LAYERS).map((root) => `${root}/*`),
    { onlyDirectories: true, expandDirectories: false },
  )
    .map((folder) => folder.replace(/\/$/, ''))
    .filter((folder) => layerOf(folder) < 0 && path.basename(folder) !== 'testing')
    .map((folder) => `${folder} is in no layer. Add its name to LAYERS in scripts/check-imports.mjs.`)
}

/**
 * @param {Import[]} imports
 * @returns {string[]}
 */
function bannedImports(imports) {
  return imports.flatMap(({ file, target, isType, text }) =>
    BANS.filter(({ from, to }) => from.test(file.replace(/\.tsx?$/, '')) && to.test(target))
      .filter(({ allowsTypes }) => !(allowsTypes && isType))
      .map(({ because }) => `${text}, but ${because}.`),
  )
}

/**
 * @param {Import[]} imports
 * @returns {string[]}
 */
function cyclesAndUpwardImports(imports) {
  const crossings = imports
    .filter(({ file, target }) => target.startsWith('src/') && !ENTRY_POINTS.includes(file))
    .map(({ file, target, text }) => ({ folders: partingFolders(file, target), text }))
    .filter(({ folders: [from, to] }) => from !== to)
  /** @type {Map<string, Set<string>>} */
  const graph = new Map()
  const problems = []
  const downward = []
  for (const {
    folders: [from, to],
    text,
  } of crossings) {
    // An import that goes up is the whole fault. Counted in a cycle, it would get the rightful ones blamed too.
    if (layerOf(from) >= 0 && path.dirname(from) === path.dirname(to) && layerOf(to) > layerOf(from)) {
      problems.push(`${text}, but ${to} is in a layer above ${from}.`)
      continue
    }
    graph.set(from, (graph.get(from) ?? new Set()).add(to))
    downward.push({ from, to, text })
  }
  for (const { from, to, text } of downward)
    if (leadsTo(graph, to, from)) problems.push(`${text}, but the imports of ${to} lead back to ${from}.`)
  return problems
}

const imports = readImports()
const problems = [...unlistedFolders(), ...bannedImports(imports), ...cyclesAndUpwardImports(imports)]
for (const problem of problems) console.error(problem)
if (problems.length > 0) process.exitCode = 1
