"""Runs a program within limits, since a compiler that goes astray can exhaust the machine."""

import subprocess

SECONDS, BYTES = 120, 6 << 30


class Failure(Exception):
    pass


def call(*command, folder, stdin=None, seconds=SECONDS):
    """What the program prints. Any report is a failure, whatever the exit status."""
    # A GPU's driver reserves far more addresses than it uses, so only data is limited.
    limited = ["prlimit", f"--data={BYTES}", "--core=0", *map(str, command)]
    try:
        done = subprocess.run(
            limited, cwd=folder, input=stdin, capture_output=True, text=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{command[0]} took over {seconds} s") from None
    # Vulkan's validation layer reports on the standard output.
    is_reported = "error" in done.stderr or "the schedule asks for" in done.stderr
    if done.returncode or is_reported or "Validation Error" in done.stdout:
        report = done.stderr.strip() or done.stdout.strip()
        raise Failure(f"{command[0]} exited {done.returncode}: {report[:1500]}")
    return done.stdout
