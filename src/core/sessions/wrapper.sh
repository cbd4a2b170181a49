# The first process of every pane: wrapper.sh SESSION_DIR FOLDER shell|command PROGRAM [ARGUMENT...]
# An assignment would change a variable that the command inherits, so until that runs every name is one of ours.
tundra_dir=$1 tundra_folder=$2 tundra_kind=$3 tundra_path=$PATH
tundra_limits=$TUNDRA_LIMITS tundra_contain=$TUNDRA_CONTAIN tundra_start_log=$TUNDRA_START_LOG
unset TUNDRA_LIMITS TUNDRA_CONTAIN TUNDRA_START_LOG
shift 3
# The command's own PATH may lack the tools that this script needs.
PATH=$PATH:/usr/bin:/bin

# Caught, not ignored: the command must still get these.
trap : INT QUIT
# Going to sleep. The trap runs when the command has ended, before its exit would be recorded.
trap 'exit 0' USR1
# Being ended. zsh and fish answer a hang-up with codes that look as if the user had left them.
tundra_hung_up=
trap 'tundra_hung_up=129' USR2

# tmux drops output that it has not read when a pane dies. Its answer to a status request proves
# that it has read everything before it.
wait_for_tmux() {
  stty -icanon -echo min 0 time 20 2>/dev/null || return
  printf '\033[5n'
  dd bs=4096 count=1 >/dev/null 2>&1
}

# Waking: print the old scrollback, and only then start the log.
if [ -f "$tundra_dir/replay" ]; then
  tundra_modes=$(stty -g)
  stty -echo
  cat "$tundra_dir/replay"
  wait_for_tmux
  stty "$tundra_modes"
  rm -f "$tundra_dir/replay"
  eval "$tundra_start_log"
fi

# The wrapper's own stderr is dropped, or it would print "Killed" into the command's output.
exec 3>&2 2>/dev/null
# Holds a block of the disk for the exit code.
echo >"$tundra_dir/exit.spare"
# Only the command is contained: this script must outlive whatever ends it, to record the exit.
/bin/sh -c 'exec 2>&3 3>&-
  eval "$5" >/dev/null 2>&1
  if [ -f "$1/stdin" ]; then exec <"$1/stdin"; rm -f "$1/stdin"; fi
  echo $$ >"$1/pid" || exit; cd -- "$2" || exit
  eval "$3" >/dev/null 2>&1; PATH=$4; shift 5; exec "$@"' \
  tundra "$tundra_dir" "$tundra_folder" "$tundra_limits" "$tundra_path" "$tundra_contain" "$@"
code=$?
code=${tundra_hung_up:-$code}
echo "$code" >"$tundra_dir/exit" || { echo "$code" 1<>"$tundra_dir/exit.spare" && mv -f "$tundra_dir/exit.spare" "$tundra_dir/exit"; }
# Tells a reader of the log that it has all of the command's output.
printf '\033]7770;exit;%s\007' "$code"
wait_for_tmux

# Counts this script and ps too. A zombie stays listed for as long as init takes to collect it.
count_living() {
  living=0 front= groups=
  set -- $(ps -o pid= -o tpgid= -o state= -t "${tty#/dev/}")
  while [ $# -ge 3 ]; do
    [ "$1" = $$ ] && front=$2
    case $3 in Z*) ;; *) groups="$groups $2" ;; esac
    shift 3
  done
  # A container's terminal can have the number of ours, but never its foreground group.
  for group in $groups; do [ "$group" = "$front" ] && living=$((living + 1)); done
}

# Leaving would hang up on what a command started in the background.
if [ "$tundra_kind" = command ]; then
  tty=$(tty)
  while count_living && [ "$living" -gt 2 ]; do sleep 1; done
fi
exit "$code"
