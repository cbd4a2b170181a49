import type { Host } from '../hosts/host'

/** `line`: the kernel edits and echoes a line. `hidden`: the same without echo. `raw`: each key is delivered. */
export type TerminalMode = 'line' | 'hidden' | 'raw'
export const TERMINAL_MODES: TerminalMode[] = ['line', 'hidden', 'raw']

const REMEMBER_MS = 30_000
const remembered = new WeakMap<Host, Map<string, { situation: string; mode: TerminalMode; at: number }>>()

export function parseTerminalMode(stty: string): TerminalMode | null {
  const flags = stty.split(/[\s;]+/)
  if (flags.includes('-icanon')) return 'raw'
  if (!flags.includes('icanon')) return null
  return flags.includes('-echo') ? 'hidden' : 'line'
}

/** Asking costs a process per terminal, so an answer is reused for as long as its `situation` is the same. */
export async function readTerminalModes(
  host: Host,
  terminals: { tty: string; situation: string }[],
): Promise<Map<string, TerminalMode>> {
  const known =
    remembered.get(host) ?? new Map<string, { situation: string; mode: TerminalMode; at: number }>()
  remembered.set(host, known)
  const now = performance.now()
  const modes = new Map<string, TerminalMode>()
  for (const { tty, situation } of terminals) {
    const last = known.get(tty)
    if (last?.situation === situation && now - last.at < REMEMBER_MS) modes.set(tty, last.mode)
  }
  const unknown = terminals.filter(({ tty }) => !modes.has(tty))
  if (unknown.length === 0) return modes

  // On macOS a GNU stty may come first on PATH, and its flag differs.
  const stty = (await host.info()).platform === 'linux' ? 'stty -F' : '/bin/stty -f'
  const script = `for tty; do ${stty} "$tty" -a; printf '\\0'; done`
  const { stdout } = await host.run(['/bin/sh', '-c', script, 'sh', ...unknown.map(({ tty }) => tty)])
  const replies = stdout.toString().split('\0')
  for (const [at, { tty, situation }] of unknown.entries()) {
    const mode = parseTerminalMode(replies[at] ?? '')
    if (!mode) continue
    modes.set(tty, mode)
    known.set(tty, { situation, mode, at: now })
  }
  return modes
}
