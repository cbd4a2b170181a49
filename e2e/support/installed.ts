import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect } from '@playwright/test'
import type { Sandbox } from '../../src/core/testing/sandbox'
import { DISPLAY } from './app'

export type Env = Record<string, string>

/** Gives what the program printed. */
export async function run([program, ...args]: string[], env: NodeJS.ProcessEnv = process.env, cwd = '/') {
  return (await promisify(execFile)(program!, args, { env, cwd, maxBuffer: 1 << 26 })).stdout
}

/** Runs the text of an ES module, whose imports start from `cwd`. */
export function runScript(script: string, env: NodeJS.ProcessEnv, cwd: string) {
  return promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script], { env, cwd })
}

/** A project that holds nothing but the set-up scripts. */
export function copyScripts({ root }: Sandbox) {
  const project = join(root, 'project')
  cpSync('scripts', join(project, 'scripts'), { recursive: true })
  return project
}

/** Builds the tar.gz from out/, compressed lightly, into `folder`. */
export async function buildArchive(folder: string) {
  const script = `import { buildPackages } from './scripts/package/build-packages.mjs'
    await buildPackages(['tar.gz', ${JSON.stringify(`--config.directories.output=${folder}`)}])`
  const env = { ...process.env, ELECTRON_BUILDER_COMPRESSION_LEVEL: '1' }
  await runScript(script, env, process.cwd())
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tar.gz'))!,
  )
}

export async function unpack(archive: string, folder: string) {
  mkdirSync(folder, { recursive: true })
  await run(['tar', '-xzf', archive, '-C', folder, '--strip-components=1'])
}

/** What a launcher gives an app: no locale, no TERM, and the system's programs, less Node and tmux. */
export function launcherEnvironment({ root, home, dataDir }: Sandbox): Env {
  const path = join(root, 'system')
  mkdirSync(path)
  for (const name of readdirSync('/usr/bin').filter((name) => !/^(node|npm|npx|tmux)/.test(name)))
    symlinkSync(join('/usr/bin', name), join(path, name))
  writeFileSync(join(home, '.bash_profile'), `PATH='${dataDir}/bin:${path}'\nPS1='$ '\n`)
  return { PATH: path, HOME: home, TUNDRA_HOME: dataDir, SHELL: '/bin/bash', ...DISPLAY }
}

/** The process that holds the single-instance lock, which is a link to HOST-PID. */
export async function appPid({ dataDir }: Sandbox) {
  return Number((await run(['readlink', join(dataDir, 'electron/SingletonLock')])).split('-').at(-1))
}

/** The processes that have a file in `folder` mapped, such as their program or a library. */
export function processesUsing(folder: string) {
  const uses = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/maps`, 'utf8').includes(folder)
    } catch {
      return false
    }
  }
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name) && uses(name))
}

/** The sandbox's server runs on the bundled tmux, with the libraries that came with it. */
export function expectBundledTmux(sandbox: Sandbox) {
  const [version, pid] = sandbox.tmux('display', '-p', '#{version} #{pid}').trim().split(' ')
  expect(version).toBe('3.6a')
  const mapped = readFileSync(`/proc/${pid}/maps`, 'utf8')
  for (const name of ['bin/tmux', 'lib/libtinfo', 'lib/libevent'])
    expect(mapped).toMatch(new RegExp(`${sandbox.dataDir}/.*/${name}`))
}

export async function expectCliAndMcp(tundra: string[], env: Env) {
  const job = await run([...tundra, 'run', '--json', '--wait', '30000', '--', 'expr', '6', '*', '7'], env)
  expect(JSON.parse(job)).toMatchObject({ exitCode: 0, lines: ['42'] })

  const client = new Client({ name: 'test', version: '1' })
  const [command, ...args] = [...tundra, 'mcp']
  await client.connect(new StdioClientTransport({ command: command!, args, env, cwd: '/' }))
  try {
    const request = { name: 'start_process', arguments: { command: 'expr 7 + 8', timeout_ms: 30_000 } }
    expect((await client.callTool(request)).structuredContent).toMatchObject({ exitCode: 0, lines: ['15'] })
  } finally {
    await client.close()
  }
}

/** Opens the app with `tundra FOLDER`, typed in the home folder. */
export async function expectAppOpens(tundra: string[], env: Env, sandbox: Sandbox) {
  const folder = sandbox.root
  expect(JSON.parse(await run([...tundra, '--json', folder], env, sandbox.home))).toEqual({ folder })
  await expectWorkingTerminal(tundra, env, sandbox, folder)
}

/** Waits for the app's terminal in `folder`, and types into it through the X server. */
export async function expectWorkingTerminal(tundra: string[], env: Env, sandbox: Sandbox, folder: string) {
  await expect
    .poll(async () => JSON.parse(await run([...tundra, 'ls', '--json'], env)), { timeout: 60_000 })
    .toContainEqual(expect.objectContaining({ state: 'idle', cwd: folder }))

  const pid = String(await appPid(sandbox))
  const search = ['search', '--sync', '--all', '--onlyvisible', '--pid', pid, '--class', 'tundra']
  await run(['xdotool', ...search, 'windowactivate', '--sync'])
  // The page may not have given the terminal the keyboard yet.
  await expect(async () => {
    await run(['xdotool', 'type', 'expr 120 + 3\n'])
    expect(await run([...tundra, 'search', '--regex', '^123$'], env)).toContain('123')
  }).toPass({ timeout: 30_000 })
}
