# Stands between a shell and an agent CLI, and keeps the terminal while the CLI is hibernated, so that
# neither keys nor the rest of a command line reach the shell. signals/records.ts describes the files.
#   launch.sh SHELL_PID PROGRAM [ARGUMENT...]
#   launch.sh SHELL_PID --resume
# Every name has a prefix: assigning to one that the user exports would change it for the CLI.
t_scripts=${0%/*} t_dir=$TUNDRA_HOME/sessions/$TUNDRA_SESSION
t_shell=$1 t_program=$2 t_folder=$PWD
shift 2
t_resuming= t_interrupted= t_conversation= t_template= t_config= t_hint= t_rests= t_worktree=

# A program's file replaces these as it needs. Adapter in adapter.ts describes them.
t_is_other_use() { return 1; }
t_prepare() { :; }
t_start() { t_continue "$@"; }
t_continue() { t_run "$@"; }

t_has() {
  t_pattern=$1
  shift
  for t_word; do eval "case \$t_word in $t_pattern) return 0 ;; esac"; done
  return 1
}

t_new_id() {
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n' |
    sed -E "s/^.{${#1}}/$1/; s/(.{8})(.{4}).(.{3}).(.{3})/\\1-\\2-4\\3-a\\4-/"
}

t_record() {
  t_phase=$1
  shift
  (
    umask 077
    printf '%s\0' 1 "$t_shell" $$ "$t_phase" "$t_program" "$t_folder" 0 \
      "$t_conversation" "$t_template" "$t_config" "$@" >"$t_dir/agent-run.new"
  ) && mv -f "$t_dir/agent-run.new" "$t_dir/agent-run"
}

# Its own stderr is dropped, or this shell would print "Terminated".
t_run() {
  { /bin/sh -c 'exec 2>&3 3>&-
    echo "\"hook_event_name\":\"Launch\" \"pid\":\"$$\"" >>"$1"; cd -- "$2" || exit; shift 2; exec "$@"' \
    tundra "$TUNDRA_AGENT_EVENTS" "${t_worktree:-$t_folder}" "$t_program" "$@"; } 3>&2 2>/dev/null
}

# A line resumes. An interrupt gives the prompt back.
t_rest() {
  stty "$t_modes" -echo
  # When the session is closed, the terminal may be gone already, and nobody needs the hint.
  trap 'stty "$t_modes" 2>/dev/null && printf "\033[2mTo resume: %s\033[0m\n" "$t_hint"; exit 130' INT
  . "$t_dir/agent-resume"
  t_record "$@"
  read -r t_word || kill -INT $$
  stty "$t_modes"
  t_resuming=1
}

if [ "$t_program" = --resume ]; then
  t_resuming=1
  . "$t_dir/agent-resume" || exit
fi
[ ! -f "$t_scripts/programs/$t_program" ] || . "$t_scripts/programs/$t_program"
if [ -z "$t_resuming" ]; then
  { [ -t 0 ] && [ -t 1 ] && [ -w "$t_dir" ] && ! t_is_other_use "$@"; } || exec "$t_program" "$@"
  : >"$t_dir/agent-events-v1"
  rm -f "$t_dir/agent-picture" "$t_dir/agent-resume"
fi

t_modes=$(stty -g)
export TUNDRA_AGENT_HOOK="$t_scripts/hook.sh" TUNDRA_AGENT_EVENTS="$t_dir/agent-events-v1"
[ -n "$t_resuming" ] || t_prepare "$@"
if [ -n "$t_rests" ]; then
  eval "set -- $t_original"
  t_rest hibernated "$@"
fi

while :; do
  trap 't_interrupted=1' INT
  trap : QUIT
  # A title from before must not be taken for the CLI's status.
  printf '\033]2;\007'
  if [ -n "$t_resuming" ]; then
    . "$t_dir/agent-resume"
    eval "set -- $t_original"
  fi
  t_record running "$@"
  if [ -z "$t_resuming" ]; then t_start "$@"; else eval "t_continue $t_arguments"; fi
  t_code=$?
  # The session is being put to sleep or closed, and its record is what a wake resumes from.
  [ -z "$t_interrupted" ] || exit "$t_code"

  # A CLI that was slow to quit still counts as hibernated.
  if [ -n "$(find "$t_dir/agent-picture" -mmin -2 2>/dev/null)" ]; then
    cat "$t_dir/agent-picture"
    rm -f "$t_dir/agent-picture"
    t_rest hibernated "$@"
  elif [ -n "$t_resuming" ] && [ "$t_code" != 0 ] && [ -f "$t_dir/agent-resume" ] &&
    ! tail -n 1 "$t_dir/agent-events-v1" | grep -qvE 'Launch|Loaded|SessionStart'; then
    printf '\n%s did not resume (exit code %s). To try by hand:\n  %s\n' "$t_program" "$t_code" "$t_hint"
    t_rest failed "$@"
  else
    rm -f "$t_dir/agent-run"
    exit "$t_code"
  fi
done
