import './tasks.css'
import { type ReactNode, useEffect, useState } from 'react'
import type { AgentChoice } from '../../../shared/bridge/agents'
import { messageOf } from '../../../shared/errors'
import { LOCAL_HOST } from '../../../shared/session'
import {
  commandsOf,
  type Folder,
  MAX_PROMPT_LENGTH,
  MAX_TASK_NAME_LENGTH,
  type Project,
  type RepositoryFacts,
  type TaskId,
} from '../../../shared/tasks'
import { isMac, tundra } from '../../state/bridge'
import { shortPath } from '../../state/sessions'
import { Dialog } from '../../ui/overlays'
import { count } from '../../ui/words'

const LOOK_AFTER_MS = 200
const WORDS_IN_NAME = 5

/** A name for a branch, from the first words of a prompt. */
const nameFrom = (prompt: string): string =>
  (prompt.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])
    .slice(0, WORDS_IN_NAME)
    .join('-')
    .slice(0, 40)
    .replace(/-$/, '')

/** Kept while the app runs: a prompt that was left by Escape, and the agents that were last chosen with their options. */
const kept = { prompt: '', chosen: null as string[] | null, options: {} as Record<string, string> }

type Found = { facts: RepositoryFacts; project: Project } | { problem: string } | null

function useRepository({ host, folder }: Folder): Found {
  const [found, setFound] = useState<Found>(null)
  useEffect(() => {
    let isWanted = true
    const look = async (): Promise<Found> => {
      const facts = await tundra.tasks.repository({ host, folder })
      return { facts, project: await tundra.tasks.project({ host, folder }) }
    }
    const timer = setTimeout(() => {
      if (folder)
        void look()
          .catch((error: unknown) => ({ problem: messageOf(error) }))
          .then((result) => isWanted && setFound(result))
    }, LOOK_AFTER_MS)
    return () => {
      isWanted = false
      clearTimeout(timer)
      setFound(null)
    }
  }, [host, folder])
  return found
}

interface Props {
  start: Folder
  installed: AgentChoice[]
  /** Gets no ids if the user cancels. */
  answer: (ids: TaskId[]) => void
}

export function NewTaskDialog({ start: { host, folder: firstFolder }, installed, answer }: Props): ReactNode {
  const [folder, setFolder] = useState(host === LOCAL_HOST ? shortPath(firstFolder) : firstFolder)
  const [prompt, setPrompt] = useState(kept.prompt)
  const [ownName, setName] = useState('')
  const [base, setBase] = useState('')
  const [chosen, setChosen] = useState(kept.chosen ?? installed.slice(0, 1).map(({ program }) => program))
  const [options, setOptions] = useState(kept.options)
  const [allowed, setAllowed] = useState<string | null>(null)
  const [failure, setFailure] = useState<string | null>(null)
  const [isStarting, setStarting] = useState(false)
  useEffect(() => void Object.assign(kept, { prompt, chosen, options }), [prompt, chosen, options])

  const found = useRepository({ host, folder })
  const { facts, project } = found && 'facts' in found ? found : {}
  const problem = failure ?? (found && 'problem' in found ? found.problem : null)
  const programs = installed.map(({ program }) => program).filter((program) => chosen.includes(program))
  const name = ownName.trim() || nameFrom(prompt)

  async function start(): Promise<void> {
    if (isStarting || !name || !found) return
    setStarting(true)
    try {
      if (project && allowed === project.fingerprint) await tundra.tasks.approve(allowed)
      const agents = programs.map((program) => `${program} ${options[program] ?? ''}`.trim())
      const ids = await tundra.tasks.create(
        { host, folder },
        { name, base: base.trim() || undefined, agents, prompt },
      )
      kept.prompt = ''
      answer(ids)
    } catch (error) {
      setFailure(messageOf(error))
      setStarting(false)
    }
  }

  return (
    <Dialog title={host === LOCAL_HOST ? 'New task' : `New task on ${host}`} close={() => answer([])}>
      <form
        className="dialog-body new-task"
        onChange={() => setFailure(null)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && void start()}
        onSubmit={(event) => {
          event.preventDefault()
          void start()
        }}
      >
        <textarea
          autoFocus
          className="field"
          aria-label="Prompt"
          placeholder="What should the agent do?"
          maxLength={MAX_PROMPT_LENGTH}
          value={prompt}
          onChange={({ target }) => setPrompt(target.value)}
        />
        <label>
          Repository
          <input
            className="field"
            spellCheck={false}
            placeholder="~/projects/app"
            value={folder}
            onChange={({ target }) => setFolder(target.value)}
          />
        </label>
        <label>
          Name
          <input
            className="field"
            spellCheck={false}
            placeholder={name || 'It names the branch too'}
            maxLength={MAX_TASK_NAME_LENGTH}
            value={ownName}
            onChange={({ target }) => setName(target.value)}
          />
        </label>
        <label>
          Base
          <input
            className="field"
            spellCheck={false}
            list="task-bases"
            placeholder={facts?.base}
            value={base}
            onChange={({ target }) => setBase(target.value)}
          />
        </label>
        <datalist id="task-bases">
          {facts?.branches.slice(0, 200).map((branch) => (
            <option key={branch} value={branch} />
          ))}
        </datalist>
        <fieldset>
          <legend>
            <h3>Agents</h3>
          </legend>
          {installed.map(({ program, title }) => (
            <div key={program}>
              <label>
                <input
                  type="checkbox"
                  checked={programs.includes(program)}
                  onChange={({ target }) =>
                    setChosen(
                      target.checked ? [...chosen, program] : chosen.filter((other) => other !== program),
                    )
                  }
                />
                <span className="clipped">{title}</span>
              </label>
              {programs.includes(program) && (
                <input
                  className="field"
                  spellCheck={false}
                  aria-label={`Options for ${title}`}
                  placeholder="Options, such as --model NAME"
                  value={options[program] ?? ''}
                  onChange={({ target }) => setOptions({ ...options, [program]: target.value })}
                />
              )}
            </div>
          ))}
          {programs.length !== 1 && (
            <p className="muted">
              {programs.length > 1
                ? 'Each agent gets a task of its own, with the same prompt.'
                : installed.length > 0
                  ? 'With no agent, the task gets a shell.'
                  : 'No agent CLI is installed, so the task gets a shell.'}
            </p>
          )}
        </fieldset>
        {project?.setup && !project.isApproved && (
          <fieldset>
            <legend>
              <h3>Commands in this repository’s tundra.json</h3>
            </legend>
            <pre tabIndex={0}>{commandsOf(project).join('\n')}</pre>
            <label>
              <input
                type="checkbox"
                checked={allowed === project.fingerprint}
                onChange={({ target }) => setAllowed(target.checked ? project.fingerprint : null)}
              />
              Allow them. Otherwise the set-up is left out.
            </label>
          </fieldset>
        )}
        {problem && (
          <p className="problem" role="alert">
            {problem}
          </p>
        )}
        <div className="dialog-buttons">
          <button type="button" className="button" onClick={() => answer([])}>
            Cancel
          </button>
          <button
            className="button primary"
            title={isMac ? '⌘Enter' : 'Ctrl+Enter'}
            disabled={isStarting || !name || !found}
          >
            {isStarting
              ? 'Starting…'
              : programs.length > 1
                ? `Start ${count(programs.length, 'task')}`
                : 'Start task'}
          </button>
        </div>
      </form>
    </Dialog>
  )
}
