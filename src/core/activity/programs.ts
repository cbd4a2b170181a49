/** Kinds of program that nothing but the name gives away. Names are the kernel's, cut to 15 characters. */

export const isShell = (name: string): boolean =>
  /^-?(sh|ash|dash|bash|zsh|fish|[mo]?ksh|t?csh|yash|nu|elvish|xonsh|pwsh)-?[\d.]*$/.test(name)

export const isEditor = (name: string): boolean =>
  /^(([gmnr]?vim?|view|vimdiff)(\.\w+)?|emacs.*|r?nano|pico|hx|helix|micro|kak|vis|joe|jed|mg|ne|zile|mcedit|ed|editor|code|codium|cursor|zed|gedit|kate)$/i.test(
    name,
  )

/** Always listens, on behalf of a program that cannot be seen from here. */
export const isRelay = (name: string): boolean =>
  /^(ssh|mosh-client|et|telnet|docker.*|podman.*|nerdctl|kubectl|oc|lxc|incus|adb|socat|script|sudo|tmux.*|screen|zellij)$/.test(
    name,
  )

/** Looks like an editor to the kernel, but redraws by itself and needs no key. */
export const isMonitor = (name: string): boolean =>
  /^((a|b|h|io|if|nv|power|bpy)?top|btm|glances|watch)$/.test(name)

/** Stays beside a shell to speed up its prompt. */
export const isPromptDaemon = (name: string): boolean => name.startsWith('gitstatusd')
