/** The AppImage that this process runs from. One that merely started our terminal leaves the same variables. */
export function findAppImage({ APPIMAGE, APPDIR }: NodeJS.ProcessEnv, execPath: string): string | null {
  return APPIMAGE && APPDIR && execPath.startsWith(`${APPDIR}/`) ? APPIMAGE : null
}

/** The command line that runs this release's CLI, also after this process has gone. `script` is bin/tundra.js. */
export function cliCommand(script: string): string[] {
  const appImage = findAppImage(process.env, process.execPath)
  // Its mount has a new name on each launch.
  if (appImage) return [appImage]
  const asNode = process.versions.electron ? ['/usr/bin/env', 'ELECTRON_RUN_AS_NODE=1'] : []
  return [...asNode, process.execPath, script]
}
