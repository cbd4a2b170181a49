import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { installScriptedAgent } from '../src/core/testing/agents/install-scripted'
import { createRepository, folderAt } from '../src/core/testing/repository'
import { startSshd } from '../src/core/testing/sshd'
import { expect, test } from './support/app'
import { seriousViolations } from './support/axe'

test('a task goes from its dialog through a question, a review and a conflict to the merge, and back from removal', async ({
  app,
  sandbox,
}) => {
  const agent = installScriptedAgent(sandbox)
  const code = Array.from({ length: 200 }, (_, at) => `const line${at + 1} = ${at + 1}\n`).join('')
  const repo = createRepository(sandbox, {
    'app.ts': code,
    'tundra.json': '{ "setup": "echo ready >~/set-up" }',
  })
  await app.open()
  const { page } = app
  const chat = async () => agent.chat((await terminal.session()).agent?.conversationId).join('\n')

  await page.getByRole('button', { name: 'New task' }).click()
  const dialog = page.getByRole('dialog', { name: 'New task' })
  await expect(dialog.getByRole('alert')).toContainText('is not a git repository')
  await dialog.getByLabel('Prompt').fill('permit <b>this</b>')
  await dialog.getByLabel('Repository').fill(repo.path)
  await dialog.getByLabel('Allow them').check()
  expect(await seriousViolations(app)).toEqual([])
  await dialog.getByRole('button', { name: 'Start task' }).click()
  const group = page.getByRole('group', { name: 'Group: permit-b-this-b' })
  await expect(group).toContainText('Needs you')
  const [task] = await page.evaluate(() => window.tundra.tasks.list())
  const [terminal, work] = [app.terminal(task!.sessions[0]!), folderAt(sandbox, task!.worktree)]
  expect(existsSync(join(sandbox.home, 'set-up'))).toBe(true)

  await page.getByRole('button', { name: '1 needs you' }).click()
  await expect(page.getByRole('menuitem').first()).toContainText(/permit-b-this-b · Main.*rm -r build/s)
  await page.getByRole('menuitem', { name: 'No', exact: true }).click()
  await expect(group).toContainText('Done')
  await app.shortcut('L')
  await app.zoomTo(0.35)
  await terminal.node.getByPlaceholder('Reply').fill('permit again')
  await page.keyboard.press('Enter')
  await terminal.node.getByRole('button', { name: 'Yes' }).click()
  await expect.poll(chat).toMatch(/chose 2\npermit again\nchose 1$/)

  work.write({
    'app.ts': code.replace('= 5\n', '= 55\n').replace('= 150\n', '= 1500\n'),
    'new.md': '# New\n',
  })
  await group.getByText('permit-b-this-b', { exact: true }).hover()
  await group.getByRole('button', { name: 'Review changes' }).click()
  const review = page.getByRole('group', { name: 'Review: permit-b-this-b' })
  const changedLine = (text: string) => review.locator('.cm-changedLine', { hasText: text })
  await expect(changedLine('line5 = 55').locator('.tok-keyword')).toHaveText('const')
  await expect(group).toContainText('2 files+3−2')
  await page.keyboard.press('n')
  await expect(changedLine('line150 = 1500')).toBeInViewport()
  await page.keyboard.press('c')
  await expect(review.getByLabel('Comment on line 150')).toBeFocused()
  await page.keyboard.type('just <i>one</i>')
  work.write({ 'app.ts': `// added\n${work.read('app.ts')}` })
  await expect(review.getByLabel('Comment on line 151')).toBeFocused()
  await page.keyboard.press('Escape')
  await page.keyboard.press('v')
  await expect(review).toContainText('1 of 2 files viewed')
  await expect(changedLine('# New')).toBeVisible()
  expect(await seriousViolations(app)).toEqual([])

  // Small, it is only a picture. At any readable zoom a click finds its line.
  await app.zoomTo(0.25)
  await expect(review).toHaveText(/Review of permit-b-this-b2 files.*app.ts.*new.md/)
  await expect(page.locator('.cm-editor')).toHaveCount(0)
  await app.zoomTo(0.5)
  await review.locator('.cm-lineNumbers .cm-gutterElement', { hasText: /^2$/ }).click()
  await expect(review.getByLabel('Comment on line 2')).toBeFocused()
  await page.keyboard.type('end')
  await review.getByRole('button', { name: /^Send \d/ }).click()
  await expect.poll(chat).toContain('app.ts:151\n> const line150 = 1500\njust <i>one</i>\n\nnew.md:2\nend')
  await expect(review.getByRole('button', { name: 'Send comments' })).toBeDisabled()
  await expect(review.getByRole('textbox', { name: /^Comment/ })).toHaveCount(0)

  // It sleeps as one, with no question, and the next message wakes its agent.
  await expect(group).toContainText('Done')
  await group.getByText('permit-b-this-b', { exact: true }).hover()
  await group.getByRole('button', { name: 'Sleep group' }).click()
  await terminal.expectState('hibernated')

  const finish = async (name: string) => {
    await review.getByRole('button', { name: 'Finish' }).click()
    await page.getByRole('menuitem', { name }).click()
  }
  repo.commit({ 'new.md': '# Mine\n' })
  await finish('Merge into the base')
  await expect(page.getByRole('alertdialog').getByRole('listitem')).toHaveText('new.md')
  await page.getByRole('button', { name: 'Hand to the agent' }).click()
  await expect.poll(chat).toMatch(/conflicts with main.*\n- new.md$/)
  work.write({ 'new.md': '# Mine\n' })
  await finish('Squash into the base')
  await page.getByLabel('Commit message').fill('Raise the numbers')
  await page.keyboard.press('Enter')
  await expect(review).toContainText('No changes against main')
  expect([repo.git('log', '-1', '--format=%s'), repo.read('app.ts').includes('= 1500')]).toEqual([
    'Raise the numbers',
    true,
  ])

  await page.getByRole('button', { name: 'Remove the task' }).click()
  await page.getByRole('button', { name: 'Remove task' }).click()
  for (const node of [group, review, terminal.node]) await expect(node).toHaveCount(0)
  await page.getByRole('button', { name: 'Undo' }).click()
  await terminal.expectState('asleep')
  await expect(group).toContainText('No changes')
})

test('a folder’s terminals are offered, and run once they have been allowed', async ({ app, sandbox }) => {
  const terminals = [{ name: 'web', command: 'python3 -m http.server --bind 127.0.0.1 0', onDemand: true }]
  const repo = createRepository(sandbox, { 'tundra.json': JSON.stringify({ terminals }) })
  await app.open()
  await app.electron.evaluate(
    ({ BrowserWindow }, folder) =>
      BrowserWindow.getAllWindows()[0]!.webContents.send('app.onOpenFolder', folder),
    repo.path,
  )
  await app.page.getByRole('button', { name: 'Open', exact: true }).click()
  await expect(app.page.getByRole('alertdialog')).toContainText(terminals[0]!.command)
  await expect(app.terminals).toHaveCount(2)
  await app.page.getByRole('button', { name: 'Allow and open' }).click()
  await expect
    .poll(() => app.page.evaluate(() => window.tundra.sessions.list()))
    .toContainEqual(expect.objectContaining({ name: 'web', onDemand: expect.anything() }))
})

test('a task on an SSH host is started, reviewed and merged in the window', async ({ app, sandbox }) => {
  const sshd = await startSshd(sandbox)
  try {
    const repo = createRepository(sandbox, undefined, join(sshd.home, 'far'))
    await app.open()
    const { page } = app
    await app.newTerminal(async () => {
      await app.command('New remote terminal')
      await page.getByRole('dialog').getByRole('combobox').fill('box')
      await page.keyboard.press('Enter')
    })
    await page.getByRole('button', { name: 'New task' }).click()
    const dialog = page.getByRole('dialog', { name: 'New task on box' })
    await dialog.getByLabel('Repository').fill('~/far')
    await dialog.getByLabel('Name').fill('away')
    const terminal = await app.newTerminal(() => dialog.getByRole('button', { name: 'Start task' }).click())
    await expect(page.getByRole('group', { name: 'Group: away' })).toContainText('No changes')

    await terminal.focus()
    await terminal.run('echo from-afar >b.txt')
    await app.command('Review changes')
    const review = page.getByRole('group', { name: 'Review: away' })
    await expect(review.locator('.cm-changedLine')).toHaveText('from-afar')
    await review.getByRole('button', { name: 'Finish' }).click()
    await page.getByRole('menuitem', { name: 'Squash into the base' }).click()
    await page.getByLabel('Commit message').fill('From afar')
    await page.keyboard.press('Enter')
    await expect(review).toContainText('No changes against main')
    expect(repo.read('b.txt')).toBe('from-afar\n')
  } finally {
    sshd.stop()
  }
})
