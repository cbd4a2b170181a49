import { createHash } from 'node:crypto'
import { dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import QuickLRU from 'quick-lru'
import { type Change, listChanges, readFileDiff, totalsOf } from '../../core/git/changes'
import { Git } from '../../core/git/git'
import { type Base, findCheckout, guessBase } from '../../core/git/repository'
import { taskAt, taskDir, type TaskRecord } from '../../core/git/task-records'
import type { Host } from '../../core/hosts/host'
import type { Installation } from '../../core/installation'
import { KeyedQueue } from '../../core/scheduling/queues'
import type { Format } from '../../core/storage/stored-file'
import type { Handlers } from '../../shared/bridge'
import type { CanvasNode } from '../../shared/layout'
import { worktreeOf } from '../../shared/node-formats'
import {
  type Changes,
  type Comment,
  fileOf,
  findAnchor,
  linesOf,
  MOST_COMMENTS,
  MOST_LISTED_FILES,
  type Notes,
  notesSchema,
  reviewMessage,
} from '../../shared/review'
import type { SessionId } from '../../shared/session'
import type { Folder } from '../../shared/tasks'
import type { Client } from '../clients/client'
import type { Clients } from '../clients/clients'
import type { WorkspaceStore } from '../layout/workspace-store'
import type { Editing } from '../links/links'

const format: Format<Notes> = { version: 1, schema: notesSchema }

/** A client asks every few seconds while it shows a review, so what is older than this belongs to none. */
const REMEMBER_MS = 30_000

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16)
const keyOf = ({ host, folder }: Folder): string => hashOf(`${host}\0${folder}`)

interface Parts {
  installation: Installation
  clients: Clients
  workspaces: WorkspaceStore
  editing: Editing
  tell: (id: SessionId, text: string) => Promise<void>
}

/** The changes of a worktree as a review shows them, and the comments and marks that the user has made there. */
export class Reviews {
  private readonly listings = new QuickLRU<string, Change[]>({ maxSize: 20, maxAge: REMEMBER_MS })
  private readonly guessedBases = new QuickLRU<string, { base: Base; branch: string | null }>({
    maxSize: 20,
    maxAge: REMEMBER_MS,
  })
  private readonly writes = new KeyedQueue()

  constructor(private readonly parts: Parts) {}

  handlersFor(client: Client): Handlers['reviews'] {
    const allowed = (place: Folder): Folder => this.requireAllowed(client, place)
    return {
      find: async ({ host, folder }) => ({
        host,
        folder: (await findCheckout(await this.hostOf(host), folder)).top,
      }),
      changes: (place, known) =>
        this.changes(allowed(place)).then((changes) => (changes.stamp === known ? null : changes)),
      file: async (place, path) =>
        readFileDiff(await this.gitOf(allowed(place)), await this.requireChange(place, path)),
      edit: async (place, path, line) => {
        const file = join(place.folder, (await this.requireChange(place, path)).path)
        return this.parts.editing.open(
          await this.hostOf(place.host),
          place.folder,
          { path: file, line },
          client,
        )
      },
      notes: (place) => this.notes(allowed(place)),
      saveComment: (place, comment) =>
        this.change(place, ({ comments }) => {
          const others = comments.filter(({ id }) => id !== comment.id)
          if (others.length >= MOST_COMMENTS)
            throw new Error(`A review holds at most ${MOST_COMMENTS} comments. Send these first.`)
          return { comments: [...others, comment] }
        }),
      deleteComment: (place, id) =>
        this.change(place, ({ comments }) => ({ comments: comments.filter((each) => each.id !== id) })),
      markViewed: (place, path, stamp) =>
        this.change(place, ({ viewed }) => ({
          viewed: [...viewed.filter((mark) => mark.path !== path), ...(stamp ? [{ path, stamp }] : [])].slice(
            -MOST_LISTED_FILES,
          ),
        })),
      send: (place, id) => this.send(place, id),
    }
  }

  /** A read-only device sees the tasks and the reviews that are there, and cannot have git run in any other folder. */
  private requireAllowed({ transport }: Client, place: Folder): Folder {
    const isShown = (node: CanvasNode): boolean => isDeepStrictEqual(worktreeOf(node), place)
    if (
      !transport.browser?.readOnly ||
      this.taskOf(place) ||
      Object.values(this.parts.workspaces.layout.nodes).some(isShown)
    )
      return place
    throw new Error('This device is read-only, and can see only the reviews that are open')
  }

  private async hostOf(id: string): Promise<Host> {
    return (await this.parts.installation.servers(id)).host
  }

  private async gitOf({ host, folder }: Folder): Promise<Git> {
    return new Git(await this.hostOf(host), folder)
  }

  private taskOf({ host, folder }: Folder): TaskRecord | undefined {
    const task = taskAt(this.parts.installation, host, folder)
    return task?.worktree === folder ? task : undefined
  }

  private async list(place: Folder): Promise<{ base: Base; branch: string | null; changes: Change[] }> {
    const [git, key, task] = [await this.gitOf(place), keyOf(place), this.taskOf(place)]
    const guessed = this.guessedBases.get(key)
    const base: Base =
      task?.base ?? guessed?.base ?? (await findCheckout(git.host, place.folder).then(() => guessBase(git)))
    const { branch, changes } = await listChanges(git, base).catch(async (error: unknown) => {
      // This names the cause if the folder has gone.
      await findCheckout(git.host, place.folder)
      throw error
    })
    if (guessed && guessed.branch !== branch && this.guessedBases.delete(key)) return this.list(place)
    if (!task && !guessed) this.guessedBases.set(key, { base, branch })
    this.listings.set(key, changes)
    return { base, branch, changes }
  }

  private async changes(place: Folder): Promise<Changes> {
    const { base, branch, changes } = await this.list(place)
    const first = changes.slice(0, MOST_LISTED_FILES)
    const host = await this.hostOf(place.host)
    const infos = await host.stat(first.map(({ path }) => join(place.folder, path)))
    const listed = first.map(({ oldBlob, hasNewMode: _mode, ...change }, at) => {
      // By the host's own clock, since the correction for ours differs from one connection to the next.
      const time = infos[at] && Math.round(infos[at].modifiedAt + host.clockAheadMs())
      return {
        ...change,
        bytes: infos[at]?.size ?? 0,
        stamp: [oldBlob?.slice(0, 8), infos[at]?.size, time, change.added, change.removed].join(':'),
      }
    })
    const rest = { branch, base: base.name, ...totalsOf(changes), listed }
    return { stamp: hashOf(JSON.stringify(rest)), ...rest }
  }

  private async requireChange(place: Folder, path: string): Promise<Change> {
    const among = (changes: Change[] = []): Change | undefined =>
      changes.find((change) => change.path === path)
    const change = among(this.listings.get(keyOf(place))) ?? among((await this.list(place)).changes)
    if (!change) throw new Error(`${path} is not among the changes`)
    return change
  }

  /** A task's notes stay with it when it is removed and restored. */
  private fileOf(place: Folder): string {
    const { dataDir } = this.parts.installation
    const task = this.taskOf(place)
    return task
      ? join(taskDir(dataDir, task.id), 'review.json')
      : join(dataDir, 'reviews', `${keyOf(place)}.json`)
  }

  private notes(place: Folder): Notes {
    return (
      this.parts.installation.files.load(this.fileOf(place), format).value ?? { comments: [], viewed: [] }
    )
  }

  private change(place: Folder, edit: (notes: Notes) => Partial<Notes>): Promise<void> {
    const { installation, clients } = this.parts
    const path = this.fileOf(place)
    return this.writes.run(path, async () => {
      const before = this.notes(place)
      const notes = { ...before, ...edit(before) }
      await installation.local.makeFolder(dirname(path))
      await installation.files.save(path, notes, format)
      clients.broadcast.reviews.onNotes({ ...place, notes })
    })
  }

  /** The agent is told where each line is now, and not where it was when the comment was written. */
  private async send(place: Folder, id: SessionId): Promise<number> {
    // After any comment that is still being saved.
    const { comments } = await this.writes.run(this.fileOf(place), async () => this.notes(place))
    if (comments.length === 0) throw new Error('There are no comments to send')
    const [git, { changes }] = await Promise.all([this.gitOf(place), this.list(place)])
    const linesByPath = new Map<string, string[] | null>()
    const placed: (Comment & { isOutdated: boolean })[] = []
    for (const comment of comments) {
      const change = fileOf(comment, changes)
      const path = change?.path ?? comment.path
      if (change && !linesByPath.has(path)) {
        const { text } = await readFileDiff(git, change)
        linesByPath.set(path, text && linesOf(text.after))
      }
      const lines = linesByPath.get(path)
      placed.push({ ...comment, path, ...(lines ? findAnchor(comment, lines) : { isOutdated: !change }) })
    }
    await this.parts.tell(id, reviewMessage(placed))
    // One that was written or edited while the agent woke has not been sent.
    const isSent = (comment: Comment): boolean =>
      comments.some((sent) => sent.id === comment.id && sent.text === comment.text)
    await this.change(place, (notes) => ({ comments: notes.comments.filter((comment) => !isSent(comment)) }))
    return comments.length
  }
}
