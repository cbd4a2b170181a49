import type { TaskOutline } from '../../../shared/tasks'
import { openReview } from '../../nodes/review/kind'
import type { Command, Section } from '../../state/commands'
import { currentTask, openTasks } from '../../state/tasks'
import { commitTask, mergeTask, openPullRequest, pushTask, removeTask, updateTask } from './finishing'
import {
  adoptWorktree,
  chooseTaskToRestore,
  currentFolder,
  goToTask,
  newTask,
  openProjectTerminals,
  removedTasks,
} from './starting'

const ofTask = (id: string, title: string, run: (task: TaskOutline) => unknown): Command => ({
  id,
  title,
  keywords: 'task git',
  when: currentTask,
  run: () => run(currentTask()!),
})

export const taskCommands: Section[] = [
  {
    menu: 'Task',
    commands: [
      {
        id: 'newTask',
        title: 'New task…',
        keys: 'Mod+Alt+N',
        keywords: 'worktree branch agent',
        run: newTask,
      },
      { id: 'adoptWorktree', title: 'Adopt a worktree…', keywords: 'task', run: adoptWorktree },
      { id: 'goToTask', title: 'Go to a task…', when: () => openTasks().length, run: goToTask },
      {
        id: 'restoreTask',
        title: 'Restore a removed task…',
        when: () => removedTasks().length,
        run: chooseTaskToRestore,
      },
    ],
  },
  {
    menu: 'Task',
    commands: [
      {
        id: 'review',
        title: 'Review changes',
        keys: 'Mod+Alt+R',
        keywords: 'diff git',
        when: currentFolder,
        run: () => openReview(currentFolder()!),
      },
      {
        id: 'projectTerminals',
        title: 'Open the terminals of tundra.json',
        keywords: 'project',
        when: currentFolder,
        run: () => openProjectTerminals(currentFolder()!),
      },
    ],
  },
  {
    menu: 'Task',
    commands: [
      ofTask('commitTask', 'Commit…', commitTask),
      ofTask('updateTask', 'Update from the base', updateTask),
      ofTask('mergeTask', 'Merge into the base…', (task) => mergeTask(task, false)),
      ofTask('squashTask', 'Squash into the base…', (task) => mergeTask(task, true)),
      ofTask('pushTask', 'Push', pushTask),
      ofTask('pullRequest', 'Push and open a pull request', openPullRequest),
      ofTask('removeTask', 'Remove task…', removeTask),
    ],
  },
]
