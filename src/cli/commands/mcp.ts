import type { Command } from 'commander'
import type { Context } from '../context'

export function addMcp(program: Command, context: Context): void {
  program
    .command('mcp')
    .description('serve the Model Context Protocol on standard input and output')
    .action(async () => {
      // Loaded on demand: the SDK takes longer to load than most commands take to run.
      const { serve } = await import('../mcp/server')
      await serve(context.sessions(), context.tasks())
    })
}
