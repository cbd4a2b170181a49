# Prints a checksum of the exported variables that a new shell in the same folder would not have again.
# The shells run it only when their exports have changed. The variables pass through pipes alone.
cd / || exit

# These tools undo their own changes when asked outside any project.
if [ $# = 0 ] && [ -n "${DIRENV_DIFF-}" ] && command -v direnv >/dev/null; then
  exec direnv exec / /bin/sh "$0" without-direnv 2>/dev/null
fi
if [ -n "${__MISE_DIFF-}" ] && command -v mise >/dev/null; then
  eval "$(MISE_OFFLINE=1 MISE_NO_HOOKS=1 mise hook-env -s bash 2>/dev/null)" >/dev/null 2>&1
fi

shell='PWD|OLDPWD|_|SHLVL|COLUMNS|LINES|PS[0-4]|R?PROMPT|CMD_DURATION'
tools='(__tundra|DIRENV|_*MISE|STARSHIP|ATUIN|POSH|_?P9K|MCFLY)_[A-Za-z0-9_]*'
exports=$(export -p)
PATH=/usr/bin:/bin:$PATH
printf '%s\n' "$exports" | LC_ALL=C grep -Ev "^export ($shell|$tools)(=|\$)" | cksum
