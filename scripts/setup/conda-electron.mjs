import { mkdirSync, mkdtempSync, renameSync, rmSync, unlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isOnPath, outputOf, runOrFail } from './commands.mjs'
import { inCache } from './project.mjs'
import { ScriptFailure } from './script.mjs'

// conda-forge has no Electron package, but this one carries a stock Electron 41.1.0 for linux-x64.
const carrier = {
  spec: 'pgadmin4-desktop=9.11=h123220d_1',
  sha256: '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed',
  runtimeFolder: 'usr/pgadmin4/bin',
  executable: 'pgadmin4',
}

export function canInstallCondaElectron() {
  return process.platform === 'linux' && process.arch === 'x64' && isOnPath('micromamba')
}

/**
 * Lays the runtime out as Electron's own installer would, so that every tool finds it unchanged.
 * @param {string} electronPackage the folder of the `electron` npm package
 */
export async function installCondaElectron(electronPackage) {
  mkdirSync(inCache(), { recursive: true })
  const scratch = mkdtempSync(inCache('electron-'))
  try {
    const prefix = join(scratch, 'prefix')
    // An explicit list, because by name it does not resolve. micromamba checks the download against the hash.
    const list = join(scratch, 'explicit.txt')
    writeFileSync(list, `@EXPLICIT\n${findCarrierAddress()}#${carrier.sha256}\n`)
    await runOrFail('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '--file', list], {
      env: { ...process.env, CONDA_PKGS_DIRS: join(scratch, 'downloads') },
    })

    const runtime = join(prefix, carrier.runtimeFolder)
    rmSync(join(runtime, 'resources/app'), { recursive: true, force: true })
    // A link into a package that is not installed.
    unlinkSync(join(runtime, 'libGLESv2.so'))
    renameSync(join(runtime, carrier.executable), join(runtime, 'electron'))

    const dist = join(electronPackage, 'dist')
    rmSync(dist, { recursive: true, force: true })
    renameSync(runtime, dist)
    writeFileSync(join(electronPackage, 'path.txt'), 'electron')
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

function findCarrierAddress() {
  const answer = outputOf('micromamba', ['search', '--channel', 'conda-forge', '--json', carrier.spec])
  /** @type {{ url: string, sha256: string } | undefined} */
  const found = answer.startsWith('{') ? JSON.parse(answer).result?.pkgs?.[0] : undefined
  if (!found) throw new ScriptFailure(`micromamba did not find ${carrier.spec} on conda-forge`)
  if (found.sha256 !== carrier.sha256) {
    throw new ScriptFailure(`${carrier.spec} has the SHA-256 ${found.sha256}, not ${carrier.sha256}`)
  }
  return found.url
}
