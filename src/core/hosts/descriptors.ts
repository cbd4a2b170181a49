/** bash, because other shells cannot name a descriptor above 9. `-p` keeps it from reading any file of the user's. */
const CLOSE_THEN_RUN =
  'for fd in /dev/fd/*; do fd=${fd##*/}; if ((fd > 2)); then eval "exec $fd>&-"; fi; done; exec "$@"'

/**
 * For a program that runs for long. Chromium's descriptors are inheritable, and one that holds the far end of
 * a helper's channel keeps Chromium from seeing the helper exit, which leaves the window blank for good.
 */
export function withoutDescriptors(argv: string[]): string[] {
  return ['bash', '-p', '-c', CLOSE_THEN_RUN, 'tundra', ...argv]
}
