// Runs the tests in e2e/vm against the built product, in a VM with cgroup v2, systemd and zram. See docs/internals/memory.md.
//   npm run test:vm -- [PATTERN]     runs only the tests whose names match
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ensureBuild } from './setup/build.mjs'
import { stopSignals } from './setup/commands.mjs'
import { ensureNpmPackages } from './setup/npm-packages.mjs'
import { inProject } from './setup/project.mjs'
import { vmRequirements } from './setup/requirements.mjs'
import { runScript, say, ScriptFailure } from './setup/script.mjs'
import { ensureSystemPackages } from './setup/system-packages.mjs'
import { provideTmux } from './setup/tmux.mjs'
import { ensureVmImage, makeDisk } from './setup/vm-image.mjs'

const LONGEST_RUN_MS = 20 * 60_000
const PRODUCT = ['package.json', 'bin', 'out/cli', 'vendor/tmux', 'node_modules/node-pty']

/**
 * Fills the folder that the VM has as /opt: Node, the product, the tests and the script that runs them.
 * @param {string} folder
 * @param {string} pattern
 */
async function stage(folder, pattern) {
  for (const path of PRODUCT.filter((part) => existsSync(inProject(part))))
    cpSync(inProject(path), join(folder, 'tundra', path), { recursive: true, dereference: true })
  cpSync(process.execPath, join(folder, 'bin/node'), { dereference: true })
  cpSync(inProject('e2e/vm/run.sh'), join(folder, 'run.sh'))
  writeFileSync(join(folder, 'pattern'), pattern)
  const { build } = await import('vite')
  const input = ['sessions', 'logins'].map((name) => inProject('e2e/vm', `${name}.ts`))
  const output = { entryFileNames: '[name].mjs', chunkFileNames: '[name].mjs' }
  await build({
    configFile: false,
    logLevel: 'warn',
    build: {
      ssr: true,
      outDir: join(folder, 'tests'),
      emptyOutDir: false,
      rolldownOptions: { input, output },
    },
  })
}

/**
 * Boots the VM, and passes on what its tests print. It has no network, and its disks are left unchanged.
 * @param {string} image
 * @param {string} scratch
 */
async function boot(image, scratch) {
  const options = [
    // Emulated, since KVM inside another VM can be present and yet hang.
    ['-accel', 'tcg,thread=multi', '-smp', '2', '-m', '1536'],
    ['-nodefaults', '-nic', 'none', '-display', 'none', '-no-reboot', '-snapshot'],
    ['-serial', 'file:console.log', '-serial', 'stdio'],
    ['-kernel', join(image, 'vmlinuz'), '-initrd', join(image, 'initrd.img')],
    ['-append', 'root=/dev/vda rw console=ttyS0 quiet panic=-1'],
    ['-drive', `file=${join(image, 'disk.img').replaceAll(',', ',,')},format=raw,if=virtio`],
    ['-drive', 'file=opt.img,format=raw,if=virtio'],
  ]
  const qemu = spawn('qemu-system-x86_64', options.flat(), {
    cwd: scratch,
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: LONGEST_RUN_MS,
  })
  for (const signal of stopSignals) process.on(signal, () => qemu.kill(signal))
  const printed = { tests: '', qemu: '' }
  qemu.stdout.on('data', (bytes) => (printed.tests += bytes)).pipe(process.stdout)
  qemu.stderr.on('data', (bytes) => (printed.qemu += bytes))
  await once(qemu, 'close')
  return printed
}

await runScript(async () => {
  if (process.platform !== 'linux' || process.arch !== 'x64' || !existsSync('/etc/debian_version'))
    throw new ScriptFailure('the VM can be built and run only on Debian for x86-64')
  provideTmux()
  await ensureSystemPackages(vmRequirements)
  await ensureNpmPackages()
  await ensureBuild()
  const image = await ensureVmImage()

  const scratch = mkdtempSync(join(tmpdir(), 'tundra-vm-'))
  try {
    await stage(join(scratch, 'opt'), process.argv[2] ?? '')
    await makeDisk(join(scratch, 'opt'), join(scratch, 'opt.img'))
    say('starting the VM')
    const printed = await boot(image, scratch)
    const code = /^the tests ended with (\d+)/m.exec(printed.tests)?.[1]
    if (!code) {
      const log = join(scratch, 'console.log')
      const kernel = existsSync(log) ? readFileSync(log, 'utf8').slice(-4000) : ''
      throw new ScriptFailure(`the VM stopped before its tests had ended.\n${printed.qemu}${kernel}`)
    }
    if (code !== '0') throw new ScriptFailure('a test failed in the VM')
    if (!/ pass [1-9]/.test(printed.tests)) throw new ScriptFailure('no test ran in the VM')
    return 0
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
})
