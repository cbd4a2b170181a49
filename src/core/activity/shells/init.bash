# Shell integration for bash 3.2 and later, given as --init-file. shell-integration.ts describes the records.
# Functions come before the user's files, whose aliases would otherwise be expanded in them.
__tundra_scripts=${BASH_SOURCE[0]%/*}
__tundra_dir=$TUNDRA_HOME/sessions/$TUNDRA_SESSION
__tundra_bin=$TUNDRA_HOME/bin
# Arrays, used as plain variables, because `set -a` cannot export an array.
__tundra_started=(0) __tundra_finished=(0) __tundra_changed=(0) __tundra_status=(0) __tundra_history=(0)
__tundra_exit=('') __tundra_reported=('') __tundra_first=('') __tundra_last=('') __tundra_now=('') __tundra_verdict=('')
__tundra_first_functions=('') __tundra_text=('')
__tundra_agents=("$__tundra_scripts"/../agents/programs/*)
__tundra_armed=('') __tundra_legacy=('') __tundra_legacy_status=(0)
# Outside any function, which would see neither the shell's arguments nor all of its traps. `set -x` must show no value.
__tundra_look=('{ __tundra_status=$? __tundra_now=$(builtin trap -p; __tundra_describe "$SHELLOPTS" "$@"); } 2>/dev/null')

# Overwrites in place: a truncated file would be seen empty, and makes some file systems flush.
__tundra_record() {
  builtin printf '%s\0' 1 "$$" "${@:2}" 2>/dev/null 1<>"$__tundra_dir/shell-$1" || :
}

# Goes on from a list of traps, in a subshell. changes.awk describes the format.
__tundra_describe() {
  builtin printf '\036option\n%s\n' "${1//:/$'\n'}"
  builtin shopt
  shift
  (($# == 0)) || builtin printf '\036arguments all\n%s\n' "$*"
  builtin printf '\036folders all\n%s\n\036umask all\n' "${DIRSTACK[*]:1}"
  builtin umask
  builtin printf '\036limit\n'
  builtin ulimit -Sa
  builtin ulimit -Ha
  builtin printf '\036alias\n'
  builtin alias -p
  builtin trap - ERR
  builtin set +aeu -f
  builtin shopt -s extglob
  builtin export -n PS0 PS1 PS2 PROMPT_COMMAND
  local __tundra_ifs="$IFS" __tundra_stat IFS=$' \t\n'
  builtin read -r __tundra_stat <"/proc/$$/stat" && builtin set -- ${__tundra_stat##*)} &&
    builtin printf '\036priority all\n%s\n' "${17}"
  # Names that begin with _ are those of plugins and completions. The rest of these change all the time.
  local __tundra_skipped='_*|BASH*|PWD|OLDPWD|?(S)RANDOM|SECONDS|EPOCH*|LINENO|HISTCMD|PIPESTATUS|DIRSTACK|FUNCNAME'
  builtin set -- $(
    builtin compgen -v -A function -X "@($__tundra_skipped|SHELLOPTS|IFS|STARSHIP_*_@(TIME|STATUS|READY)|STARSHIP_DURATION)"
    builtin compgen -e -X '@(_|__tundra_*)' _
  )
  builtin printf '\036variable IFS\n%q\n\036declare\n' "$__tundra_ifs"
  builtin declare -p -- "$@"
  builtin printf '\036=names\n%s\n' "$*"
}

# In a subshell. They can come to 100 KB and more, so they are not read at every prompt.
__tundra_describe_functions() {
  local hooks="${PROMPT_COMMAND[*]-}" IFS=$' \t\n'
  builtin set -f
  builtin printf '\036function\n'
  builtin declare -f -- $(builtin compgen -A function -X '_*') ${hooks//[^[:alnum:]_]/ } || :
}

# In the shell itself and under no redirection, where the descriptors are the user's alone.
__tundra_add_descriptors() {
  local path flags=$- found=
  builtin set +f
  for path in /dev/fd/*; do
    [[ ! -e $path ]] || [[ $path == */[012] && -t ${path##*/} ]] || found+=$'\n'${path##*/}
  done
  [[ $flags != *f* ]] || builtin set -f
  __tundra_now=$'\036descriptor'$found$'\n\036trap\n'$__tundra_now
}

# In a subshell. The record of a command has no text when the history does not hold it.
__tundra_tell_line() {
  local count=$((__tundra_started - __tundra_finished))
  local lines=$((count ? count : 1))
  # The DEBUG trap counts the lines of a paste as one command.
  [[ ! $__tundra_legacy ]] || ((${HISTCMD:-0} <= __tundra_history)) || lines=$((HISTCMD - __tundra_history + 1))
  builtin printf '\036=line\n'
  HISTTIMEFORMAT= builtin history "$lines"
  [[ $count == 0 || $__tundra_text ]] || builtin printf '\036=hidden\n'
}

# Whether a function may have been given a new body, which a description does not show.
__tundra_may_define() {
  local field
  for field in version pid count text; do
    builtin read -r -d '' __tundra_text || __tundra_text=
  done 2>/dev/null <"$__tundra_dir/shell-command" || __tundra_text=
  ((__tundra_started - __tundra_finished == 1)) || return 0
  case " $__tundra_text" in ' ' | *'('* | *function* | *source* | *eval* | *[\ \;\&]'. '*) return 0 ;; esac
  return 1
}

# Takes "midway" if the command line has yet to finish.
__tundra_check() {
  local flags=$-
  builtin set +xa
  __tundra_add_descriptors
  if [[ ! $__tundra_last ]]; then
    __tundra_first=$__tundra_now __tundra_first_functions=$(__tundra_describe_functions 2>/dev/null)
  fi
  if __tundra_may_define || [ "$__tundra_now" != "$__tundra_last" ] || [[ ! $__tundra_verdict ]]; then
    __tundra_verdict=$(
      builtin trap - ERR
      builtin set +e
      {
        builtin printf '\036=first\n%s\n' "$__tundra_first_functions" "$__tundra_first"
        builtin printf '\036=verdict\n%s\n\036=now\n' "$__tundra_verdict"
        __tundra_describe_functions
        builtin printf '%s\n\036=%s\n' "$__tundra_now" "${1-}"
        __tundra_tell_line
      } 2>/dev/null | LC_ALL=C builtin command -p awk -f "$__tundra_scripts/changes.awk" 2>/dev/null
    ) || __tundra_verdict=
    __tundra_last=$__tundra_now
  fi
  __tundra_now=
  __tundra_record changes "${__tundra_verdict%%$'\n'*}"
  if [[ $__tundra_verdict == checked$'\n'* ]]; then __tundra_changed=0; else __tundra_changed=1; fi
  [[ $flags != *a* ]] || builtin set -a
  [[ $flags != *x* ]] || builtin set -x
}

__tundra_command() {
  local entry pattern='^ *([0-9]+)[* ] (.*)$' text=
  entry=$(HISTTIMEFORMAT= builtin history 1)
  if [[ -o history && $entry =~ $pattern ]]; then
    text=${BASH_REMATCH[2]}
    # No new entry: the command is a repeat, or one that the user keeps out of the history.
    if ((BASH_REMATCH[1] < __tundra_history)); then
      case ${HISTCONTROL-}:${HISTIGNORE:+ignorespace} in *ignorespace* | *ignoreboth*) text= ;; esac
    fi
    __tundra_history=$((BASH_REMATCH[1] + 1))
  fi
  __tundra_record command "$__tundra_started" "${text:0:1000}"
  builtin printf '\033]133;C\007'
}

# Prompt frameworks rebuild these variables, so they are checked before every prompt.
__tundra_mark_prompts() {
  local start='\[\033]133;A\007\]' end='\[\033]133;B\007\]'
  local continued='$(__tundra_record input typed "")'
  # The subscript counts the command in this shell; the substitution runs in a child.
  local command='${__tundra_nothing[++__tundra_started]-}$(__tundra_command)'
  PS1=${PS1-}
  if [[ $PS1 != "$start"*"$end" ]]; then
    PS1=${PS1//"$start"/}
    PS1=$start${PS1//"$end"/}$end
  fi
  if builtin shopt -q promptvars && [[ ${PS2-} != *"$continued"* ]]; then PS2=$continued${PS2-}; fi
  [[ $__tundra_legacy || ${PS0-} == *"$command"* ]] || PS0=${PS0-}$command
}

__tundra_agent() {
  { __tundra_now=$(builtin trap -p EXIT; __tundra_describe "$SHELLOPTS"); } 2>/dev/null
  __tundra_check midway
  /bin/sh "$__tundra_scripts/../agents/launch.sh" "$$" "$@"
}

# Tundra types this, so it first erases its own line.
tundra_resume() {
  builtin printf '\033[A\r\033[J'
  __tundra_agent --resume
}

# Only agents that are installed, so that `command -v` stays true to the facts. The user's own function wins.
__tundra_wrap_agents() {
  local name
  for name in "${__tundra_agents[@]##*/}"; do
    if ! builtin declare -F "$name" && builtin type -P "$name"; then
      builtin eval "function $name { __tundra_agent $name \"\$@\"; }; builtin export -nf $name"
    fi >/dev/null 2>&1
  done
}

__tundra_prompt() {
  local status=$__tundra_status report
  [[ ! $__tundra_legacy ]] || status=$__tundra_legacy_status
  __tundra_check
  if ((__tundra_finished != __tundra_started)); then
    # A command that lost its terminal was interrupted, and is offered again.
    [[ -t 0 ]] || return 0
    builtin printf '\033]133;D;%s\007' "$status"
    # A program that died may have left the terminal reporting the pointer, the focus or keys, which would be typed here.
    builtin printf '\033[?1000;1004;1006;2031l\033[<16u\033[>4m'
    __tundra_finished=$__tundra_started __tundra_exit=$status
    # bash itself saves history only when it exits, which a power cut does not allow.
    [[ ! ${HISTFILE-} ]] || builtin history -a 2>/dev/null || :
  fi
  __tundra_mark_prompts
  __tundra_wrap_agents
  # Exported, these would call our functions in shells that do not have them.
  builtin export -n PS0 PS1 PS2 PROMPT_COMMAND status
  __tundra_record input template "$PS1"
  report="$__tundra_finished $__tundra_changed $PWD"
  if [[ $report != "$__tundra_reported" ]]; then
    __tundra_record prompt "$__tundra_finished" "$__tundra_exit" "$__tundra_changed" "$PWD"
  fi
  __tundra_reported=$report __tundra_armed=1
  # Older releases say 1 here.
  ((${HISTCMD:-0} <= 1)) || __tundra_history=$HISTCMD
  [[ ! $__tundra_legacy ]] || return "$status"
}

# Before 5.1 PROMPT_COMMAND is one string, and a DEBUG trap stands in for PS0.
__tundra_save_status() {
  __tundra_legacy_status=$? __tundra_armed=
  return "$__tundra_legacy_status"
}

__tundra_wrap_prompt_command() {
  PROMPT_COMMAND=__tundra_save_status$'\n'${PROMPT_COMMAND-}$'\n'"$__tundra_look; __tundra_prompt"
}

__tundra_debug() {
  local status=$? hooks=${PROMPT_COMMAND-}
  if [[ $hooks != *__tundra_prompt* ]]; then
    __tundra_wrap_prompt_command
  elif [[ $__tundra_armed && ! ${COMP_LINE+set}${READLINE_LINE+set} ]]; then
    # Hooks that were added around ours are not the user's command.
    hooks="${hooks%%__tundra_save_status*}__tundra_save_status${hooks##*__tundra_prompt}"
    [[ $hooks != *"$BASH_COMMAND"* ]] || return "$status"
    __tundra_armed= __tundra_started=$((__tundra_started + 1))
    __tundra_command >/dev/tty
  fi
  return "$status"
}

# Takes the words that `trap -p DEBUG` prints. Passing "$_" along keeps it for the user's command.
__tundra_install() {
  [[ :$PATH: == *:"$__tundra_bin":* ]] || PATH=$__tundra_bin:$PATH
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)) && builtin shopt -q promptvars; then
    # An element of its own gets the command's status, and survives an assignment to the variable.
    PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}
    PROMPT_COMMAND+=("$__tundra_look; __tundra_prompt")
  else
    local nothing=': "$_"'
    __tundra_legacy=${3:-$nothing}$'\n''__tundra_debug "$_"'
    __tundra_wrap_prompt_command
  fi
}

# --init-file rules out --login, so what a login shell does is done here.
logout() { builtin exit "$@"; }

__tundra_record prompt '' '' '' ''
__tundra_record command '' ''

[[ ! -r /etc/profile ]] || . /etc/profile
if [[ -r ~/.bash_profile ]]; then
  . ~/.bash_profile
elif [[ -r ~/.bash_login ]]; then
  . ~/.bash_login
elif [[ -r ~/.profile ]]; then
  . ~/.profile
fi

# A function cannot see or lastingly replace the DEBUG trap.
builtin eval "__tundra_install $(builtin trap -p DEBUG)"
[[ ! $__tundra_legacy ]] || builtin trap -- "$__tundra_legacy" DEBUG
