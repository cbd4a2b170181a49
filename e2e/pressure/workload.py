"""Programs that use memory in a known way. Sizes are in MiB.

workload.py hold SIZE                     takes SIZE at once, says so, and stays silent
workload.py leak RATE STEP_MS loud|silent takes RATE a second, in steps, until something stops it
workload.py build RATE WORKERS            the same, spread over workers that keep starting short programs
workload.py ballast                       holds as much as each line of its input says, and answers it
"""

import mmap, os, subprocess, sys, time

held = []


def take(size):
    if size < 1 / 256:
        return
    block = mmap.mmap(-1, int(size * 2**20), flags=mmap.MAP_PRIVATE)
    for at in range(0, len(block), mmap.PAGESIZE):
        block[at] = 1
    held.append(block)


def leak(rate, step_seconds, after_step):
    while True:
        started = time.monotonic()
        take(rate * step_seconds)
        after_step()
        # A step that came late is not made up for, so the rate is never exceeded.
        time.sleep(max(0, started + step_seconds - time.monotonic()))


mode, args = sys.argv[1], sys.argv[2:]
if mode == "hold":
    take(float(args[0]))
    print("holding", args[0], flush=True)
    time.sleep(86400)
elif mode == "leak":
    loud = lambda: print(*(f"step {len(held)} line {line} " + "." * 60 for line in range(20)), sep="\n")
    leak(float(args[0]), int(args[1]) / 1000, loud if args[2] == "loud" else lambda: None)
elif mode == "build":
    workers = int(args[1])
    for worker in range(workers):
        if os.fork() == 0:
            time.sleep(worker * 0.25 / workers)
            leak(float(args[0]) / workers, 0.25, lambda: subprocess.run(["echo", "compiled", str(len(held))]))
    os.wait()
elif mode == "ballast":
    for line in sys.stdin:
        del held[int(line) :]
        while len(held) < int(line):
            take(1)
        print("ok", flush=True)
