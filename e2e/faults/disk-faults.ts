import assert from 'node:assert/strict'
import { copyFileSync, readdirSync, renameSync, statSync, truncateSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Action, checkList, moveShell, runByCli, sendByCli } from './actions'
import type { Chance } from './chance'
import { checkTyping } from './checks'
import { eventually } from './eventually'
import type { Rig } from './rig'

/** Room for the note that a log shows in their place. */
const LEAST_CUT_BYTES = 100

function truncate(path: string, chance: Chance) {
  const kept = chance.pick([0, chance.below(1000), chance.below(1000)]) / 1000
  truncateSync(path, Math.floor(Math.max(0, statSync(path).size - LEAST_CUT_BYTES) * kept))
}

function segmentsOf({ sandbox }: Rig, id: string) {
  const folder = join(sandbox.dataDir, 'sessions', id, 'output-v1')
  const names = readdirSync(folder).filter((name) => name.endsWith('.log'))
  return names.toSorted().map((name) => join(folder, name))
}

/** A file that is being replaced as the disk fills gives its room back, and the layout may still fit there. */
async function fillUntilUnsaved(rig: Rig, chance: Chance) {
  const isRefused = async () => /could not be saved/.test((await rig.app.notices()).join())
  for (let fills = 0; fills < 3 && !(await isRefused()); fills++) {
    rig.machine.fillDisk()
    await moveShell(rig, chance)
    await eventually(async () => (await isRefused()) || rig.checkSaved())
  }
}

/** Work goes on where it needs no disk, and is refused with the cause where it does. */
async function useWithoutDisk(rig: Rig, chance: Chance, cause: RegExp) {
  await rig.expectNotice(new RegExp(`layout could not be saved\\s+.*${cause.source}`, 'i'))
  const refused = () => assert.rejects(rig.app.cli('run', '--', 'true'), new RegExp(cause, 'i'))
  const reconnect = async () => rig.killControlClient(await rig.controlClientPid())
  await Promise.all([
    ...rig.printers.map((printer) => printer.burst()),
    refused(),
    chance.pick([sendByCli, checkList, checkTyping, checkTyping, reconnect, reconnect])(rig),
  ])
}

const TRUNCATIONS: Record<string, Action> = {
  async 'the workspace, under a running app'(rig, chance) {
    const kept = () =>
      readdirSync(dirname(rig.workspaceFile)).filter((name) => name.includes('.kept-')).length
    const before = kept()
    // A save that is already under way replaces the cut file with a whole one, so that cut misses.
    for (let cuts = 0; cuts < 3 && kept() === before; cuts++) {
      truncate(rig.workspaceFile, chance)
      await moveShell(rig, chance)
      await rig.expectSaved()
    }
    await rig.expectNotice(/damaged[^]*main\.json/)
  },
  async 'the workspace, as in a power cut'(rig, chance) {
    await moveShell(rig, chance)
    await rig.expectSaved()
    await rig.app.kill()
    truncate(rig.workspaceFile, chance)
    await rig.app.launch()
    await rig.expectNotice(/workspace file could not be read/)
  },
  async 'a record'(rig, chance) {
    const path = join(
      rig.sandbox.dataDir,
      'sessions',
      chance.pick([rig.idler, rig.printers[0].id]),
      'record.json',
    )
    truncate(path, chance)
    await checkList(rig)
    await rig.expectTold(/damaged[^]*record\.json/)
    await eventually(() => assert.equal(statSync(path).size, statSync(`${path}.last-good`).size))
  },
  async 'the settings'(rig, chance) {
    // An empty file is a valid one.
    truncateSync(join(rig.sandbox.dataDir, 'settings.json'), 1 + chance.below(40))
    await rig.expectNotice(/Check settings\.json/)
    rig.writeSettings()
  },
  async 'a script'(rig, chance) {
    const runtime = join(rig.sandbox.dataDir, 'runtime')
    const name = chance.pick(['log-writer.sh', 'trim-logs.sh', 'wrapper.sh'])
    // A shell reads its script as it goes, so the copy that running sessions have open is left whole.
    for (const release of readdirSync(runtime)) {
      const path = join(runtime, release, name)
      copyFileSync(path, `${path}.copy`)
      truncate(`${path}.copy`, chance)
      renameSync(`${path}.copy`, path)
    }
    await runByCli(rig)
    await rig.expectLogged(/script was damaged/)
  },
  async 'the log that is being written'(rig, chance) {
    const printer = chance.pick(rig.printers)
    const apologies = async () => (await printer.recentLines()).filter((line) => /earlier output/.test(line))
    truncate(segmentsOf(rig, printer.id).at(-1)!, chance)
    printer.excuseRun('current')
    const before = (await apologies()).length
    // The writer finds out at the end of its round.
    await eventually(async () => {
      await printer.burst()
      assert.ok((await apologies()).length > before, 'The log does not say that it was cut short')
    })
  },
  async 'an older part of a log'(rig, chance) {
    const printer = chance.pick(rig.printers)
    const closed = segmentsOf(rig, printer.id).at(-2)
    if (!closed) return TRUNCATIONS['the log that is being written']!(rig, chance)
    truncate(closed, chance)
    printer.excuseRun('previous')
    assert.match((await printer.recentLines()).join(), /missing here, because .* cut short/)
  },
}

export const DISK_FAULTS: Record<string, Action> = {
  async 'full-disk'(rig, chance) {
    await fillUntilUnsaved(rig, chance)
    await useWithoutDisk(rig, chance, /(no space left|disk is (not )?full)/)
    rig.machine.freeDisk()
    for (const printer of rig.printers) printer.excuseUnchecked()
  },
  async 'read-only'(rig, chance) {
    rig.machine.makeReadOnly()
    await moveShell(rig, chance)
    await useWithoutDisk(rig, chance, /read-only/)
    rig.machine.makeWritable()
  },
  async truncate(rig, chance) {
    const what = chance.pick(Object.keys(TRUNCATIONS))
    rig.story.push(what)
    await TRUNCATIONS[what]!(rig, chance)
  },
}
