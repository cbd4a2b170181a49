# Adds one line to the session's events, from the JSON on standard input. It keeps no prompt and no output.
# A quote inside a JSON string is escaped, so these patterns only ever match real keys.
names='hook_event_name|session_id|source|tool_name|agent_id'
line=$(LC_ALL=C grep -oE "\"($names)\": ?\"[A-Za-z0-9_.:-]{1,100}\"|\"(background_tasks|session_crons)\": ?\[." |
  sed -n '1,40p' | tr '\n' ' ')
{ printf '%s\n' "$line" >>"$TUNDRA_AGENT_EVENTS"; } 2>/dev/null
exit 0
