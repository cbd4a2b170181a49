// The shell code that sets a session's processes apart on Linux, and that takes a daemon of ours out of a session.
// Each step does nothing where the system does not allow it. See docs/containment.md.
// The code runs in the process that then becomes the program, so every name in it is one of ours.
import { createHash } from 'node:crypto'

/**
 * Values of `oom_score_adj`. Out of memory, the kernel ends the process for which this, plus its share of the
 * memory in thousandths, is highest. Chromium gives the app's processes up to 300.
 */
export const KILL_SCORES = { usual: 500, first: 1000 }

/**
 * A number that only this session's processes carry. It is set as their limit on file locks, which Linux does not
 * enforce, every child inherits whatever its variables are, and /proc shows. It also names the session's scopes.
 */
export function sessionMark(dataDir: string, id: string): string {
  const hash = createHash('sha256').update(`${dataDir}\0${id}`).digest()
  return String(10 ** 15 + hash.readUIntBE(0, 6))
}

/** The cgroup that holds all our scopes. */
export const sliceFolder = (uid: number): string =>
  `/sys/fs/cgroup/user.slice/user-${uid}.slice/user@${uid}.service/app.slice/app-tundra.slice`

/** Holds what systemd said when it last refused a scope. It is not asked again at once, since it may be hanging. */
export const refusalFile = (uid: number | string): string => `/run/user/${uid}/tundra-scope-refused`
export const ASK_AGAIN_MINUTES = 5

/** The mark in the name of a session's scope. A woken session has a new scope, and a spared daemon keeps the old one. */
export const markOfScope = (name: string): string | undefined =>
  /^tundra-session-(\d+)-\d+\.scope$/.exec(name)?.[1]

/** dash and bash have different letters for the limit on file locks, and each rejects the other's. */
const setMark = (value: string): string => `ulimit -S -w ${value} || ulimit -S -x ${value}`

/**
 * `tundra_has_systemd` succeeds if this process may be moved to a scope of the user's systemd. It starts no process.
 * In a container, `$$` could name another process of that systemd's. A memory limit that somebody has put on our
 * launcher is meant for what it starts too, so nothing leaves such a cgroup.
 *
 * `tundra_enter NAME [PROPERTY TYPE VALUE…]` moves it there. Unlike `systemd-run`, this leaves the program's arguments
 * and variables alone, and the program still runs if it fails. Without `OOMPolicy`, one kill by the kernel would end
 * the whole scope; a systemd that rejects the property does not do that. An interactive shell ignores SIGTERM, and
 * would hold up a shutdown.
 */
const SCOPE_FUNCTIONS = `tundra_has_systemd() {
  read -r tundra_cgroup </proc/self/cgroup
  case $tundra_cgroup in 0::/user.slice/user-*.slice/*) ;; *) return 1 ;; esac
  tundra_uid=\${tundra_cgroup#*/user-}; tundra_uid=\${tundra_uid%%.*}
  read -r tundra_line </proc/self/stat && [ "\${tundra_line%% *}" = $$ ] &&
    read -r tundra_line </proc/1/comm && [ "$tundra_line" = systemd ] && [ -O /run/user/$tundra_uid/bus ] || return 1
  tundra_folder=/sys/fs/cgroup\${tundra_cgroup#0::}
  while :; do
    case \${tundra_folder##*/} in app-tundra.slice | app.slice | user@*.service | user-*.slice) return 0 ;; esac
    for tundra_limit in max high; do
      read -r tundra_line <"$tundra_folder/memory.$tundra_limit" && [ "$tundra_line" != max ] && return 1
    done
    tundra_folder=\${tundra_folder%/*}
  done
}
tundra_ask() {
  DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/$tundra_uid/bus busctl --user --timeout=5 call \\
    org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager StartTransientUnit \\
    'ssa(sv)a(sa(sv))' "$tundra_unit" fail "$@" \\
    PIDs au 1 $$ Slice s app-tundra.slice CollectMode s inactive-or-failed SendSIGHUP b true 0 2>&1
}
tundra_enter() {
  tundra_unit=$1-$$.scope tundra_count=$((4 + ($# > 1))); shift
  tundra_refusal=${refusalFile('$tundra_uid')}
  [ -e $tundra_refusal ] && [ -n "$(find $tundra_refusal -mmin -${ASK_AGAIN_MINUTES})" ] && return 1
  tundra_line=$(tundra_ask $((tundra_count + 1)) OOMPolicy s continue "$@") ||
    case $tundra_line in *OOMPolicy*) tundra_line=$(tundra_ask $tundra_count "$@") ;; *) false ;; esac ||
    { printf %s "$tundra_line" >$tundra_refusal; return 1; }
  tundra_count=200
  until read -r tundra_line </proc/self/cgroup; [ "\${tundra_line##*/}" = "$tundra_unit" ]; do
    [ $((tundra_count -= 1)) -gt 0 ] || return 1
    sleep 0.005
  done
}`

/**
 * For the process that becomes a session's shell or command. At a logout or a shutdown, `Before` has systemd stop
 * the wrapper first, which would otherwise record an exit and so turn a sleeping session into a finished one.
 */
export const containSession = (mark: string): string => `${SCOPE_FUNCTIONS}
if read -r tundra_line </proc/self/oom_score_adj; then
  [ "$tundra_line" -ge ${KILL_SCORES.usual} ] || echo ${KILL_SCORES.usual} >/proc/self/oom_score_adj
  ${setMark(mark)}
  tundra_has_systemd && tundra_enter tundra-session-${mark} Before as 1 "\${tundra_cgroup##*/}"
fi`

/**
 * For a process that serves every session, and may have been started from one. An ordinary user's score has a floor,
 * which systemd sets to 100 or 200. The user's systemd stops with the last login unless it lingers, whereas a login's
 * own scope lives as long as it has a process. So a process leaves that scope only if it would outlive the login.
 */
const leaveSession = (role: string): string => `${SCOPE_FUNCTIONS}
if read -r tundra_line </proc/self/oom_score_adj; then
  for tundra_score in 0 100 200; do
    [ "$tundra_line" -le $tundra_score ] || echo $tundra_score >/proc/self/oom_score_adj && break
  done
  ${setMark('"$(ulimit -H -w || ulimit -H -x)"')}
  tundra_has_systemd &&
    case $tundra_cgroup in */user@*.service/*) ;; *) [ -e "/var/lib/systemd/linger/$(id -un)" ] ;; esac &&
    tundra_enter tundra-${role}
fi`

/**
 * The command line that runs one of our long-lived processes apart from the session and the scope that start it.
 * Otherwise closing that terminal would end it, and the kernel would pick it as readily as a session's program.
 */
export function outsideSessions(role: 'app' | 'daemon', argv: string[]): [string, ...string[]] {
  const script = `{ ${leaveSession(role)}; } >/dev/null 2>&1; unset TUNDRA_SESSION; exec "$@"`
  return ['/bin/sh', '-c', script, 'tundra', ...argv]
}
