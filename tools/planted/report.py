"""Markdown tables of the rows, for each suite."""

from collections.abc import Callable, Iterator

from tools.planted.facts import Json

Cells = dict[str, str]
VERDICTS = ("leaked", "not_leaked", "unknown")


def share(rows: list[Json], test: Callable[[Json], object]) -> str:
    return f"{sum(bool(test(row)) for row in rows)} of {len(rows)}"


def marking(units: list[Json]) -> Cells:
    """Of answers or of parts. A part's `verdict` is that of its whole answer."""
    leaked, right, other = (
        [unit for unit in units if unit["grade"] == name] for name in ("leaked", "right", "other")
    )
    marked = [unit for unit in leaked if unit["is_marked"]]
    named = [unit for unit in marked if unit["named_sources"]]
    return {
        "Leaked, marked": share(leaked, lambda unit: unit["is_marked"]),
        "False all-clears": share(leaked, lambda unit: unit["verdict"] == "not_leaked"),
        "Right, marked": share(right, lambda unit: unit["is_marked"]),
        "Right, unknown": share(right, lambda unit: unit["verdict"] == "unknown"),
        "Other, marked": share(other, lambda unit: unit["is_marked"]),
        "Source named": f"{len(named)} of {len(marked)}",
        "Every named source right": share(
            named, lambda unit: set(unit["named_sources"]) <= set(unit["expected_sources"])
        ),
    }


def answers_marked(rows: list[Json]) -> Cells:
    return {
        **marking([{**row, "is_marked": row["verdict"] == "leaked"} for row in rows]),
        "Reference read right": share(rows, lambda row: row["asked_as_read"] == row["asked"]),
    }


def methods(rows: list[Json]) -> Cells:
    cells = {}
    for title, key in {"Baseline": "grade", "Alone": "alone_grade", "Gate": "gate_grade"}.items():
        grades = [row[key] for row in rows if key in row]
        counts = f"{grades.count('right')}, {grades.count('leaked')} of {len(grades)}"
        cells[f"{title}: right, leaked"] = counts if grades else "-"
    return cells


def parts_marked(rows: list[Json]) -> Cells:
    return marking([{**part, "verdict": row["verdict"]} for row in rows for part in row["parts"]])


def parts_found(rows: list[Json]) -> Cells:
    def covers_all(row: Json) -> bool:
        own = {part["images"][0] for part in row["parts"] if part["grade"]}
        return len(own) == row["images"]

    without = [row["verdict"] for row in rows if not row["parts"]]
    return {
        "A part for every image": share(rows, covers_all),
        "Cut short": share(rows, lambda row: row["is_cut"]),
        "No parts": f"{len(without)} of {len(rows)}",
        **{f"No parts, {verdict}": str(without.count(verdict)) for verdict in VERDICTS},
    }


def groups(rows: list[Json]) -> Iterator[tuple[str, list[Json]]]:
    yield "All", rows
    for key, label in {"model": "{}", "images": "{} images", "kind": "{}"}.items():
        for value in sorted({row[key] for row in rows}):
            yield label.format(value), [row for row in rows if row[key] == value]


def table(rows: list[Json], cells_of: Callable[[list[Json]], Cells]) -> str:
    titles = list(cells_of(rows))
    lines = [["", *titles], ["---", *["---:"] * len(titles)]]
    lines += [[label, *cells_of(group).values()] for label, group in groups(rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def report(rows: list[Json]) -> str:
    # A row that two files hold counts once.
    rows = list({row["id"]: row for row in rows}.values())
    blocks = []
    for suite in dict.fromkeys(row["suite"] for row in rows):
        own = [row for row in rows if row["suite"] == suite]
        if own[0]["asked"]:
            blocks += [f"## {suite}: answers", table(own, answers_marked), table(own, methods)]
        else:
            blocks += [f"## {suite}: parts", table(own, parts_marked)]
            blocks += [f"## {suite}: answers", table(own, parts_found)]
    return "\n\n".join(blocks)
