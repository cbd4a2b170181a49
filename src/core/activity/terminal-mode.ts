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

export async function readTerminalModes(host: Host, ttys: string[]): Promise<(TerminalMode | null)[]> {
  // On macOS a GNU stty may come first on PATH, and its flag differs.
  const stty = (await host.info()).platform === 'linux' ? 'stty -F' : '/bin/stty -f'
  const script = `for tty; do ${stty} "$tty" -a; printf '\\0'; done`
  const replies = (await host.run(['/bin/sh', '-c', script, 'sh', ...ttys])).stdout.toString().split('\0')
  return ttys.map((_, at) => parseTerminalMode(replies[at] ?? ''))
}
