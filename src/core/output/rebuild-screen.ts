import { SerializeAddon } from '@xterm/addon-serialize'
import xterm from '@xterm/headless'
import type { Snapshot, TerminalSize } from '../../shared/session'
import { applyTmuxWidths } from '../../shared/widths'
import { withoutTrailingBlanks } from '../tmux/snapshot'

const ENTER_ALTERNATE_SCREEN = '\x1b[?1049h'

/** The serializer steps over empty cells with cursor moves. */
const onlyTextAndColour = (serialized: string): string =>
  serialized
    .replace(/\x1b\[(\d+)C/g, (_, cells: string) => ' '.repeat(Number(cells)))
    .replace(/\x1b\[[\d;?]*[A-Za-ln-z]/g, '')

/** Plays raw output into a terminal, and gives its scrollback and screen as coloured text. */
export async function rebuildScreen(
  output: Buffer,
  size: TerminalSize,
  scrollback: number,
): Promise<Snapshot> {
  const terminal = new xterm.Terminal({ ...size, scrollback, allowProposedApi: true, logLevel: 'off' })
  try {
    const serializer = new SerializeAddon()
    terminal.loadAddon(serializer)
    applyTmuxWidths(terminal)
    terminal.write(output)
    // The serializer ends by moving to the cursor, which anywhere but the first column would read as spaces.
    await new Promise<void>((resolve) => terminal.write('\x18\r', resolve))
    const screens = serializer.serialize({ excludeModes: true }).split(ENTER_ALTERNATE_SCREEN)
    const texts = screens.map((screen) => withoutTrailingBlanks(onlyTextAndColour(screen))).filter(Boolean)
    return { ...size, data: texts.map((text) => `${text}\x1b[0m`).join('\r\n') }
  } finally {
    terminal.dispose()
  }
}
