"""What the user should know of a split that they made themselves."""

from collections.abc import Iterator

from trynext.evaluation.partition import CV, PARTS, TEST
from trynext.formatting import counted
from trynext.report.shift import part_shift
from trynext.settings import Settings
from trynext.settings.thresholds.decisions import GivenSplitLimits
from trynext.tasks.outcomes import Finding
from trynext.tasks.tabular.assign_splits import SplitAssignment
from trynext.tasks.tabular.given_split import GivenSplit, part_files
from trynext.tasks.tabular.outcomes import TableSplit

PART_NAMES = {CV: "CV", TEST: "test"}


def given_note(settings: Settings, given: GivenSplit, sizes: str) -> str:
    files = part_files(settings)
    source = " and ".join(f"data.{key}" for key in files) or repr(settings.split.column)
    note = f"Rows were split as {source} {'say' if len(files) > 1 else 'says'}: {sizes}."
    if cut := [name for part, name in PART_NAMES.items() if part not in given.parts]:
        note += f" The {' and '.join(cut)} rows were taken from your training rows."
    if files:
        order = ", then ".join(f"data.{key}" for key in PARTS if key in files)
        note += f" Row numbers run on from the training table through {order}."
    return note


def shifts(split: TableSplit, assignment: SplitAssignment) -> Iterator[Finding]:
    for part in assignment.given.parts if assignment.given else ():
        yield from part_shift(
            split.train.data, (split.cv if part == CV else split.test).data, PART_NAMES[part]
        )


def overlaps(settings: Settings, assignment: SplitAssignment) -> Iterator[Finding]:
    """Held-out rows that are not new to the model."""
    if (given := assignment.given) is None:
        return
    split, which = settings.split, " or ".join(PART_NAMES[part] for part in given.parts)
    total = sum(assignment.sizes[part] for part in given.parts)
    for count, column, fault, remedy in (
        (given.copies, None, "a copy among the training rows", "Remove the copies"),
        (
            given.in_training_groups,
            split.group,
            f"a {split.group!r} that training rows share",
            "Keep each whole",
        ),
        (given.older, split.time, f"a {split.time!r} before the last training row's", "Hold out later rows"),
    ):
        if count:
            message = (
                f"Your split has {counted(count, f'{which} row')} of {total:,} with {fault}, so their scores"
                f" may flatter the model. {remedy}, or let trynext make the split."
            )
            is_urgent = count > GivenSplitLimits.FEW_SHARED * total
            yield Finding("overlap", () if column is None else (column,), message, urgent=is_urgent)
