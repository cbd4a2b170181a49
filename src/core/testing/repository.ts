import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Sandbox } from './sandbox'

/** A folder, and what a user does in it with git. */
export function folderAt({ env }: Pick<Sandbox, 'env'>, path: string) {
  const git = (...args: string[]) =>
    execFileSync('git', args, {
      cwd: path,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 1 << 28,
    }).trimEnd()
  function write(files: Record<string, string | Buffer>) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(path, name)), { recursive: true })
      writeFileSync(join(path, name), content)
    }
  }
  return {
    path,
    git,
    write,
    read: (name: string) => readFileSync(join(path, name), 'utf8'),
    commit(files: Record<string, string | Buffer>, message = 'A change') {
      write(files)
      git('add', '--all')
      git('commit', '--quiet', '-m', message)
    },
    /** All that git can say of the repository and of this checkout. */
    state: () => [
      git('for-each-ref'),
      git('worktree', 'list'),
      git('status', '--porcelain', '--ignored'),
      git('diff', 'HEAD'),
    ],
  }
}

export type TestFolder = ReturnType<typeof folderAt>

/** A repository on `main`, with one commit unless there are no files. */
export function createRepository(
  sandbox: Pick<Sandbox, 'env' | 'home'>,
  files: Record<string, string | Buffer> = {
    'a.txt': 'one\ntwo\nthree\n',
    'b.txt': 'b\n',
    '.gitignore': '.env*\nbuild/\n',
  },
  path = join(sandbox.home, 'my project'),
) {
  mkdirSync(path, { recursive: true })
  const repo = folderAt(sandbox, path)
  repo.git('init', '--quiet', '--initial-branch=main')
  repo.git('config', 'user.name', 'Test')
  repo.git('config', 'user.email', 'test@example.com')
  if (Object.keys(files).length > 0) repo.commit(files, 'First')
  return repo
}
