"""Removes a result that is stored under a group's id, once a roster names the members."""

from collections import defaultdict

from statgrade.collect.sheets import heading
from statgrade.collect.submissions import HandIn, Submission
from statgrade.errors import StatgradeError
from statgrade.results.folder import ResultsFolder


def retire_superseded(folder: ResultsFolder, submissions: list[Submission]) -> None:
    """Remove each such result, since the members are about to get one each.

    Its marks stay in the gradebook, where the members' results find them under the group's id.
    """
    current = {submission.student for submission in submissions}
    groups: dict[str, list[HandIn]] = defaultdict(list)
    for submission in submissions:
        if submission.hand_in.lead and submission.hand_in.lead not in current:
            groups[submission.hand_in.lead].append(submission.hand_in)
    for lead, members in groups.items():
        old, group = folder.read(lead), members[0].group
        if old is None or old.student != lead or old.hand_in.lead not in ("", lead):
            continue
        of_a_member = old.hand_in.roster_id in {member.roster_id for member in members}
        if not of_a_member and heading(old.hand_in.name or lead) != heading(group):
            # Moodle numbers groups and participants apart, and these two would share their marks.
            raise StatgradeError(
                f"{folder.root} has a result for {lead} ({old.hand_in.name}), and this download "
                f"gives that id to the group {group}. Choose another --out."
            )
        folder.remove(lead)
