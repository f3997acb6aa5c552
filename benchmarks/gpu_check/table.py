"""The lines that the checks yield, and their table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

HEADER = ("Check", "", "Result", "Differs from the CPU's fp32 by", "Plain", "psnoc", "Ratio", "Peak memory")


@dataclass
class Line:
    name: str
    result: str = "ok"
    fault: str | None = None
    differences: Mapping[str, float] = field(default_factory=dict)  # by precision
    plain: float | None = None  # seconds
    ours: float | None = None
    peak: int | None = None  # bytes of the card's memory


def as_markdown(results: Mapping[str, Sequence[Line]], seconds: float) -> str:
    lines = [(check, line) for check, own in results.items() for line in own]
    rows = [HEADER, ["---"] * len(HEADER), *((check, *_cells(line)) for check, line in lines)]
    table = "\n".join(f"| {' | '.join(cell.replace('|', '/') for cell in row)} |" for row in rows)
    failed = sum(bool(line.fault) for _, line in lines)
    return f"{table}\n\n{f'{failed} of {len(lines)} lines FAILED' if failed else 'All passed'}, in {seconds:.0f} s.\n"


def _cells(line: Line) -> list[str]:
    return [
        line.name,
        f"**FAILED**: {line.fault}" if line.fault else line.result,
        ", ".join(f"{difference:.1e} in {precision}" for precision, difference in line.differences.items()),
        *(f"{1000 * seconds:,.0f} ms" if seconds else "" for seconds in (line.plain, line.ours)),
        f"{line.plain / line.ours:.1f}×" if line.plain and line.ours else "",
        f"{line.peak / 1e9:.1f} GB" if line.peak else "",
    ]
