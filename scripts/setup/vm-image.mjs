// Builds the disk of the test VM: this machine's Debian release, with systemd, zram and one ordinary user.
import { createHash } from 'node:crypto'
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { outputOf, runOrFail } from './commands.mjs'
import { inCache } from './project.mjs'
import { say, ScriptFailure } from './script.mjs'

const PACKAGES = [
  'linux-image-cloud-amd64',
  'systemd-sysv',
  'systemd-zram-generator',
  'dbus',
  'dbus-user-session',
  'libpam-systemd',
  'login',
  'udev',
  'kmod',
  'procps',
  'tmux',
  'libstdc++6',
  'libatomic1',
]

/** At boot, the VM runs `run.sh` from its second disk as root, and then powers off. */
const FILES = {
  'etc/systemd/zram-generator.conf': '[zram0]\nzram-size = ram\ncompression-algorithm = zstd\n',
  'etc/systemd/system/suite.service': `[Unit]
After=multi-user.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'mount -o ro /dev/vdb /opt && sh /opt/run.sh >/dev/ttyS1 2>&1'
[Install]
WantedBy=multi-user.target
`,
}
const SET_UP = 'useradd --create-home --uid 1000 --shell /bin/bash tester && systemctl enable suite.service'

/** The Debian archives that this machine installs from, as lines of a sources.list. */
function debianSources() {
  const format = 'deb $(REPO_URI) $(RELEASE) main'
  const filter = ['Origin: Debian', 'Component: main', 'Identifier: Packages']
  const lines = outputOf('apt-get', ['indextargets', '--format', format, ...filter]).split('\n')
  return [...new Set(lines.filter(Boolean))]
}

/** @param {string} folder */
async function build(folder) {
  if (process.getuid?.() !== 0) throw new ScriptFailure('building the VM needs root, once')
  if (debianSources().length === 0) await runOrFail('apt-get', ['update', '-qq'])
  const sources = debianSources()
  if (sources.length === 0)
    throw new ScriptFailure("the VM is built from Debian's packages, and apt has none")

  say('building the VM, which takes some minutes')
  const draft = `${folder}.draft`
  const root = join(draft, 'root')
  rmSync(dirname(folder), { recursive: true, force: true })
  mkdirSync(draft, { recursive: true })
  // The machine's proxy and similar options, but not its hooks, which name programs that the VM lacks.
  const aptOptions = outputOf('apt-config', ['dump', '--no-empty', 'Acquire::http', 'Acquire::https'])
  await runOrFail('mmdebstrap', [
    '--variant=apt',
    `--include=${PACKAGES.join()}`,
    ...aptOptions.split('\n').flatMap((option) => (option ? `--aptopt=${option}` : [])),
    ...['Check-Date', 'Check-Valid-Until'].flatMap((name) =>
      outputOf('apt-config', ['dump', `Acquire::${name}`]).includes('"false"')
        ? `--aptopt=Acquire::${name} "false"`
        : [],
    ),
    sources[0]?.split(' ')[2] ?? '',
    root,
    ...sources,
  ])
  for (const [path, text] of Object.entries(FILES)) writeFileSync(join(root, path), text)
  await runOrFail('chroot', [root, '/bin/sh', '-c', SET_UP])
  for (const name of ['vmlinuz', 'initrd.img']) copyFileSync(join(root, name), join(draft, name))
  await makeDisk(root, join(draft, 'disk.img'))
  rmSync(root, { recursive: true })
  renameSync(draft, folder)
}

/**
 * Writes a sparse disk that holds the folder's contents.
 * @param {string} folder
 * @param {string} file
 */
export function makeDisk(folder, file) {
  return runOrFail('/sbin/mke2fs', ['-q', '-t', 'ext4', '-d', folder, file, '1500M'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  })
}

/** @returns {Promise<string>} the folder with `vmlinuz`, `initrd.img` and `disk.img` */
export async function ensureVmImage() {
  const recipe = createHash('sha256').update(JSON.stringify([PACKAGES, FILES, SET_UP]))
  const folder = inCache('vm', recipe.digest('hex').slice(0, 12))
  if (!existsSync(folder)) await build(folder)
  return folder
}
