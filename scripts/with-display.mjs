// Runs one command as `npm test` runs the tests, but always on a virtual display of its own:
//   node scripts/with-display.mjs npx playwright test e2e/canvas.spec.ts
import { run } from './setup/commands.mjs'
import { displayRequirements } from './setup/requirements.mjs'
import { runScript, ScriptFailure } from './setup/script.mjs'
import { ensureSystemPackages } from './setup/system-packages.mjs'
import { provideTmux, tmuxForTests } from './setup/tmux.mjs'
import { withVirtualDisplay } from './setup/virtual-display.mjs'

await runScript(async () => {
  const [command, ...args] = process.argv.slice(2)
  if (!command) throw new ScriptFailure('usage: node scripts/with-display.mjs COMMAND [ARGUMENT...]', 2)
  if (process.platform !== 'linux') throw new ScriptFailure('a virtual display needs Linux')

  await ensureSystemPackages(displayRequirements)
  provideTmux()
  tmuxForTests()
  return withVirtualDisplay((env) => run(command, args, { cwd: process.cwd(), env }))
})
