import { copyFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { inProject } from '../setup/project.mjs'

/**
 * The deb links its executable into /usr/bin and an AppImage runs it, so on Linux that name goes to the
 * `tundra` command, and Electron becomes `tundra-app`.
 * @param {import('electron-builder').AfterPackContext} context
 */
export default function afterPack({ appOutDir, electronPlatformName, packager }) {
  // Electron's demo comes along with an unpacked runtime.
  rmSync(join(packager.getResourcesDir(appOutDir), 'default_app.asar'), { force: true })
  if (electronPlatformName !== 'linux') return
  renameSync(join(appOutDir, 'tundra'), join(appOutDir, 'tundra-app'))
  copyFileSync(inProject('assets/linux/tundra.sh'), join(appOutDir, 'tundra'))
}
