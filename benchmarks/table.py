"""Markdown tables, printed a row at a time so that a long run shows its progress."""

from collections.abc import Iterable


def print_table(title: str, rows: Iterable[dict[str, object]]) -> None:
    print(f"\n### {title}\n")
    for number, row in enumerate(rows):
        if number == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(map(str, row.values())) + " |", flush=True)
