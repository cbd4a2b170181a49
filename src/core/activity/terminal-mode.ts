import type { Host } from '../hosts/host'

/** `line`: the kernel edits and echoes a line. `hidden`: the same without echo. `raw`: each key is delivered. */
export type TerminalMode = 'line' | 'hidden' | 'raw'
export const TERMINAL_MODES: TerminalMode[] = ['line', 'hidden', 'raw']

export function parseTerminalMode(stty: string): TerminalMode | null {
  const flags = stty.split(/[\s;]+/)
  if (flags.includes('-icanon')) return 'raw'
  if (!flags.includes('icanon')) return null
  return flags.includes('-echo') ? 'hidden' : 'line'
}

/** The reply of `stty -a` for each terminal. */
async function askStty(host: Host, ttys: string[]): Promise<string[]> {
  // On macOS a GNU stty may come first on PATH, and its flag differs.
  const stty = (await host.info()).platform === 'linux' ? 'stty -F' : '/bin/stty -f'
  const script = `for tty; do ${stty} "$tty" -a; printf '\\0'; done`
  const replies = (await host.run(['/bin/sh', '-c', script, 'sh', ...ttys])).stdout.toString().split('\0')
  return ttys.map((_, at) => replies[at] ?? '')
}

export async function readTerminalModes(host: Host, ttys: string[]): Promise<(TerminalMode | null)[]> {
  return (await askStty(host, ttys)).map(parseTerminalMode)
}

export interface TerminalSettings {
  mode: TerminalMode | null
  /** The driver leaves Ctrl-V to the program. The line editors that quote the next key with it ask for that. */
  leavesCtrlV: boolean
}

export async function readTerminalSettings(host: Host, tty: string): Promise<TerminalSettings> {
  const [stty = ''] = await askStty(host, [tty])
  return { mode: parseTerminalMode(stty), leavesCtrlV: /\blnext = <undef>/.test(stty) }
}
