# Shell integration for zsh, read as .zshenv from a temporary ZDOTDIR. shell-state.ts describes the records.
typeset -g __tundra_scripts=${ZDOTDIR:h}

# From here on zsh reads the user's own files, and so do nested shells.
if (( ${+TUNDRA_ZDOTDIR} )); then ZDOTDIR=$TUNDRA_ZDOTDIR; else unset ZDOTDIR; fi
unset TUNDRA_ZDOTDIR

typeset -g __tundra_dir=$TUNDRA_HOME/sessions/$TUNDRA_SESSION __tundra_bin=$TUNDRA_HOME/bin
typeset -g __tundra_exports= __tundra_first_hash= __tundra_reported= __tundra_exit= __tundra_input=
typeset -gi __tundra_started=0 __tundra_finished=0 __tundra_changed=0

# Overwrites in place: a truncated file would be seen empty, and makes some file systems flush.
__tundra_record() {
  emulate -L zsh
  { builtin printf '%s\0' 1 $$ "${@:2}" 1<>$__tundra_dir/shell-$1 } 2>/dev/null
  return 0
}

# Straight to the terminal: instant prompts redirect standard output and warn of anything on it.
__tundra_mark() {
  emulate -L zsh
  { builtin printf '\033]133;%s\007' $1 >/dev/tty } 2>/dev/null
  return 0
}

__tundra_check_environment() {
  emulate -L zsh
  local __tundra_name __tundra_now= __tundra_hash
  for __tundra_name in ${(ok)parameters[(R)*export*]}; do
    [[ $__tundra_name == (PWD|OLDPWD|_) ]] || __tundra_now+="$__tundra_name=${(P)__tundra_name} "
  done
  [[ $__tundra_now != "$__tundra_exports" ]] || return 0
  __tundra_exports=$__tundra_now
  __tundra_hash=$(/bin/sh $__tundra_scripts/environment-hash.sh)
  (( __tundra_started )) || __tundra_first_hash=$__tundra_hash
  if [[ -n $__tundra_hash && $__tundra_hash == "$__tundra_first_hash" ]]; then
    __tundra_changed=0
  else
    __tundra_changed=1
  fi
}

__tundra_command() {
  emulate -L zsh
  # Plugins that load after the first prompt are part of what a new shell starts with.
  (( __tundra_started )) || __tundra_check_environment
  local text=${1[1,1000]}
  [[ $text != ' '* ]] || text=
  __tundra_record command $(( ++__tundra_started )) "$text"
  __tundra_mark C
}

__tundra_agent() {
  /bin/sh "$__tundra_scripts/../agents/launch.sh" $$ "$__tundra_first_hash" "$@"
}
tundra_resume() { __tundra_agent --resume }

# Only agents that are installed, so that `command -v` stays true to the facts. The user's own function wins.
__tundra_wrap_agents() {
  emulate -L zsh
  local name
  for name in $__tundra_scripts/../agents/programs/*(N:t); do
    if (( ! $+functions[$name] )) && builtin whence -p $name >/dev/null; then
      functions[$name]="__tundra_agent $name \"\$@\""
    fi
  done
}

__tundra_prompt() {
  local -i code=$?
  emulate -L zsh
  if (( __tundra_finished != __tundra_started )); then
    # A command that lost its terminal was interrupted, and is offered again.
    [[ -t 0 ]] || return 0
    __tundra_mark "D;$code"
    __tundra_finished=$__tundra_started __tundra_exit=$code
  fi
  (( ${preexec_functions[(I)__tundra_command]:-0} )) || preexec_functions+=(__tundra_command)
  __tundra_wrap_agents
  __tundra_check_environment
  __tundra_record input ${__tundra_input::=unknown} ''
  local report="$__tundra_finished $__tundra_changed $PWD"
  if [[ $report != "$__tundra_reported" ]]; then
    __tundra_record prompt $__tundra_finished "$__tundra_exit" $__tundra_changed "$PWD"
  fi
  __tundra_reported=$report
  __tundra_mark A
}

__tundra_line_changed() {
  emulate -L zsh
  local now=empty
  [[ $PREBUFFER$BUFFER != *[^[:space:]]* ]] || now=typed
  [[ $now == $__tundra_input ]] || __tundra_record input ${__tundra_input::=$now} ''
}

__tundra_line_started() {
  [[ $CONTEXT != start ]] || __tundra_mark B
  __tundra_line_changed
}

# Without `emulate -L`, which would undo the option.
__tundra_keep_history() {
  if [[ -z ${HISTFILE-} ]] || [[ ${SAVEHIST:-0} == 0 && $HISTFILE != /dev/null ]]; then
    typeset -g HISTFILE=$__tundra_dir/zsh-history
    (( HISTSIZE >= 2000 )) || HISTSIZE=2000
    SAVEHIST=$HISTSIZE
    [[ ! -r $HISTFILE ]] || builtin fc -R "$HISTFILE"
  fi
  # zsh otherwise saves history only when it exits, which a power cut does not allow.
  [[ -o share_history || -o inc_append_history_time || ! -o append_history ]] || setopt inc_append_history
}

__tundra_install() {
  __tundra_keep_history
  () {
    emulate -L zsh
    (( ${path[(Ie)$__tundra_bin]} )) || path=($__tundra_bin $path)
    typeset -ga precmd_functions preexec_functions
    precmd_functions+=(__tundra_prompt)
    if [[ -o zle ]] && zmodload zsh/zle && autoload -Uz add-zle-hook-widget; then
      add-zle-hook-widget line-init __tundra_line_started
      add-zle-hook-widget line-pre-redraw __tundra_line_changed
    fi 2>/dev/null
    __tundra_prompt
  }
}

__tundra_record prompt '' '' '' ''
__tundra_record command '' ''

# Runs just before the first prompt, whatever the user's files do to the hook arrays.
zmodload zsh/sched && sched +0 __tundra_install

[[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || source "${ZDOTDIR:-$HOME}/.zshenv"
