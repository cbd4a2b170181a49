import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Sandbox } from '../sandbox'

const SCRIPT = resolve('src/core/testing/agents/scripted-agent.mjs')

/** Puts the scripted agent first on the sandbox's PATH, as `claude` and as `mybot`. Do this before anything starts. */
export function installScriptedAgent({ home, env }: Sandbox) {
  const bin = join(home, 'bin')
  mkdirSync(bin)
  for (const name of ['claude', 'mybot'])
    writeFileSync(join(bin, name), `#!${process.execPath}\nimport(${JSON.stringify(SCRIPT)})\n`, {
      mode: 0o755,
    })
  env.PATH = `${bin}:${env.PATH}`
  const path = `export PATH='${env.PATH}'`
  writeFileSync(join(home, '.bash_profile'), `${path}\nPS1='$ '\n`)
  const lines = (file: string) =>
    existsSync(join(home, file)) ? readFileSync(join(home, file), 'utf8').trim().split('\n') : []
  return {
    /** A line for a shell's rc file. */
    path,
    starts: () =>
      lines('starts').map((line) => JSON.parse(line) as { args: string[]; cwd: string; mark?: string }),
    chat: (id: string | null | undefined) => lines(`chats/${id}`),
    mcpPid: () => Number(lines('mcp-pid')[0]),
    /** While `broken` it exits at once, while `slow` it does not finish starting, and while `wary` it opens a dialog first. */
    make: (how: 'broken' | 'slow' | 'wary') => writeFileSync(join(home, how), ''),
    mend: (how: 'broken' | 'slow') => rmSync(join(home, how)),
  }
}
