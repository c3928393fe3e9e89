"""Reads from a question's text whether it fixes the number of draws in a sample."""

import re

from statgrade.compare.draws import LONG

_LOOSE = re.compile(
    r"(?i)\b(at (least|most)|or (more|so|fewer)|(more|fewer|less) than|up to|about|around|roughly|"
    r"approximately|say|such as|for (example|instance)|e\.g|minimum|suggest\w*|recommend\w*|enough|"
    r"plenty|between [\d,]+ and|as you (like|wish)|any number|[\d,]+ (to|or) \d+)\b|\d\+|[≥>~]|\\ge"
)


def states_length(prompt: str, length: int) -> bool:
    """Whether it has that very number, and no words that leave the student a choice."""
    numbers = re.findall(r"(?<![\d.])\d+(?:,\d{3})*(?![\d%]|\.\d)", prompt.replace("{,}", ","))
    is_stated = length in [int(number.replace(",", "")) for number in numbers]
    return is_stated and length > LONG and not _LOOSE.search(prompt)
