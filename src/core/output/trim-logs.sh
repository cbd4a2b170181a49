# Evicts segments until all logs together fit the budget: trim-logs.sh DATA_DIR
# Finished sessions go first, and the oldest output first. Log writers run this, so it holds with the app closed.
cd "$1/sessions" && read -r budget <../log-budget-v1 || exit 0

# A segment holds at most 2 MiB, so counting them usually settles it without starting a process.
set -- */output-v1/*.log
[ $(($# * 2097152)) -gt "$budget" ] || exit 0

{ ls -ln "$@"; ls */exit; ls -tr "$@"; } 2>/dev/null | awk -v budget="$budget" '
  { split($NF, path, "/"); id = path[1] }
  NF > 1 { n = ++count[id]; name[id, n] = $NF; size[id, n] = $5; total += $5; next }
  path[2] == "exit" { finished[id] = 1; next }
  { byAge[++segments] = id }
  END {
    for (pass = 1; pass >= 0; pass--) {
      for (at = 1; at <= segments && total > budget + 0; at++) {
        id = byAge[at]
        if ((id in finished) != pass || gone[id] + 1 >= count[id]) continue
        # Times can tie, so age picks the session and the name picks its segment.
        n = ++gone[id]
        total -= size[id, n]
        print name[id, n]
      }
    }
  }' | xargs rm -f
