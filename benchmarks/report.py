"""What a benchmark prints: Markdown for docs/benchmarks.md, with a line for each target."""

from collections.abc import Iterable


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_headings(*headings: str) -> None:
    print()
    print_row(headings)
    print("|---" * len(headings) + "|")


def check_targets(targets: dict[str, bool]) -> bool:
    """Says which are met, and returns whether all are."""
    print()
    for target, met in targets.items():
        print(f"- {'Met' if met else '**Missed**'}: {target}.", flush=True)
    return all(targets.values())
