import type { IFunctionIdentifier, Terminal } from '@xterm/xterm'

const CSI_QUERIES: IFunctionIdentifier[] = [
  { final: 'c' },
  { prefix: '>', final: 'c' },
  { prefix: '>', final: 'q' },
  { final: 'n' },
  { prefix: '?', final: 'n' },
  { intermediates: '$', final: 'p' },
  { prefix: '?', intermediates: '$', final: 'p' },
]
const COLOR_COMMANDS = [4, 10, 11, 12]

/** tmux answers a program's questions about its terminal. A second answer from xterm would arrive as typing. */
export function leaveQueriesToTmux({ parser }: Terminal): void {
  for (const query of CSI_QUERIES) parser.registerCsiHandler(query, () => true)
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true)
  for (const command of COLOR_COMMANDS) parser.registerOscHandler(command, (data) => data.includes('?'))
}

/** A program may copy to the clipboard while it has the keyboard. It can never read it. */
export function allowCopying({ parser }: Terminal, copy: (text: string) => void): void {
  parser.registerOscHandler(52, (data) => {
    const encoded = /^\w*;((?:[A-Za-z0-9+/]{2,})={0,2})$/.exec(data)?.[1]
    if (!encoded || encoded.length % 4 !== 0) return true
    copy(new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))))
    return true
  })
}
