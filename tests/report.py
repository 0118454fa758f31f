"""Turns the output of `ctest --verbose` into a line for each run, with its counts, and a short summary.

A run that fails shows all of its output.
"""

import collections
import re
import shutil
import sys

_OUTPUT = re.compile(r"(\d+): (.*)")
_START = re.compile(r"\s*Start +(\d+): (\S+)")
_RESULT = re.compile(r"\s*(\d+/\d+) Test +#(\d+): (\S+) \.*[ *]*(.*?) +([\d.]+) sec")
_CHATTER = re.compile(
    r"UpdateCTest|Parse Config|Internal ctest|Test project|Constructing|Done constructing|Updating test|Added |"
    r"Checking test|test \d+$"
)

# The last words of Criterion, of tests/support/plain.c and pytest, and of tests/manual/snippets.py.
_COUNTS = re.compile(r"Passing: (\d+)|^(?:\d+ failed, )?(\d+) passed|^(\d+) blocks ran")
_SKIPS = re.compile(r"(\d+) skipped")


def _last_number(pattern: re.Pattern, output: list) -> int:
    matches = [match for match in map(pattern.search, output) if match]
    return int(matches[-1][matches[-1].lastindex]) if matches else 0


class Report:
    def __init__(self) -> None:
        self.output: dict = collections.defaultdict(list)  # these two by the number of a run
        self.running: dict = {}
        self.outcomes: dict = collections.defaultdict(list)  # the names of the runs that had each
        self.tests = 0
        self.skip_reason = ""
        self.is_over = False

    def read(self, line: str) -> None:
        if match := _OUTPUT.fullmatch(line):
            self.output[match[1]].append(match[2])
            self.show_progress(match[2])
        elif match := _START.fullmatch(line):
            self.running[match[1]] = match[2]
            self.show_progress("")
        elif match := _RESULT.match(line):
            self.end_run(*match.groups())
        elif "% tests passed" in line or line == "The following tests passed:":
            self.is_over = True  # the rest is CTest's own summary
        elif line.strip() and not self.is_over and not _CHATTER.match(line):
            self.show(line)

    def show(self, line: str) -> None:
        print("\r\033[K" * sys.stdout.isatty() + line, flush=True)

    def show_progress(self, latest: str) -> None:
        if sys.stdout.isatty():
            line = f"running {', '.join(self.running.values())}  {latest}"
            print("\r\033[K" + line[: shutil.get_terminal_size().columns - 1], end="", flush=True)

    def end_run(self, place: str, number: str, name: str, outcome: str, seconds: str) -> None:
        output = self.output.pop(number, [])
        self.running.pop(number, None)
        has_failed = outcome not in ("Passed", "Skipped")
        self.outcomes["Failed" if has_failed else outcome].append(name)
        if has_failed:
            self.show("\n".join([f"---- The output of {name}", *output, "----"]))
        passed, skipped = _last_number(_COUNTS, output), _last_number(_SKIPS, output)
        self.tests += passed
        detail = f"{passed} passed" * bool(passed) + f", {skipped} skipped" * bool(skipped)
        self.show(f"{place:>5} {name:<28} {outcome:<7} {float(seconds):6.1f} s  {detail}".rstrip())
        if outcome == "Skipped" and output:
            self.skip_reason = output[-1]
        self.show_progress("")

    def summarise(self) -> None:
        passed, skipped, failed = (self.outcomes[each] for each in ("Passed", "Skipped", "Failed"))
        self.show(
            f"\n{len(passed)} runs passed, {len(skipped)} were skipped and {len(failed)} failed. They counted {self.tests} passing tests."
        )
        if skipped:
            self.show(self.skip_reason)
        if failed:
            self.show(f"FAILED: {', '.join(failed)}")


def main() -> None:
    report = Report()
    for line in sys.stdin.buffer:
        report.read(line.decode(errors="replace").rstrip("\n"))
    report.summarise()


if __name__ == "__main__":
    main()
