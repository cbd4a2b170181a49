import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { isOnPath, runOrFail } from './commands.mjs'
import { inCache } from './project.mjs'
import { say, ScriptFailure } from './script.mjs'

/** The releases that docs/agents.md describes. */
const versions = { claude: '2.1.358', codex: '0.177.3', gemini: '0.72.0', opencode: '1.19.5' }
const folder = inCache(`agents-${Object.values(versions).join('-')}`)
const links = join(folder, 'bin')

/**
 * Provides the pinned agent CLIs, and the Node that they need.
 * @returns {Promise<string>} a folder that holds a link to each
 */
export async function provideAgentClis() {
  // Linked last, so an install is never seen half done.
  if (!existsSync(join(links, 'node'))) await install()
  return links
}

async function install() {
  if (!isOnPath('micromamba'))
    throw new ScriptFailure('micromamba is needed to fetch Node 24 for the agent CLIs')
  say('installing the agent CLIs')
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(links, { recursive: true })
  const node = join(folder, 'node')
  const source = ['--override-channels', '--channel', 'conda-forge', 'nodejs=24']
  await runOrFail('micromamba', ['create', '--yes', '--quiet', '--prefix', node, ...source])

  const dependencies = {
    '@anthropic-ai/claude-code': versions.claude,
    '@openai/codex': versions.codex,
    '@google/gemini-cli': versions.gemini,
    'opencode-ai': versions.opencode,
  }
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, dependencies }))
  const env = { ...process.env, PATH: [join(node, 'bin'), process.env.PATH].join(delimiter) }
  const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund']
  await runOrFail('npm', ['install', ...flags], { cwd: folder, env })

  const platform = `${process.platform}-${process.arch}`
  const programs = {
    claude: `node_modules/@anthropic-ai/claude-code-${platform}/claude`,
    codex: 'node_modules/.bin/codex',
    gemini: 'node_modules/.bin/gemini',
    opencode: `node_modules/opencode-${platform}/bin/opencode`,
    node: 'node/bin/node',
  }
  for (const [name, path] of Object.entries(programs)) symlinkSync(join(folder, path), join(links, name))
}
