import { withoutDescriptors } from './descriptors'
import type { Environment, Pty } from './host'

/** The pseudo-terminals that one installation has open on this machine. */
export class LocalPtys {
  private readonly running = new Set<Pty>()

  async open(argv: string[], env: Environment): Promise<Pty> {
    // Loaded on demand: the CLI never opens a pty.
    const { spawn } = await import('node-pty')
    const [program = '', ...args] = withoutDescriptors(argv)
    const child = spawn(program, args, { name: 'xterm-256color', env, cwd: '/', encoding: null })
    const pty: Pty = {
      write: (text) => child.write(text),
      // With `encoding: null` the data is a Buffer, whatever the typings say.
      onData: (listener) => void child.onData((data) => listener(data as unknown as Buffer)),
      onExit: (listener) => void child.onExit(listener),
      close: () => child.kill('SIGKILL'),
    }
    this.running.add(pty)
    pty.onExit(() => this.running.delete(pty))
    return pty
  }

  /** Resolves once the program on each has exited. More can be opened afterwards. */
  async closeAll(): Promise<void> {
    const exits = [...this.running].map((pty) => new Promise<void>((exited) => pty.onExit(exited)))
    for (const pty of this.running) pty.close()
    await Promise.all(exits)
  }
}
