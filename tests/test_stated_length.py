"""A question fixes a sample's length only if it states the number and leaves no choice."""

import pytest

from statgrade.derive.stated_length import states_length


@pytest.mark.parametrize(
    ("prompt", "is_fixed"),
    [
        ("Set `boot` to the means of 5,000 resamples.", True),
        ("Set `boot` to the means of the resamples. Use $B = 5{,}000$.", True),
        ("Set `boot` to resampled means. Draw 5000.", True),
        ("Set `boot` to the means of many resamples.", False),
        ("Set `boot` to the means of 15,000 resamples.", False),
        ("Set `boot` to the means of at least 5,000 resamples.", False),
        ("Set `boot` to the means of 5,000 or more resamples.", False),
        ("Set `boot` to the means of 1,000 to 5,000 resamples.", False),
        ("Set `boot` to the means of many resamples (5,000 is plenty).", False),
    ],
)
def test_a_length_is_read_from_the_question(prompt, is_fixed):
    assert states_length(prompt, 5000) == is_fixed
