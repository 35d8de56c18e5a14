"""Draws speed against size from the benchmark's JSON lines: tests/bench/run --json ... | chart.py > chart.svg"""

import json
import sys
from statistics import geometric_mean

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 340, 56, 24, 44, 48
MOST_BYTES = 80
# A label, the workloads that give its size and speed, and whose figures they are.
POINTS = [
    ("bvhcook soa, batches", "size-soa", "diffuse", "ours"),
    ("soa, one call each", "size-soa", "diffuse-single", "ours"),
    ("bvhcook packed, batches", "size-packed", "diffuse-packed", "ours"),
    ("packed, one call each", "size-packed", "ray-long-packed", "ours"),
    ("Embree", "size-soa", "diffuse", "peer"),
    ("Jolt, one call each", "size-packed", "ray-long-packed", "peer"),
]


def text(x: float, y: float, anchor: str, words: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {extra}>{words}</text>'


def main() -> None:
    rows = [row for row in map(json.loads, sys.stdin) if not row["instanced"]]

    def mean(workload: str, side: str) -> float:
        return geometric_mean(row[side] for row in rows if row["workload"] == workload)

    points = [(label, mean(size, side), mean(speed, side), side) for label, size, speed, side in POINTS]
    most_speed = 2 * int(max(speed for _, _, speed, _ in points) / 2 + 1.5)

    def x(size: float) -> float:
        return LEFT + size / MOST_BYTES * (WIDTH - LEFT - RIGHT)

    def y(speed: float) -> float:
        return HEIGHT - BOTTOM - speed / most_speed * (HEIGHT - TOP - BOTTOM)

    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"')
    print(' font-family="sans-serif" font-size="13" fill="#333"><rect width="100%" height="100%" fill="#fff"/>')
    print(text(LEFT, 24, "start", "Millions of incoherent rays a second, on one thread", 'font-weight="bold"'))
    for tick in range(0, most_speed + 1, 2):
        print(f'<path d="M{LEFT} {y(tick):.0f}H{WIDTH - RIGHT}" stroke="#e4e4e4"/>')
        print(text(LEFT - 8, y(tick) + 4, "end", str(tick)))
    for tick in range(0, MOST_BYTES + 1, 10):
        print(text(x(tick), y(0) + 18, "middle", str(tick)))
    print(text(x(MOST_BYTES / 2), HEIGHT - 10, "middle", "bytes a triangle"))
    for label, size, speed, side in points:
        colour = "#1565c0" if side == "ours" else "#777"
        anchor, gap = ("start", 11) if size < 0.7 * MOST_BYTES else ("end", -11)
        print(f'<circle cx="{x(size):.0f}" cy="{y(speed):.0f}" r="6" fill="{colour}"/>')
        print(text(x(size) + gap, y(speed) + 4, anchor, label))
    print("</svg>")


if __name__ == "__main__":
    main()
