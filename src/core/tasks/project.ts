// A repository's tundra.json, and the user's approval of the commands in it.
import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { z } from 'zod'
import { messageOf } from '../../shared/errors'
import { type Project, projectSchema } from '../../shared/tasks'
import type { Host } from '../hosts/host'
import type { Installation } from '../installation'
import { parseJson } from '../storage/files'
import type { Format } from '../storage/stored-file'

const LARGEST_FILE = 256 * 1024

const approvals: Format<{ approved: string[] }> = {
  version: 1,
  schema: z.object({ approved: z.array(z.string()) }),
}
const approvalsPath = ({ dataDir }: Installation): string => join(dataDir, 'approvals.json')
const readApprovals = (installation: Installation): string[] =>
  installation.files.load(approvalsPath(installation), approvals).value?.approved ?? []

async function readSmallText(host: Host, path: string): Promise<string | null> {
  const [file] = await host.stat([path])
  if (!file) return null
  if (file.kind !== 'file' || file.size > LARGEST_FILE)
    throw new Error(`${path} cannot be used: it must be a file of at most ${LARGEST_FILE / 1024} KiB`)
  return new TextDecoder().decode((await host.readBytes(path, 0, file.size)) ?? undefined)
}

function parseProject(path: string, text: string): z.output<typeof projectSchema> {
  try {
    const { data, error } = projectSchema.safeParse(parseJson(text) ?? {})
    if (data) return data
    const { path: keys, message } = error.issues[0]!
    throw new Error(keys.length > 0 ? `${keys.join('.')}: ${message}` : message)
  } catch (error) {
    throw new Error(`${path} cannot be used: ${messageOf(error)}`, { cause: error })
  }
}

/** Reads the file in `folder`, if there is one. An approval holds for these commands in `repo` and its worktrees. */
export async function readProject(
  installation: Installation,
  host: Host,
  folder: string,
  repo: string,
): Promise<Project> {
  const path = join(folder, 'tundra.json')
  const [text, included] = await Promise.all([
    readSmallText(host, path),
    readSmallText(host, join(folder, '.worktreeinclude')),
  ])
  const { setup, copy, terminals } = parseProject(path, text ?? '')
  const commands = JSON.stringify([host.id, repo, setup, terminals.map(({ command }) => command)])
  const fingerprint = createHash('sha256').update(commands).digest('hex')
  return {
    setup,
    terminals,
    copy: [...copy, ...(included?.split(/\r?\n/) ?? [])],
    fingerprint,
    isApproved: (!setup && terminals.length === 0) || readApprovals(installation).includes(fingerprint),
  }
}

export function approve(installation: Installation, fingerprint: string): Promise<void> {
  return installation.local.withLock('approvals', () => {
    const approved = [...new Set([...readApprovals(installation), fingerprint])]
    return installation.files.save(approvalsPath(installation), { approved }, approvals)
  })
}
