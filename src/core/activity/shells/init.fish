# Shell integration for fish, read after the user's own files. shell-integration.ts describes the records.
set -g __tundra_scripts (status dirname)
set -g __tundra_dir $TUNDRA_HOME/sessions/$TUNDRA_SESSION
set -g __tundra_started 0
set -g __tundra_changed 0

contains -- $TUNDRA_HOME/bin $PATH; or set -gx PATH $TUNDRA_HOME/bin $PATH

function __tundra_record
    test -w $__tundra_dir; and printf '%s\0' 1 $fish_pid $argv[2..-1] >$__tundra_dir/shell-$argv[1]
end

function __tundra_mark
    # fish 4 sends these itself.
    string match -q '3.*' $version; and printf '\e]133;%s\a' $argv[1]
end

# changes.awk describes the format. Names that begin with _ are those of plugins and completions.
function __tundra_describe --no-scope-shadowing
    set -l __tundra_own 'PWD|OLDPWD|CMD_DURATION|argv|dirstack|history|(?:pipe)?status|status_generation|umask|fish_kill(?:ring|_signal)'
    printf '\036export\n'
    set --global --export --long | string match -rv "^(?:_|$__tundra_own)(?: |\$)"
    printf '\036variable\n'
    begin
        set --global --unexport --long
        set --local --long
    end | string match -rv "^(?:_|(?:$__tundra_own)(?: |\$))"
    printf '\036umask all\n%s\n\036folders all\n%s\n\036limit\n' $umask "$dirstack"
    ulimit -Sa
    ulimit -Ha
    printf '\036abbreviation\n'
    abbr --show
    printf '\036handler\n'
    functions --handlers
    # Asking for a function's text would load it, so that is done only for those that a line has defined.
    printf '\036function %s\nexists\n' (functions --names)
    for __tundra_name in $__tundra_defined
        printf '\036function %s\n' $__tundra_name
        functions $__tundra_name
    end
    if test -r /proc/$fish_pid/stat; and read -l __tundra_stat </proc/$fish_pid/stat
        printf '\036priority all\n%s\n' (string replace -r '.*\) ' '' $__tundra_stat | string split -f17 ' ')
    end
end

# Takes "midway" if the command line has yet to finish.
function __tundra_check --no-scope-shadowing
    set -l __tundra_now (__tundra_describe 2>/dev/null | string collect)
    set -q __tundra_first; or set -g __tundra_first $__tundra_now
    if test "$__tundra_now" != "$__tundra_last" -o -z "$__tundra_verdict"
        set -g __tundra_last $__tundra_now
        set -g __tundra_verdict (__tundra_judge "$argv" 2>/dev/null)
    end
    __tundra_record changes "$__tundra_verdict[1]"
    set -g __tundra_changed 1
    test "$__tundra_verdict[1]" = checked; and set -g __tundra_changed 0
end

function __tundra_judge
    set -l called (string match -r '^[\w.-]+' -- $__tundra_line)
    set -l hooks (functions --handlers | string replace -rf '^(?:fish_p\w+|PWD) (?!__tundra)' '')
    begin
        printf '\036=%s\n%s\n' first $__tundra_first now $__tundra_last line "$__tundra_line" "$argv" ''
        printf '%s\n' \036=verdict $__tundra_verdict \036=called
        test -n "$called"; and functions -- $called | string match -rv '^function |^\s*#'
        printf '\036=hooks\n'
        functions -- __tundra_user_prompt fish_right_prompt $hooks
    end | LC_ALL=C PATH=/usr/bin:/bin:"$PATH" command awk -f $__tundra_scripts/changes.awk
end

function __tundra_command --on-event fish_preexec
    # What loaded after the first prompt is part of what a new shell starts with.
    if test $__tundra_started = 0
        set -e __tundra_first __tundra_verdict
        __tundra_check
    end
    set -g __tundra_started (math $__tundra_started + 1)
    set -g __tundra_line $argv[1]
    for name in (string match -ra '(?:^|[;\n])\s*(?:function|alias|funced) +\K[\w.][\w.-]*' -- $argv[1])
        contains -- $name $__tundra_defined; or set -ga __tundra_defined $name
    end
    set -l text (string sub --length 1000 -- $argv[1] | string collect)
    string match -q ' *' -- "$text"; or set -q fish_private_mode[1]; and set text ''
    __tundra_record command $__tundra_started "$text"
    __tundra_mark C
end

function __tundra_command_ended --on-event fish_postexec
    set -g __tundra_exit $status
    __tundra_mark "D;$__tundra_exit"
    # A program that died may have left the terminal reporting the pointer, the focus or keys, which would be typed here.
    printf '\033[?1000;1004;1006;2031l\033[<16u\033[>4m'
end

# Only once: a virtual environment wraps the prompt in turn, and wrapping that again would recurse.
function __tundra_wrap_prompt
    functions -q __tundra_user_prompt; and return
    functions -q fish_prompt; and functions --copy fish_prompt __tundra_user_prompt; or return
    function fish_prompt
        set -l lines (__tundra_user_prompt)
        printf '%s' (string join \n -- $lines | string collect)
        __tundra_mark B
        __tundra_record input drawn "$lines[-1]"
    end
end

function __tundra_agent
    __tundra_check midway
    /bin/sh $__tundra_scripts/../agents/launch.sh $fish_pid $argv
end

# Tundra types this, so it first erases its own line.
function tundra_resume
    printf '\033[A\r\033[J'
    __tundra_agent --resume
end

# Only agents that are installed, so that `type` stays true to the facts. The user's own function wins.
function __tundra_wrap_agents
    for name in (string replace -r '.*/' '' $__tundra_scripts/../agents/programs/*)
        if command -q $name; and not functions -q $name
            function $name --inherit-variable name
                __tundra_agent $name $argv
            end
        end
    end
end

# Without a scope of its own, it sees the variables that `set -l` made at the prompt.
function __tundra_prompt --on-event fish_prompt --no-scope-shadowing
    # A command that lost its terminal was interrupted, and is offered again.
    test -t 0; or return
    __tundra_wrap_agents
    __tundra_wrap_prompt
    __tundra_check
    set -g __tundra_line
    __tundra_record input unknown ''
    set -l __tundra_report "$__tundra_started $__tundra_changed $PWD"
    if test "$__tundra_report" != "$__tundra_reported"
        __tundra_record prompt $__tundra_started "$__tundra_exit" $__tundra_changed $PWD
    end
    set -g __tundra_reported $__tundra_report
    __tundra_mark A
end

__tundra_record prompt '' '' '' ''
__tundra_record command '' ''
