// Part of `npm run lint`. It fails if folders import each other, or if a layer imports one below it.
import { existsSync, readFileSync } from 'node:fs'
import { posix as path } from 'node:path'
import { globSync } from 'tinyglobby'

/**
 * The trees that are checked. Each lists its layers, which may import only those before them.
 * An empty list checks only that no folders import each other.
 * @type {Record<string, string[]>}
 */
const TREES = {
  'src/renderer': ['ui', 'state', 'canvas', 'nodes', 'features', 'app'],
}

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?['"](\.[^'"]*)['"]/g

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
 * For each folder, the folders that it imports, each with one import as an example.
 * @param {string} root
 * @returns {Map<string, Map<string, string>>}
 */
function folderImports(root) {
  const graph = new Map()
  for (const file of globSync(`${root}/**/*.{ts,tsx}`, { ignore: ['**/*.test.*', '**/testing/**'] }).sort()) {
    for (const [, specifier = ''] of readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)) {
      const named = path.join(path.dirname(file), specifier)
      const target = existsSync(`${named}/index.ts`) ? `${named}/index` : named
      const [from, to] = partingFolders(file, target)
      if (from === to || !target.startsWith(`${root}/`)) continue
      graph.set(from, (graph.get(from) ?? new Map()).set(to, `${file} imports ${specifier}`))
    }
  }
  return graph
}

/**
 * @param {Map<string, Map<string, string>>} graph
 * @param {string} from
 * @param {string} goal
 * @returns {boolean}
 */
function leadsTo(graph, from, goal) {
  const reached = new Set([from])
  for (const folder of reached) for (const next of graph.get(folder)?.keys() ?? []) reached.add(next)
  return reached.has(goal)
}

for (const [root, names] of Object.entries(TREES)) {
  const graph = folderImports(root)
  // The files at the top of a tree are its entry points, so they come last.
  const layers = names.length > 0 ? [...names.map((name) => `${root}/${name}`), root] : []
  const problems = globSync(`${root}/*`, { onlyDirectories: true, expandDirectories: false })
    .filter((folder) => layers.length > 0 && !layers.includes(folder.replace(/\/$/, '')))
    .map((folder) => `${folder} is not a layer. Put it inside one of: ${names.join(', ')}.`)
  for (const [from, imports] of graph) {
    for (const [to, example] of imports) {
      const areLayers = layers.includes(from) && layers.includes(to)
      if (areLayers && layers.indexOf(to) > layers.indexOf(from))
        problems.push(`${example}, but a layer imports only those before it: ${names.join(', ')}.`)
      else if (!areLayers && leadsTo(graph, to, from))
        problems.push(`${example}, but the imports of ${to} lead back to ${from}.`)
    }
  }
  for (const problem of problems) console.error(problem)
  if (problems.length > 0) process.exitCode = 1
}
