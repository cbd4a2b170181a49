import { spawnSync } from 'node:child_process'
import type { Command } from 'commander'
import { type Context, logIn } from '../context'

export function addAttach(program: Command, context: Context): void {
  program
    .command('attach')
    .description('use a session from this terminal; Ctrl-B then D leaves it running')
    .argument('<session>', 'an id, a name or a pid')
    .action(async (reference: string) => {
      const sessions = context.sessions()
      const id = await sessions.find(reference)
      if (!process.stdin.isTTY) throw new Error('attach needs a terminal. In a script, use send and read.')
      if (id === process.env.TUNDRA_SESSION)
        throw new Error('A session cannot be attached from inside itself')
      await logIn(context, sessions.record(id)!.host)
      const { server } = await sessions.wake(id)
      const [client = '', ...args] = await server.host.inTerminal(
        await server.attachArgv('attach', '-t', `=${id}`),
      )
      const env = { ...(await context.installation().local.environment()), TERM: process.env.TERM }
      const { status, error } = spawnSync(client, args, { env, stdio: 'inherit' })
      if (error) throw error
      process.exitCode = status ?? 1
    })
}
