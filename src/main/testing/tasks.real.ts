import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFailed, onTestFinished } from 'vitest'
import { connectClient, startService } from './test-client'
import { anchorAt } from '../../shared/review'
import { screenOf, test } from '../../core/testing/fixtures'
import { createRepository } from '../../core/testing/repository'
import { REAL_CLIS } from '../../core/testing/real-agents/real-clis'
import { setUp } from '../../core/testing/real-agents/rig'

/** A dialog ignores keys for a moment after it opens. */
const KEY_PAUSE_MS = 1000
/** So that each asks before it edits. */
const ASKING: Partial<Record<string, string>> = { codex: '-s read-only -a on-request' }

test.for(REAL_CLIS)(
  '$program takes a task from a prompt through a review to the merge',
  async (cli, { installation, sandbox }) => {
    const { model, place } = await setUp(installation, sandbox, [cli])
    const repo = createRepository(sandbox, { 'src/app.ts': 'export {}\n' }, place.project)
    repo.git('branch', '-M', 'main')
    const { tundra } = connectClient(await startService(installation))
    const prompt = '--Add "auth" $(now)\nin two lines'
    model.replies.push('held')
    const agents = [`${cli.program} ${ASKING[cli.program] ?? cli.flags}`]
    const [id = ''] = await tundra.tasks.create({ folder: repo.path }, { name: 'auth', agents, prompt })
    const {
      worktree,
      sessions: [session = ''],
    } = await tundra.tasks.describe(id)
    let lastScreen = ''
    const watch = setInterval(() => (lastScreen = screenOf(sandbox, session) || lastScreen), 1000)
    onTestFinished(() => clearInterval(watch))
    onTestFailed(() => console.error(lastScreen))
    const listed = async () => (await tundra.attention.list()).find((item) => item.id === session)
    async function answer(about: RegExp, choice: RegExp) {
      await expect.poll(async () => (await listed())?.dialog && (await listed())?.text).toMatch(about)
      await setTimeout(KEY_PAUSE_MS)
      const dialog = (await listed())!.dialog!
      await tundra.agents.answer(
        session,
        dialog,
        dialog.choices.findIndex((text) => choice.test(text)),
      )
    }

    if (cli.program === 'codex') await answer(/hooks/i, /^Trust all/)
    await expect.poll(() => model.turns[0]).toContain(JSON.stringify(prompt).slice(1, -1))
    model.replies.push({ text: 'I added the module.' })
    model.release({
      file: join(worktree, 'src/auth.ts'),
      content: 'export const a = 1\nexport const b = 2\n',
    })
    await answer(/auth\.ts/, /^(Yes|Allow once)/)
    await expect.poll(listed).toMatchObject({ kind: 'agent-done', text: 'I added the module.' })
    const review = { host: 'local', folder: worktree }
    expect(await tundra.reviews.changes(review, null)).toMatchObject({
      listed: [{ path: 'src/auth.ts', added: 2 }],
    })

    const comment = {
      ...anchorAt(['export const a = 1', 'export const b = 2'], 2),
      path: 'src/auth.ts',
      text: 'Make it 3.\nThanks!',
    }
    await tundra.reviews.saveComment(review, { ...comment, id: randomUUID() })
    await tundra.agents.hibernate(session)
    model.replies.push({ command: 'sed -i s/2/3/ src/auth.ts' }, { text: 'It is 3 now.' })
    await tundra.reviews.send(review, session)
    await answer(/sed -i s\/2\/3\//, /^(Yes|Allow once)/)
    await expect.poll(listed).toMatchObject({ kind: 'agent-done', text: 'It is 3 now.' })
    expect(model.turns.at(-1)).toMatch(
      /I added the module.*review comments.\\n\\nsrc\/auth.ts:2\\n> export const b = 2\\nMake it 3.\\nThanks!/,
    )

    expect(await tundra.tasks.merge(id, { squash: true })).toMatchObject({ outcome: 'merged' })
    expect(repo.read('src/auth.ts')).toBe('export const a = 1\nexport const b = 3\n')
    await tundra.tasks.remove(id, { force: false })
  },
)
