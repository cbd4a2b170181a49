# Finds what a shell holds that a new one would not have, for bash, zsh and fish alike. docs/sleep.md has the rules.
# Values pass through pipes alone. The input is in parts, each begun by a line of RS (\036), "=" and its name:
#   first    the shell's description of itself at its first prompt
#   verdict  what this program printed last time
#   now      its description now
#   line     the command line that has run since
#   called   code that the line ran, and hooks, code that runs at each prompt, if a description leaves them out
#   names    is not read: it only makes a description differ when a function has come or gone
#   hidden   is there when the line is not known, and midway when it has yet to finish
# A description is items, each a line of RS, a kind and a name, and then its value. After a kind with no name
# comes a builtin's own listing of that kind.
# The output is a line of tab-separated "KIND NAME" for what counts, with "-" before what was removed, and then
# the items that changed by themselves. From then on these stand in for the first ones.

BEGIN {
  NAME = "[A-Za-z0-9_]"
  # The shell and well-known prompts keep these up to date. They count only when the line itself assigns to them.
  UPKEEP = "^(_|SHLVL|COLUMNS|LINES|PS[0-4]|R?PROMPT|RPS1|CMD_DURATION|LS_COLORS|REPLY|reply|MATCH|match|" \
    "OPT(IND|ARG)|dir(prev|next)|fish_(bind_mode|(pager_)?color_.*)|(DIRENV|_+MISE|STARSHIP|ATUIN|POSH|_?P9K|MCFLY)_.*)$"
  SETTERS = "(set|setenv|export|unset|read|readonly|declare|typeset|integer|let|mapfile|readarray|printf -v|vared)"
  # Plugins change these kinds too, so they count only after one of these commands.
  madeBy["option"] = "set|shopt|setopt|unsetopt|emulate"
  madeBy["alias"] = "alias|unalias"
  madeBy["abbreviation"] = "abbr"
  madeBy["handler"] = "function|functions|trap"
  madeBy["descriptor"] = "exec|coproc|zsystem|sysopen|ztcp|zsocket"
  madeBy["folders"] = "pushd|popd"
  madeBy["named-folder"] = "hash|unhash"
  madeBy["schedule"] = "sched"
  madeBy["trap"] = "trap"
}

function begin(kind, name) {
  key = kind " " name
  if (!(key in isKnown)) keys[++keyCount] = key
  isKnown[key] = 1
}

function add(text) {
  if (part == "now") now[key] = now[key] text "\n"
  else first[key] = first[key] text "\n"
}

function upTo(text, pattern) {
  sub(pattern ".*", "", text)
  return text
}

# A line of a listing either begins an item or goes on with the last one.
function list(    name) {
  if (listing == "declare") {
    if (/^declare -[^ ]+ [A-Za-z_]/) begin($2 ~ /x/ ? "export" : "variable", upTo($3, "="))
  } else if (listing == "function") {
    if (/^[^ ]+ \(\) $/) begin(listing, $1)
  } else if (listing == "alias") {
    if (/^alias /) begin(listing, upTo($2 == "--" ? $3 : $2, "="))
  } else if (listing == "abbreviation") {
    if (match($0, / -- /)) begin(listing, upTo(substr($0, RSTART + 4), " "))
  } else if (listing == "limit") {
    name = $0
    sub(/^-[^:]*: */, "", name)
    begin(listing, upTo(name, "( +\\(|  )"))
  } else if (listing == "handler") {
    if (NF < 2 || $1 == "Event") return
    if (sub(/^__trap_handler_/, "", $NF)) begin("trap", $NF)
    else begin($1 == "fish_exit" && $NF !~ /^_/ ? "exit-hook" : listing, $NF)
  } else if (listing == "trap") {
    # The signal comes last, after code that may take many lines.
    code = code $0 "\n"
    if (!/(' |^trap -- [^ ']+ )[A-Z][A-Z0-9+-]*$/) return
    name = $NF
    sub(/^SIG/, "", name)
    begin(listing, name)
    $0 = code
    code = ""
  } else if (NF) begin(listing, $1)
  add($0)
}

/^\036=/ { part = substr($0, 3); has[part] = 1; key = listing = ""; next }
part ~ /^(line|called|hooks|names)$/ { text[part] = text[part] $0 "\n"; next }
/^\036[^ ]* ?$/ { listing = substr($1, 2); key = ""; next }
/^\036/ {
  begin(substr($1, 2), substr($0, length($1) + 2))
  listing = ""
  if (part == "verdict") { first[key] = ""; isExcused[key] = 1 }
  next
}
part == "verdict" && key == "" {
  for (at = split($0, entries, "\t"); at > 0; at--) { sub(/^-/, "", entries[at]); counted[entries[at]] = 1 }
  next
}
listing != "" { list(); next }
{ add($0) }

# The code, with that of every function and alias that it names, and so on.
function reach(code, seen,    words, at, more, word) {
  for (at = split(code, words, /[^A-Za-z0-9_.:+-]+/); at > 0; at--) {
    word = words[at]
    if (word in seen) continue
    seen[word] = 1
    more = more definition("function " word) definition("alias " word)
  }
  return more == "" ? code : code reach(more, seen)
}

function definition(key) {
  return !(key in isKnown) ? "" : now[key] != "" ? now[key] : first[key]
}

function says(code, words) { return (" " code) ~ ("[^A-Za-z0-9_$./-](" words ")[^A-Za-z0-9_./-]") }
function differs(key) { return (key in isKnown) && first[key] != now[key] }

function sources(code) {
  return says(code, "source|add-zsh-hook") || ("\n" code) ~ /([\n;&|{(\\]|[0-9][ *] |then|do|else|and|or|builtin)[ \t]*\. /
}

function assigns(code, name) {
  return index(code, name) &&
    (" " code) ~ ("[^A-Za-z0-9_$-](" name "(\\[[^]]*\\])?[+:]?=|" SETTERS "( [^;&|\n]*)? " name "[^A-Za-z0-9_])")
}

function defines(code, name) {
  return index(code, name "()") || index(code, name " ()") ||
    (index(code, name) && says(code, "function|functions|funced|alias|unset|unfunction|autoload"))
}

function readCode(    seenByLine, seenByHooks, at, roots) {
  split("", seenByLine)
  split("", seenByHooks)
  line = text["line"]
  called = reach(line text["called"], seenByLine)
  isLineOpaque = sources(line) || says(line, "eval|fc")
  # Anything at all may have been set.
  isOpaque = isLineOpaque || ("hidden" in has) || sources(called)
  for (at = 1; at <= keyCount; at++) {
    if (keys[at] ~ /^(variable|export) (PROMPT_COMMAND|PS1|(precmd|preexec|chpwd)_functions)$/) roots = roots first[keys[at]]
  }
  gsub(/\\n/, " ", roots)
  hooks = reach(roots text["hooks"] " precmd preexec chpwd\n", seenByHooks)
  # direnv and mise set a folder's variables in a new shell too, and so does an nvm that loads on first use.
  isByTool = (differs("export DIRENV_DIFF") || differs("export __MISE_DIFF")) && !isLineOpaque
  isByTool = isByTool || (first["function nvm_echo"] == "" && differs("function nvm_echo") &&
    !says(line, "use|install|i|deactivate") && !isLineOpaque)
}

# As zsh, bash and fish describe it. `while read line` leaves such a variable.
function isEmpty(value, name) {
  return value ~ ("^(declare -- " name "=\"\"|" name "( '')?)?\n$")
}

function variableCounts(key, name, isExported,    isByHook) {
  if (!isExported && (says(line, "for[ (]+" name) || (first[key] == "" && isEmpty(now[key], name)))) return 0
  if (assigns(line, name)) return 1
  if (name ~ UPKEEP || (isByTool && name !~ /^MISE_/)) return 0
  # An array that a function fills bit by bit is a plugin's own notes.
  if (assigns(called, name) && !index(called, name "[")) return 1
  isByHook = name != "PATH" && assigns(hooks, name)
  if (isExported) return !isByHook || ((isOpaque || says(called, "eval")) && !(key in isExcused))
  return !isByHook && (says(line, name) || (isOpaque && !(key in isExcused)))
}

function counts(key, kind, name) {
  if (kind == "export" || kind == "variable") return variableCounts(key, name, kind == "export")
  if (kind == "function") {
    if (now[key] ~ /__tundra_|^builtin autoload/) return 0
    if (name ~ /^TRAP[A-Z]/ || defines(line, name)) return 1
    return !isByTool && name !~ /^_/ && first[key] !~ /^builtin autoload/ && isOpaque
  }
  if (kind == "handler" && name ~ /^__fish/) return 0
  if (!(kind in madeBy) || (kind == "trap" && name != "DEBUG") || (kind == "descriptor" && name + 0 < 10)) return 1
  if (says(line, madeBy[kind])) return 1
  # `nvm ls` leaves nomatch off.
  return kind != "folders" && key != "option nomatch" && !isByTool && (isOpaque || says(called, madeBy[kind]))
}

END {
  if (!("now" in has)) exit 1
  for (at = 1; at <= keyCount; at++) {
    key = keys[at]
    kind = upTo(key, " ")
    # What is to run on exit looks after something that this very shell owns, whoever set it.
    isCounted = now[key] != "" && (key == "trap EXIT" || kind == "exit-hook" || kind == "history")
    # Midway, the shell describes itself from inside a function, which cannot see everything.
    if (("midway" in has) && now[key] == "" && kind != "export") isCounted = key in counted
    else if (!isCounted && differs(key)) {
      if (!(key in counted) && !hasReadCode++) readCode()
      isCounted = (key in counted) || counts(key, kind, substr(key, length(kind) + 2))
      if (!isCounted) { first[key] = now[key]; isExcused[key] = 1 }
    }
    if (isCounted) verdict = verdict "\t" (now[key] == "" && !("midway" in has) ? "-" : "") key
    if (key in isExcused) excused = excused "\036" key "\n" first[key]
  }
  # The first word tells an empty list from a failure, and the last line keeps the newlines before it.
  printf "checked%s\n%s\036=end\n", verdict, excused
}
