#!/bin/sh
# Keeps the terminal while its on-demand server is stopped. placeholder.ts describes the files.
#   tundra-asleep && COMMAND                  typed into a shell
#   tundra-asleep PROGRAM [ARGUMENT...]       in place of a session's own command
# Every name has a prefix: assigning to one that the user exports would change it for the server.
t_dir=$TUNDRA_HOME/sessions/$TUNDRA_SESSION

# Tundra lets go of the ports when it sees the file go. One that has died or hangs is not waited for.
t_leave() {
  trap : URG
  command -p rm -f "$t_dir/placeholder-pid"
  t_tries=0
  while { read -r t_holder <"$t_dir/port-holder-pid" && kill -0 "$t_holder"; } 2>/dev/null; do
    [ $((t_tries += 1)) -le 500 ] || break
    command -p sleep 0.01
  done
}

t_start() {
  t_leave
  trap - HUP INT TSTP
  if [ ! . -ef "$PWD" ]; then
    printf 'tundra: The folder %s is gone, so the server was not started.\n' "$PWD"
    exit 1
  fi
  printf '\033[2mStarting.\033[0m\n'
  exec "$@"
  exit 0
}

# With no note, the user has taken this line from the history, and wants the server now.
{ read -r t_note <"$t_dir/placeholder-note"; } 2>/dev/null || t_start "$@"
command -p rm -f "$t_dir/placeholder-note"
trap '' TSTP
trap 't_leave; exit 129' HUP
trap 't_leave; echo; exit 130' INT
# Programs ignore this signal, so a second one does nothing to the server.
trap 't_start "$@"' URG
echo $$ >"$t_dir/placeholder-pid" || t_start "$@"
printf '%s\n' "$t_note" 'Enter starts it now, and Ctrl-C leaves it stopped.'
read -r t_line || kill -INT $$
t_start "$@"
