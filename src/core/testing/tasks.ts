import type { TaskRequest } from '../../shared/tasks'
import type { Installation } from '../installation'
import { Sessions } from '../sessions/sessions'
import { Tasks } from '../tasks/tasks'
import { createRepository, folderAt } from './repository'
import type { Sandbox } from './sandbox'

export function taskRig(
  installation: Installation,
  sandbox: Sandbox,
  repo = createRepository(sandbox),
  host = 'local',
) {
  const sessions = new Sessions(installation)
  const tasks = new Tasks(installation, sessions)
  const place = { host, folder: repo.path }
  async function start(name = 'fix', request: Partial<TaskRequest> = {}) {
    const [id] = await tasks.create(place, { name, ...request })
    const task = await tasks.describe(id!)
    return { ...task, session: task.sessions[0]!, work: folderAt(sandbox, task.worktree) }
  }
  const approve = async () => tasks.approve((await tasks.project(place)).fingerprint)
  return { sessions, tasks, repo, place, start, approve }
}
