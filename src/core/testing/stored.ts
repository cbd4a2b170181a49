import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Sandbox } from './sandbox'

/** A fixture is a folder as that format's release left it at a reboot, with @ROOT@ for the sandbox. */
export function installFixture({ root }: Sandbox, fixture: string, folder: string) {
  cpSync(join('e2e/fixtures', fixture), folder, { recursive: true })
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const path = join(folder, name)
    if (statSync(path).isFile())
      writeFileSync(path, readFileSync(path, 'latin1').replaceAll('@ROOT@', root), 'latin1')
  }
}
