"""What the split tells the user about their ratings."""

from dataclasses import replace

from trynext.formatting import counted
from trynext.report.split import sizes_note
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Finding
from trynext.tasks.recommender.outcomes import RatingsSplit
from trynext.tasks.recommender.split import RatingsRead


def present(read: RatingsRead, job: Job) -> RatingsSplit:
    split, (users, items) = read.split, (format.name for format in read.split.names.formats)
    counts = [len(part) for part in (split.train, split.cv, split.test)]
    shape = (
        f"{counted(sum(counts), 'rating')} ({read.rating_column!r}) by"
        f" {counted(len(split.names.users), 'user')}"
        f" ({users!r}) of {counted(read.rated_items, 'item')} ({items!r})."
    )
    notes, findings = [shape, sizes_note(job.settings, counts), *read.notes], []
    if dropped := len(split.parts) - sum(counts):
        notes.append(f"Dropped {counted(dropped, 'row')} with a blank user, item, rating or time.")
    if read.repeats:
        message = f"Found {counted(read.repeats, 'rating')} of an item that the same user had already rated."
        together = "" if split.train.by_time else " Each stays in the same part as the first."
        findings.append(Finding("duplicates", (users, items), message + together))
    return replace(split, notes=tuple(notes), findings=tuple(findings))
