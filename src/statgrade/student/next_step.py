"""Says what to do next, where a cell's own history shows that there is no answer to judge."""

from statgrade.inspection.drawings import figure_of, has_marks
from statgrade.inspection.missing import other_spelling
from statgrade.student.display import Finding
from statgrade.student.history import Attempt, History
from statgrade.student.layout import Layout

_AGAIN = "Then run that cell, and this check again."


def if_it_did_not_run(
    name: str, attempt: Attempt | None, history: History, layout: Layout
) -> Finding | None:
    """The kernel may still hold an earlier value, which the notebook no longer makes."""
    if attempt is None:
        return None
    if changed := history.changed_since(name):
        when = f"Its cell ran before you changed {layout.named(changed)}."
        return Finding(name, "unrun", f"{when} Run the cells from there to here.")
    if attempt.failure:
        failure = attempt.failure if attempt.failure[-1] in ".?" else f"{attempt.failure}."
        return Finding(name, "failed", f"Its cell {failure} Mend it. {_AGAIN}")
    if attempt.statement.blank:
        if spelt := _misspelt(name, history):
            return spelt
        undone = " Its `...` has replaced a value that you gave it before." * attempt.replaced_work
        return Finding(name, "missing", f"Replace the `...` with your answer. {_AGAIN}{undone}")
    if attempt.needs:
        if not history.unfinished(attempt.needs):
            when = f"Its cell ran before {layout.named(attempt.needs)} was finished."
            return Finding(name, "unrun", f"{when} Run the cells from there to here.")
        return waiting_for(name, attempt.needs, layout)
    if attempt.gap and name not in history.namespace:
        return unanswered(name, history, "")
    return None


def waiting_for(name: str, earlier: list[str], layout: Layout) -> Finding:
    message = (
        f"It builds on {layout.named(earlier)}, which does not pass yet. Mend that first. If your "
        "code here is right, it loses nothing either way."
    )
    return Finding(name, "waiting", message)


def unanswered(name: str, history: History, message: str) -> Finding:
    """`message` says what was found in place of an answer."""
    attempt = history.latest(name)
    if attempt and attempt.gap:
        message = message if "is still blank" in message else ""
        place = "its body" if attempt.gap == "..." else f"the line `{attempt.gap}`"
        message += f" Replace the `...` in {place}. {_AGAIN}"
    elif attempt is None and name not in history.namespace:
        unset = (
            f"Nothing has set `{name}` since the kernel started. Run the cell that answers it, "
            "and see that it uses this name."
        )
        return _misspelt(name, history) or Finding(name, "unrun", unset)
    return Finding(name, "missing", message.strip())


def about_the_figure(name: str, history: History, is_drawn: bool) -> str:
    """A sentence on why a plot's own figure is empty, if it is."""
    if gap := next((one.gap for one in history.makers(name) if one.gap), ""):
        return f" Replace the `...` in the line `{gap}`."
    if not is_drawn:
        return " Put your drawing code in place of the `...`, and run that cell."
    figure = figure_of(history.namespace.get(name))
    if figure and not any(map(has_marks, figure.axes)):
        return f" Your drawing has gone to a new figure, and not to `{name}`. Pass `ax=ax` to it."
    return ""


def _misspelt(name: str, history: History) -> Finding | None:
    if spelt := other_spelling(name, history.own_names(), history.answers):
        message = f"You have set `{spelt}`. If that is your answer, spell its name `{name}`."
        return Finding(name, "missing", message)
    return None
