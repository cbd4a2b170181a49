# Shell integration for zsh, read as .zshenv from a temporary ZDOTDIR. shell-integration.ts describes the records.
typeset -g __tundra_scripts=${ZDOTDIR:h}
# shell-integration.ts says why zsh may have been started in this file's folder. Twice, so that `cd -` does not return.
if (( ${+TUNDRA_FOLDER} )); then
  __tundra_scripts=${PWD:h}
  builtin cd -q -- "$TUNDRA_FOLDER" && builtin cd -q .
  unset TUNDRA_FOLDER
fi

# From here on zsh reads the user's own files, and so do nested shells.
if (( ${+TUNDRA_ZDOTDIR} )); then ZDOTDIR=$TUNDRA_ZDOTDIR; else unset ZDOTDIR; fi
unset TUNDRA_ZDOTDIR

typeset -g __tundra_dir=$TUNDRA_HOME/sessions/$TUNDRA_SESSION __tundra_bin=$TUNDRA_HOME/bin
typeset -g __tundra_reported= __tundra_exit= __tundra_input= __tundra_line= __tundra_word=
typeset -g __tundra_first= __tundra_last= __tundra_verdict= __tundra_traps= __tundra_arguments= __tundra_exit_trap=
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

# In a subshell. changes.awk describes the format. Names that begin with _ are those of plugins and completions.
__tundra_describe() {
  local __tundra_name __tundra_kind
  local -a __tundra_items
  for __tundra_name __tundra_kind in ${(kv)parameters}; do
    case $__tundra_name:$__tundra_kind in
      (PWD|OLDPWD|_|__tundra_*):*) ;;
      *:*export*) __tundra_items+=("export $__tundra_name" "${(P)__tundra_name}") ;;
      (HISTSIZE|SAVEHIST|IFS|CDPATH|PS1):*) __tundra_items+=("variable $__tundra_name" "${(Pq)__tundra_name}") ;;
      _*|*:*(special|undefined|local)*) ;;
      *) __tundra_items+=("variable $__tundra_name" "${(Pkv)__tundra_name}") ;;
    esac
  done
  for __tundra_name in ${(k)functions[(I)zshexit]} ${zshexit_functions:#_*}; do
    __tundra_items+=("exit-hook $__tundra_name" set)
  done
  [[ -z $__tundra_exit_trap ]] || __tundra_items+=('trap EXIT' set)
  [[ -z $__tundra_arguments ]] || __tundra_items+=('arguments all' $__tundra_arguments)
  [[ $__tundra_saves_history == 1 || $__tundra_started == 0 ]] || __tundra_items+=('history all' unsaved)
  [[ ! -r /proc/$$/stat ]] || __tundra_items+=('priority all' ${${=${"$(</proc/$$/stat)"##*\)}}[17]})
  builtin printf '\036%s\n%s\n' "${__tundra_items[@]}" 'folders all' "$dirstack" 'schedule all' "$zsh_scheduled_events"
  __tundra_name="[^_]*|${(j:|:)${(@b)${=${:-$precmd_functions $preexec_functions $chpwd_functions}}:#__tundra_*}}"
  builtin printf '\036function %s\n%s\n' "${(@kv)functions[(I)$__tundra_name]}"
  builtin printf '\036alias %s\n%s\n' "${(@kv)aliases}" "${(@kv)galiases}" "${(@kv)saliases}"
  builtin printf '\036named-folder %s\n%s\n' "${(@kv)nameddirs}"
  builtin printf '\036trap\n%s\n\036umask all\n' $__tundra_traps
  builtin umask
  builtin printf '\036limit\n'
  builtin ulimit -Sa
  builtin ulimit -Ha
}

# Takes "first" to start from what the shell holds now, or "midway" if the command line has yet to finish.
__tundra_check() {
  local -a __tundra_options
  __tundra_options=("${(@k)options[(R)on]}")
  local __tundra_now __tundra_path __tundra_saves_history=0
  [[ ! -o inc_append_history && ! -o share_history && ! -o inc_append_history_time ]] || __tundra_saves_history=1
  emulate -L zsh -o no_xtrace
  # These are second names for other options.
  __tundra_options=(${__tundra_options:#(braceexpand|dotglob|hashall|histappend|histexpand|log|mailwarn|physical|promptvars|trackall)})
  __tundra_now=$(__tundra_describe 2>/dev/null)$'\n\036option\n'${(F)__tundra_options}$'\n\036descriptor'
  for __tundra_path in /dev/fd/*(N); do
    [[ -e $__tundra_path && ${__tundra_path:A} != *.zwc ]] || continue
    [[ $__tundra_path == */[012] && -t ${__tundra_path:t} ]] || __tundra_now+=$'\n'${__tundra_path:t}
  done
  [[ $1 != first ]] || __tundra_first=$__tundra_now __tundra_verdict=
  if [[ $__tundra_now != "$__tundra_last" || -z $__tundra_verdict ]]; then
    __tundra_verdict=$(
      builtin printf '\036=%s\n%s\n' first "$__tundra_first" verdict "$__tundra_verdict" now "$__tundra_now" \
        line "$__tundra_line" "${1:#first}" '' | LC_ALL=C command -p awk -f $__tundra_scripts/changes.awk 2>/dev/null
    ) || __tundra_verdict=
    __tundra_last=$__tundra_now
  fi
  __tundra_record changes "${__tundra_verdict%%$'\n'*}"
  if [[ $__tundra_verdict == checked$'\n'* ]]; then __tundra_changed=0; else __tundra_changed=1; fi
}

# zsh hides the EXIT trap from every function and subshell, so `sched` runs this outside them. It keeps $? and $_.
typeset -g __tundra_look='__tundra_word=$_ __tundra_arguments="$*"
{ builtin trap } > >(__tundra_note_exit_trap)
builtin trap | builtin read -rd "" __tundra_traps || :
__tundra_looked "$__tundra_word" && : "$__tundra_word"'

# In a subshell, which can answer only through a file. The trap's own text stays out of it.
__tundra_note_exit_trap() {
  emulate -L zsh -o no_xtrace
  local traps
  builtin read -rd '' traps
  if [[ $'\n'$traps$'\n' == *($' EXIT\n'|$' 0\n'|$'\nTRAPEXIT ')* ]]; then
    builtin print set
  fi 2>/dev/null >|$__tundra_dir/zsh-exit-trap
}

__tundra_looked() {
  { __tundra_exit_trap=$(<"$__tundra_dir/zsh-exit-trap") || __tundra_exit_trap= } 2>/dev/null
  __tundra_report
  return ${__tundra_exit:-0}
}

__tundra_command() {
  # Plugins that load after the first prompt are part of what a new shell starts with.
  (( __tundra_started )) || __tundra_check first
  emulate -L zsh
  local text=${1[1,1000]}
  __tundra_line=$3
  [[ $text != ' '* ]] || text=
  __tundra_record command $(( ++__tundra_started )) "$text"
  __tundra_mark C
}

__tundra_agent() {
  [[ $__tundra_line != *(trap\ *(EXIT|\ 0)|TRAPEXIT)* ]] || __tundra_exit_trap=set
  __tundra_check midway
  /bin/sh "$__tundra_scripts/../agents/launch.sh" $$ "$@"
}

# Tundra types this, so it first erases its own line.
tundra_resume() {
  builtin printf '\033[A\r\033[J'
  __tundra_agent --resume
}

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

# Looking costs two processes and resets $pipestatus, so it is done only after a line that may have set a trap.
__tundra_should_look() {
  emulate -L zsh
  local -a words=(${(z)__tundra_line})
  (( ! __tundra_started || $+functions[${(b)words[1]}] || ${words[(I)(trap|*TRAP*|source|.|eval|set|shift)]} ))
}

__tundra_prompt() {
  local -i __tundra_code=$?
  if (( __tundra_finished != __tundra_started )); then
    # A command that lost its terminal was interrupted, and is offered again.
    [[ -t 0 ]] || return 0
    __tundra_mark "D;$__tundra_code"
    # A program that died may have left the terminal reporting the pointer, the focus or keys, which would be typed here.
    { builtin printf '\033[?1000;1004;1006;2031l\033[<16u\033[>4m' >/dev/tty } 2>/dev/null
    __tundra_finished=$__tundra_started __tundra_exit=$__tundra_code
  fi
  () {
    emulate -L zsh
    (( ${preexec_functions[(I)__tundra_command]:-0} )) || preexec_functions+=(__tundra_command)
  }
  __tundra_wrap_agents
  if __tundra_should_look; then builtin sched +0 "$__tundra_look"; else __tundra_report; fi
  __tundra_mark A
}

__tundra_report() {
  if (( __tundra_started )); then __tundra_check; else __tundra_check first; fi
  emulate -L zsh
  __tundra_line=
  __tundra_record input ${__tundra_input::=unknown} ''
  local report="$__tundra_finished $__tundra_changed $PWD"
  if [[ $report != "$__tundra_reported" ]]; then
    __tundra_record prompt $__tundra_finished "$__tundra_exit" $__tundra_changed "$PWD"
  fi
  __tundra_reported=$report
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

# Tells the log what was entered, which suggestions and other plugins make hard to read from what was drawn.
__tundra_line_finished() {
  emulate -L zsh
  [[ $CONTEXT == start && -n $BUFFER && $BUFFER != *[[:cntrl:]]* && $#BUFFER -le 2000 ]] || return 0
  { builtin printf '\033]7770;typed;%s\007' $BUFFER >/dev/tty } 2>/dev/null
  return 0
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
      add-zle-hook-widget line-finish __tundra_line_finished
      add-zle-hook-widget line-pre-redraw __tundra_line_changed
    fi 2>/dev/null
  }
  __tundra_prompt
}

__tundra_record prompt '' '' '' ''
__tundra_record command '' ''

# Runs just before the first prompt, whatever the user's files do to the hook arrays.
zmodload zsh/sched && sched +0 __tundra_install

[[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || source "${ZDOTDIR:-$HOME}/.zshenv"
