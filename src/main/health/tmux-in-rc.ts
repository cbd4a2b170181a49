import { basename } from 'node:path'
import { integratedShell } from '../../core/activity/shell-integration'
import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import { isRecent } from '../../shared/recency'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Notify } from '../clients/clients'

/** No rc file takes this long, so a tmux that starts later was typed. */
const START_UP_MS = 30_000

const GUARDS = {
  posix: 'if [ "$TERM_PROGRAM" != tundra ]; then exec tmux; fi',
  fish: 'if test "$TERM_PROGRAM" != tundra; exec tmux; end',
}
const USUAL_FILES = {
  bash: '~/.bashrc or ~/.bash_profile',
  zsh: '~/.zshrc',
  fish: '~/.config/fish/config.fish',
}

interface Parts {
  sessions: Sessions
  timers: Timers
  notify: Notify
}

/** Names the guard to add, once for each host, when a shell starts tmux before its first prompt. */
export function hintAtTmuxInRc({ sessions, timers, notify }: Parts): void {
  const hinted = new Set<HostId>()

  async function look(id: SessionId): Promise<void> {
    const session = sessions.monitor.get(id)
    if (!session) return
    const { host, shell: path = '', launchedAt } = session.record
    // Only a shell with integration records its prompts.
    const shell = integratedShell(path)
    if (!shell || !isRecent(launchedAt, START_UP_MS) || (await sessions.shellState(session))) return
    if (hinted.has(host)) return
    hinted.add(host)
    const guard = GUARDS[shell === 'fish' ? 'fish' : 'posix']
    notify({
      key: `tmux in rc ${host}`,
      tone: 'warning',
      title: `Your ${basename(path)} starts tmux${host === LOCAL_HOST ? '' : ` on ${host}`}`,
      detail: `Tundra keeps terminals alive already, and cannot see the commands, agents or memory inside another tmux. Put this guard around that line, usually in ${USUAL_FILES[shell]}:\n${guard}`,
      offer: { kind: 'copy', text: guard, label: 'Copy the guard' },
    })
  }

  sessions.monitor.on('changed', ({ updated }) => {
    for (const { id, host, runsShell, program } of updated)
      if (runsShell && program === 'tmux' && !hinted.has(host)) timers.run(() => look(id))
  })
}
