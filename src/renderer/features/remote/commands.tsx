import { Laptop, Server } from 'lucide-react'
import type { Point } from '../../../shared/geometry'
import { type HostId, LOCAL_HOST } from '../../../shared/session'
import { parseTarget, requireTarget } from '../../../shared/ssh-target'
import { newTerminal } from '../../nodes/terminal/lifecycle'
import { tundra } from '../../state/bridge'
import type { Section } from '../../state/commands'
import { activeWorkspace, updateWorkspace } from '../../state/layout'
import { useSessions } from '../../state/sessions'
import { showNotice } from '../../ui/notices'
import { type Choice, pick } from '../../ui/pick'

const THIS_MACHINE: Choice<HostId> = {
  value: LOCAL_HOST,
  title: 'This machine',
  icon: <Laptop aria-hidden />,
}

async function pickHost(title: string, first: Choice<HostId>[] = []): Promise<HostId | null> {
  const used = Object.values(useSessions.getState().byId).map(({ host }) => host)
  const hosts = [...new Set([...used.toReversed(), ...(await tundra.remote.hosts())])]
  const icon = <Server aria-hidden />
  const choices = hosts.filter((host) => host !== LOCAL_HOST).map((value) => ({ value, title: value, icon }))
  const host = await pick({
    title,
    placeholder: 'A host from your SSH config, or user@host:port',
    whenNone: 'Your SSH config names no host. Type one to connect to.',
    choices: [...first, ...choices],
    fromText: (value) => ({
      value,
      icon,
      title: `Connect to ${value}`,
      detail: parseTarget(value) ? undefined : 'Not a host name',
    }),
  })
  if (host) requireTarget(host)
  return host
}

async function newRemoteTerminal(at?: Point): Promise<void> {
  const host = await pickHost('New remote terminal')
  if (!host) return
  showNotice({ key: 'connecting', tone: 'info', title: `Opening a terminal on ${host}…` })
  await newTerminal({ host }, at)
}

async function chooseDefaultHost(): Promise<void> {
  const { id } = activeWorkspace()
  const host = await pickHost('Default host', [THIS_MACHINE])
  if (!host) return
  updateWorkspace(id, { defaultHost: host === LOCAL_HOST ? null : host })
  const where = host === LOCAL_HOST ? 'this machine' : host
  showNotice({ key: 'default host', tone: 'info', title: `New terminals in this workspace open on ${where}` })
}

export const remoteCommands: Section = {
  menu: 'File',
  commands: [
    { id: 'newRemoteTerminal', title: 'New remote terminal…', run: newRemoteTerminal },
    {
      id: 'newLocalTerminal',
      title: 'New local terminal',
      when: () => activeWorkspace().defaultHost,
      run: (at) => newTerminal({ host: LOCAL_HOST }, at),
    },
    { id: 'defaultHost', title: 'Set default host…', run: chooseDefaultHost },
  ],
}
