"""Counts instructions from QEMU's log of the blocks that it translates and runs: count.py LEVEL ARM X86"""

import re
import subprocess
import sys
from collections import Counter

QUERIES = 2048
WORKLOADS = ["single", "batch", "occlusion", "camera", "closest", "sweep"]
INSTRUCTION = re.compile(r"0x([0-9a-f]+): +(?:[0-9a-f]{8}|[0-9a-f]{2}(?: [0-9a-f]{2})*)  +([a-z.]\S*)")


def count(emulator: list[str], program: list[str]) -> Counter[str]:
    """How often each mnemonic ran."""
    blocks: dict[int, list[str]] = {}
    runs: Counter[int] = Counter()
    block: list[str] = []
    with subprocess.Popen([*emulator, "-d", "in_asm,exec,nochain", *program], stderr=subprocess.PIPE, text=True) as qemu:
        for line in qemu.stderr or []:
            if line.startswith("Trace"):
                runs[int(line.split("/")[1], 16)] += 1
            elif line.startswith("IN:"):
                block = []
            elif match := INSTRUCTION.match(line):
                if not block:
                    blocks[int(match[1], 16)] = block
                block.append(match[2])
    if qemu.returncode != 0:
        sys.exit(f"{' '.join(program)} failed")
    counts: Counter[str] = Counter()
    for address, times in runs.items():
        for mnemonic in blocks[address]:
            counts[mnemonic] += times
    return counts


def main() -> None:
    level, arm, x86 = sys.argv[1:]
    machines = [("NEON", ["qemu-aarch64"], arm), ("AVX2", ["qemu-x86_64", "-cpu", "Haswell,check=off"], x86)]
    for name, emulator, program in machines:
        idle = count(emulator, [program, level, "idle", str(QUERIES)])
        for workload in WORKLOADS:
            counts = count(emulator, [program, level, workload, str(QUERIES)]) - idle
            commonest = ", ".join(f"{mnemonic} {times // QUERIES}" for mnemonic, times in counts.most_common(14))
            print(f"{name} {workload:9} {counts.total() // QUERIES:6}  {commonest}", flush=True)


if __name__ == "__main__":
    main()
