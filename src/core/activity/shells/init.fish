# Shell integration for fish, read after the user's own files. shell-state.ts describes the records.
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

function __tundra_check_environment
    set -l exports (set --export --long | string match -rv '^(?:PWD|OLDPWD|_) ')
    test "$exports" = "$__tundra_exports"; and return
    set -g __tundra_exports $exports
    set -l hash (/bin/sh $__tundra_scripts/environment-hash.sh)
    test $__tundra_started = 0; and set -g __tundra_first_hash $hash
    set -g __tundra_changed 1
    test -n "$hash" -a "$hash" = "$__tundra_first_hash"; and set -g __tundra_changed 0
end

function __tundra_command --on-event fish_preexec
    set -g __tundra_started (math $__tundra_started + 1)
    set -l text (string sub --length 1000 -- $argv[1] | string collect)
    string match -q ' *' -- "$text"; or set -q fish_private_mode[1]; and set text ''
    __tundra_record command $__tundra_started "$text"
    __tundra_mark C
end

function __tundra_command_ended --on-event fish_postexec
    set -g __tundra_exit $status
    __tundra_mark "D;$__tundra_exit"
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
    /bin/sh $__tundra_scripts/../agents/launch.sh $fish_pid "$__tundra_first_hash" $argv
end

function tundra_resume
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

function __tundra_prompt --on-event fish_prompt
    # A command that lost its terminal was interrupted, and is offered again.
    test -t 0; or return
    __tundra_wrap_agents
    __tundra_wrap_prompt
    __tundra_check_environment
    __tundra_record input unknown ''
    set -l report "$__tundra_started $__tundra_changed $PWD"
    if test "$report" != "$__tundra_reported"
        __tundra_record prompt $__tundra_started "$__tundra_exit" $__tundra_changed $PWD
    end
    set -g __tundra_reported $report
    __tundra_mark A
end

__tundra_record prompt '' '' '' ''
__tundra_record command '' ''
