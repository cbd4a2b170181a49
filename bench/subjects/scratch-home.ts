import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Scene } from './scene'

/** Has no space in it, so that it and what is typed after it are one string in the DOM. */
export const prompt = 'bench>'

export interface ScratchHome {
  /** Holds HOME and the data dir. */
  root: string
  /** The value of TUNDRA_HOME: an empty folder. */
  dataDir: string
  env: Record<string, string>
  remove(): void
}

// What a window needs. Nothing else is inherited, so that the user's set-up cannot tilt a figure.
const inherited = ['PATH', 'TMPDIR', 'USER', 'DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR']

/** A home in which every interactive bash prints the scene's lines, in 16 colours, then `prompt`. */
export function createScratchHome(scene: Scene): ScratchHome {
  const root = mkdtempSync(join(tmpdir(), 'tundra-bench-'))
  const [home, dataDir] = [join(root, 'home'), join(root, 'data')]
  mkdirSync(home)
  mkdirSync(dataDir, { mode: 0o700 })
  writeFileSync(join(home, 'output'), colouredLines(scene))
  writeFileSync(join(home, '.bash_profile'), '. ~/.bashrc\n')
  writeFileSync(
    join(home, '.bashrc'),
    `if [ -t 1 ] && [ -f ~/output ]; then cat ~/output; fi\nPS1='${prompt}'\n`,
  )

  const env: Record<string, string> = {
    HOME: home,
    TUNDRA_HOME: dataDir,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
    TMUX_TMPDIR: home,
  }
  for (const name of inherited) {
    const value = process.env[name]
    if (value !== undefined) env[name] = value
  }
  scene.furnish?.(env)
  return { root, dataDir, env, remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }) }
}

export function colouredLines({ cols, lines }: Pick<Scene, 'cols' | 'lines'>): string {
  const words = ['compiled', 'src/a.ts', 'warning:', '200 OK  ', '12.5 ms ', 'finished', 'passed  ']
  const wordsPerRow = Math.floor(cols / 9)
  const line = (row: number): string =>
    Array.from({ length: wordsPerRow }, (_, column) => {
      const colour = (row + column) % 16
      return `\x1b[${colour < 8 ? 30 + colour : 82 + colour}m${words[(row + column) % words.length]}`
    }).join(' ')
  return Array.from({ length: lines }, (_, row) => `${line(row)}\x1b[0m\n`).join('')
}
