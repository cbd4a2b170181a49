# Shell integration for bash 3.2 and later, given as --init-file. shell-state.ts describes the records.
# Functions come before the user's files, whose aliases would otherwise be expanded in them.
__tundra_scripts=${BASH_SOURCE[0]%/*}
__tundra_dir=$TUNDRA_HOME/sessions/$TUNDRA_SESSION
__tundra_bin=$TUNDRA_HOME/bin
# Arrays, used as plain variables, because `set -a` cannot export an array.
__tundra_started=(0) __tundra_finished=(0) __tundra_changed=(0) __tundra_status=(0) __tundra_history=(0)
__tundra_exit=('') __tundra_exports=('') __tundra_first_hash=('') __tundra_reported=('')
__tundra_agents=("$__tundra_scripts"/../agents/programs/*)
__tundra_armed=('') __tundra_legacy=('')

# Overwrites in place: a truncated file would be seen empty, and makes some file systems flush.
__tundra_record() {
  builtin printf '%s\0' 1 "$$" "${@:2}" 2>/dev/null 1<>"$__tundra_dir/shell-$1" || :
}

__tundra_check_environment() {
  local exports hash
  exports=$(builtin export -n PWD OLDPWD "${!__tundra_@}"; builtin export -p)
  [[ $exports != "$__tundra_exports" ]] || return 0
  builtin export -n exports hash
  hash=$(/bin/sh "$__tundra_scripts/environment-hash.sh")
  __tundra_exports=$exports
  ((__tundra_started)) || __tundra_first_hash=$hash
  if [[ $hash && $hash == "$__tundra_first_hash" ]]; then __tundra_changed=0; else __tundra_changed=1; fi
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
  /bin/sh "$__tundra_scripts/../agents/launch.sh" "$$" "$__tundra_first_hash" "$@"
}
tundra_resume() { __tundra_agent --resume; }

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
  local status=$? report
  [[ ! $__tundra_legacy ]] || status=$__tundra_status
  if ((__tundra_finished != __tundra_started)); then
    # A command that lost its terminal was interrupted, and is offered again.
    [[ -t 0 ]] || return 0
    builtin printf '\033]133;D;%s\007' "$status"
    __tundra_finished=$__tundra_started __tundra_exit=$status
    # bash itself saves history only when it exits, which a power cut does not allow.
    [[ ! ${HISTFILE-} ]] || builtin history -a 2>/dev/null || :
  fi
  __tundra_mark_prompts
  __tundra_wrap_agents
  # Exported, these would call our functions in shells that do not have them.
  builtin export -n PS0 PS1 PS2 PROMPT_COMMAND status
  __tundra_check_environment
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
  __tundra_status=$? __tundra_armed=
  return "$__tundra_status"
}

__tundra_wrap_prompt_command() {
  PROMPT_COMMAND=__tundra_save_status$'\n'${PROMPT_COMMAND-}$'\n'__tundra_prompt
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
    PROMPT_COMMAND+=(__tundra_prompt)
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
