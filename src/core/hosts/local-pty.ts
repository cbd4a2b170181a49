import { withoutDescriptors } from './descriptors'
import type { Environment, Pty } from './host'

const open = new Set<Pty>()
let isExiting = false

export async function openLocalPty(argv: string[], env: Environment): Promise<Pty> {
  // Loaded on demand: the CLI never opens a pty.
  const { spawn } = await import('node-pty')
  if (isExiting) throw new Error('Tundra is quitting')
  const [program = '', ...args] = withoutDescriptors(argv)
  const child = spawn(program, args, { name: 'xterm-256color', env, cwd: '/', encoding: null })
  const pty: Pty = {
    write: (text) => child.write(text),
    // With `encoding: null` the data is a Buffer, whatever the typings say.
    onData: (listener) => void child.onData((data) => listener(data as unknown as Buffer)),
    onExit: (listener) => void child.onExit(listener),
    close: () => child.kill('SIGKILL'),
  }
  open.add(pty)
  pty.onExit(() => open.delete(pty))
  return pty
}

/** Call before exiting: node-pty has a thread waiting for each child, which hangs or aborts an exit. */
export async function closeLocalPtys(): Promise<void> {
  isExiting = true
  const exits = [...open].map((pty) => new Promise<void>((exited) => pty.onExit(exited)))
  for (const pty of open) pty.close()
  await Promise.all(exits)
}
