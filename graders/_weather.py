"""The temperature record that several activities share."""

import calendar
from pathlib import Path

import pandas as pd
from statgrade import Activity, Generator

# Change this when you put another station in the place of data/daily_temperatures.csv.
STATION = "Clemson, South Carolina"


def daily_means(data: Path) -> pd.DataFrame:
    """One row per day, in date order: year, month, and temp, the mean of high and low in °C."""
    days = pd.read_csv(data / "daily_temperatures.csv", parse_dates=["date"])
    days = days.dropna(subset=["tmax_c", "tmin_c"]).sort_values("date", ignore_index=True)
    temp = ((days["tmax_c"] + days["tmin_c"]) / 2).round(2)
    return pd.DataFrame({"year": days["date"].dt.year, "month": days["date"].dt.month, "temp": temp})


def days_between(data: Path, first_year: int, last_year: int) -> pd.DataFrame:
    days = daily_means(data)
    return days[days["year"].between(first_year, last_year)]


def describe_record(activity: Activity) -> None:
    """Give an activity, whose sections set a `month`, the facts that its text states."""

    @activity.given
    def station() -> str:
        return STATION

    @activity.given
    def month_name(month: int) -> str:
        return calendar.month_name[month]

    @activity.given
    def first_year(data: Path) -> int:
        return int(daily_means(data)["year"].min())

    @activity.given
    def last_year(data: Path) -> int:
        return int(daily_means(data)["year"].max())


# For `Activity.vary`. Up to 30 years go from each end, so a shorter record needs a smaller TRIM.
TRIM = 30


def later_start(year: int, rng: Generator) -> int:
    return year + int(rng.integers(TRIM + 1))


def earlier_end(year: int, rng: Generator) -> int:
    # Every change's generator starts alike, so each of these three takes a different draw.
    return year - int(rng.integers(TRIM + 1, size=2)[-1])


def nearby_month(month: int, rng: Generator) -> int:
    return (month - 1 + int(rng.integers(-1, 2, size=3)[-1])) % 12 + 1
