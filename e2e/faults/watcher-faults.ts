import assert from 'node:assert/strict'
import { readFileSync, watch } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { askService } from '../../src/core/service/socket'
import { countControlClients, watchersOf } from '../../src/core/testing/watcher'
import type { Action } from './actions'
import { eventually } from './eventually'
import type { Rig } from './rig'

/** In the middle of a handover, a process may have left by itself just before. */
function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error
  }
}

/** Gives the watcher's pid, once it has attached. */
async function quitToWatcher(rig: Rig) {
  await rig.app.quit()
  const pid = await eventually(async () => {
    const status = await askService(rig.sandbox.dataDir, 'status')
    return status?.role === 'watcher' ? status.pid : assert.fail('No watcher has taken over')
  })
  await rig.controlClientPid()
  return pid
}

/** Resolves when a file of that name comes or goes. */
function changeOf(folder: string, name: string) {
  return new Promise<void>((resolve) => {
    const watcher = watch(folder, (_change, changed) => {
      if (changed !== name) return
      watcher.close()
      resolve()
    })
  })
}

/** Each ends with the app open again, as the only service and with tmux's only control client. */
function acrossHandovers(fault: Action): Action {
  return async (rig, chance) => {
    const counts = countControlClients(rig.sandbox)
    await fault(rig, chance)
    await eventually(() => assert.deepEqual(watchersOf(rig.sandbox), []))
    assert.equal((await askService(rig.sandbox.dataDir, 'status'))?.role, 'app')
    assert.deepEqual(new Set(counts()), new Set([1]), 'tmux had a second control client')
  }
}

export const WATCHER_FAULTS: Record<string, Action> = {
  'kill-watcher': acrossHandovers(async (rig) => {
    const watcher = await quitToWatcher(rig)
    // The watcher has to mend both, however early they come, and its notice has to outlive it.
    await rig.killControlClient(await rig.controlClientPid())
    process.kill(rig.serverPid(), 'SIGSTOP')
    const handover = join(rig.sandbox.dataDir, 'handover.json')
    // A CLI call that races this fault may resume the server first, and then it says so itself.
    await eventually(() => assert.match(readFileSync(handover, 'utf8') + rig.app.cliWarnings, /was stopped/))
    process.kill(watcher, 'SIGKILL')
    await rig.printers[0].burst()
    await rig.app.launch()
    await rig.expectTold(/tmux server was stopped/)
    await rig.expectLogged(new RegExp(`Process ${watcher} ended without handing`))
  }),

  'kill-in-quit': acrossHandovers(async (rig, chance) => {
    const [victim, delayMs] = [chance.pick(['watcher', 'watcher', 'app']), chance.below(150)]
    rig.story.push(`the ${victim}`)
    const { dataDir } = rig.sandbox
    // The app gives up Electron's lock as its last steps begin, and the service's when they are done.
    const begun = victim === 'app' ? changeOf(join(dataDir, 'electron'), 'SingletonLock') : null
    const quitting = rig.app.quit()
    await (begun ??
      eventually(async () => assert.equal((await askService(dataDir, 'status'))?.role, 'watcher')))
    await setTimeout(delayMs)
    for (const pid of victim === 'app' ? [rig.app.pid] : watchersOf(rig.sandbox)) signal(pid, 'SIGKILL')
    await Promise.all([quitting, rig.printers[0].burst()])
    await rig.app.launch()
  }),

  'kill-in-launch': acrossHandovers(async (rig, chance) => {
    const [name, delayMs] = [chance.pick(['SIGKILL', 'SIGKILL', 'SIGSTOP'] as const), chance.below(20)]
    rig.story.push(name)
    const watcher = await quitToWatcher(rig)
    // The watcher starts to hand over when it sees Electron's lock.
    const begun = changeOf(join(rig.sandbox.dataDir, 'electron'), 'SingletonLock')
    const fault = begun.then(() => setTimeout(delayMs)).then(() => signal(watcher, name))
    await Promise.all([rig.app.launch(), fault, rig.printers[0].burst()])
    // One that was stopped after it had let go holds nothing, so nobody has had a reason to resume it.
    if (name === 'SIGSTOP') signal(watcher, 'SIGCONT')
  }),
}
