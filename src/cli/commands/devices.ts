import type { Command } from 'commander'
import { withService } from '../../core/service/start-watcher'
import type { Device } from '../../shared/bridge/devices'
import { reportingCommand } from '../arguments'
import type { Context } from '../context'
import { print, table } from '../print'

/** White on black whatever the terminal's colours are, since the blocks are the code's light squares. */
async function qrLines(url: string): Promise<string[]> {
  const { renderUnicodeCompact } = await import('uqr')
  const rows = renderUnicodeCompact(url, { border: 2 }).split('\n')
  return process.stdout.isTTY ? rows.map((row) => `\x1b[38;5;231;48;5;16m${row}\x1b[0m`) : rows
}

const rowOf = ({ id, name, readOnly, connected, lastSeenAt }: Device): string[] => [
  id,
  name,
  readOnly ? 'read-only' : 'full',
  connected ? 'connected' : new Date(lastSeenAt).toLocaleString(),
]

export function addDevices(program: Command, context: Context): void {
  reportingCommand(
    program,
    'pair',
    'show a code that lets a phone or a browser in, once and for five minutes',
  )
    .option('--read-only', 'it can watch, and change nothing')
    .action(async ({ readOnly = false }: { readOnly?: boolean }, command: Command) => {
      const pairing = await withService(context.installation(), (service) =>
        service.call('devices.pair', { readOnly }),
      )
      const { url, code } = pairing
      const warning = readOnly
        ? 'The device can read all that your terminals show.'
        : 'The device can run anything as you.'
      print(command, pairing, [
        ...(await qrLines(url)),
        `Scan this, or open ${new URL(url).origin} and enter ${code}`,
        `It works once, for five minutes. ${warning}`,
      ])
    })

  reportingCommand(program, 'devices', 'list the paired devices')
    .option('--revoke <id>', 'first disconnect this one for good')
    .action(async ({ revoke }: { revoke?: string }, command: Command) => {
      const devices = await withService(context.installation(), async (service) => {
        if (revoke !== undefined) await service.call('devices.revoke', revoke)
        return service.call('devices.list')
      })
      if (devices.length === 0) print(command, [], [], ['No devices'])
      else print(command, devices, table([['ID', 'NAME', 'ACCESS', 'LAST SEEN'], ...devices.map(rowOf)]))
    })
}
