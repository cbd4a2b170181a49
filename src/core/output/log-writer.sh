# Appends standard input to a bounded log: log-writer.sh LOG_DIR BLOCK_BYTES MOST_BYTES [resting]
# A segment is named NUMBER-BYTES-LINES.log after the bytes and lines before it, so the names are the index.
scripts=${0%/*} block=$2 most=$3 mode=$4
# One round reads at most this much, and a segment is closed once it holds as much.
round=$((block * 256))
umask 077
# dd's report is read below.
export LC_ALL=C
# tmux buffers without limit for a pipe that nobody reads, so every failure keeps reading.
cd "$1" || exec cat >/dev/null

# Before a wake, the previous writer may still be closing its segment. After a reboot its pid means nothing.
tries=100
while [ -s writer ] && read -r previous <writer && [ "$previous" != $$ ] && kill -0 "$previous" &&
  [ $((tries -= 1)) -gt 0 ]; do
  sleep 0.02
done
[ -f hand-over ] && rm -f hand-over

parse() {
  number=${1%%-*} lines=${1##*-} bytes=${1#*-}
  lines=${lines%.log} bytes=${bytes%-*}
}

measure() {
  set -- $(wc -lc <"$segment") 0 0
  newlines=$1 size=$2
}

close_segment() {
  parse "$segment"
  end=$((bytes + size))
  next=$((number + 1))-$end-$((lines + newlines)).log
  true >>"$next" || return
  segment=$next size=0
  for old in *.log; do
    parse "$old"
    [ $((end - bytes + 2 * round)) -gt "$most" ] || break
    rm -f "$old"
  done
}

# CAN ends an escape sequence that the gap has cut in two.
gap='\030\r\n[Tundra: output is missing here, because the disk was full or could not be written]\r\n'
cut='\030\r\n[Tundra: earlier output is missing, because its file was cut short]\r\n'
killed='\030\r\n[Tundra: output may be missing here, because the process that writes this log was killed]\r\n'

# Drops input until some can be written again. Fails at the end of the input.
skip_gap() {
  # An empty file needs no room, and tells the next writer if this one never gets to say so.
  true >>gap
  # A variable cannot hold NUL, and the dot keeps the last newlines.
  while held=$(dd bs=65536 count=1 | tr '\000' '\001' && echo .) && [ "$held" != . ]; do
    printf "$gap%s" "${held%.}" >>"$segment" && rm -f gap && return
  done
  printf "$gap" >>"$segment" && rm -f gap
  return 1
}

# The numbers all have ten digits, so that the names sort.
segment=1000000000-0-0.log size=0 last=
for name in *.log; do
  [ -f "$name" ] && segment=$name
  [ -s "$name" ] && last=$name
done
[ -f gap ] && printf "$gap" >>"$segment" && rm -f gap && last=$segment
if [ -f killed ]; then
  # The same program goes on, so its screen and modes stay as they are.
  printf "$killed" >>"$segment" && rm -f killed
  measure
elif [ -n "$mode" ]; then
  [ -n "$last" ] && measure
elif [ -n "$last" ]; then
  # A new process starts on a line of its own, on the normal screen, with default modes.
  [ -z "$(tail -c 1 "$last")" ] || printf '\r\n' >>"$segment"
  printf '\033[?1047l\033[!p\033]7770;start\007' >>"$segment"
  measure
fi

# Last, so that whoever waits for this writer finds its notes in the log.
echo $$ >writer

# Only bash can wait for one byte with no second process. It hands back to this text, whatever becomes of the file.
# Without --norc, it would take the socket on its input for a remote login, and read the user's files.
if [ "$mode" = resting ] && command -v bash && script=$(cat "$0"); then
  script=$script segment=$segment exec bash --norc -p -c '
    if IFS= read -r -d "" -n 1 byte; then printf %c "$byte" >>"$segment" || true >>gap; fi
    exec /bin/sh -c "eval \"\$script\"" "$0" "$@"' "$0" "$1" "$2" "$3" woken
fi

while :; do
  [ "$size" -ge "$round" ] && close_segment && /bin/sh "$scripts/trim-logs.sh" ../../.. </dev/null
  before=$size
  if report=$(exec dd bs="$block" count=256 2>&1 >>"$segment"); then
    # dd's last line starts with the count of bytes.
    copied=${report##*records out?} copied=${copied%% *}
    case $copied in '' | *[!0-9]*) copied=0 ;; esac
    measure
    [ "$size" -lt $((before + copied)) ] && printf "$cut" >>"$segment" && measure
    [ "$copied" -gt 0 ] || [ "$size" -gt "$before" ] || break
  else
    skip_gap
    has_ended=$?
    measure
    [ "$has_ended" = 0 ] || break
  fi
done

# The newest segment is never evicted, since its name holds the totals. Leave an empty one.
[ "$size" -gt 0 ] && [ ! -f hand-over ] && close_segment
rm -f writer
