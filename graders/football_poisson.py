"""Model football goals as Poisson counts, forecast one match, then replay a whole season."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from statgrade import Activity, Array, Bars, Count, Generator, Inputs, Plot, Positive, Probabilities

activity = Activity(
    "Did the best team win?",
    sections={
        "A1": {"league": "England", "host": "Arsenal", "visitor": "Liverpool"},
        "B1": {"league": "Spain", "host": "Atletico", "visitor": "Barcelona"},
    },
)
Table = pd.DataFrame
Shares = tuple[float, ...]
COLUMNS = ["home_scored", "home_conceded", "away_scored", "away_conceded"]
CLUBS = np.array(["Reds", "Blues", "Greens", "Ambers", "Whites", "Greys"])


@activity.given
def matches(data: Path, league: str) -> Table:
    every = pd.read_csv(data / "football_matches.csv")
    return every[every["league"] == league].drop(columns=["league", "date"]).reset_index(drop=True)


@activity.given
def goals(matches: Table) -> Array:
    return np.concatenate([matches["home_goals"], matches["away_goals"]])


@activity.given
def real_points(matches: Table) -> "pd.Series[int]":
    lead = matches["home_goals"] - matches["away_goals"]
    at_home = (3 * (lead > 0) + (lead == 0)).groupby(matches["home_team"]).sum()
    away = (3 * (lead < 0) + (lead == 0)).groupby(matches["away_team"]).sum()
    return (at_home + away).rename_axis("team").sort_values(ascending=False, kind="stable")


def another_fixture(club: str, rng: Generator) -> list[str]:
    """The host and the visitor of a random match in this club's league."""
    every = pd.read_csv(Path(__file__).parents[1] / "data" / "football_matches.csv")
    league = every["league"][every["home_team"] == club].iloc[0]
    season = every[every["league"] == league]
    return list(season[["home_team", "away_team"]].iloc[int(rng.integers(len(season)))])


# The story is about the real season and its champion, so only the match to forecast varies.
activity.vary(
    host=lambda club, rng: another_fixture(club, rng)[0],
    visitor=lambda club, rng: another_fixture(club, rng)[1],
)


# Part 1: one rate for everybody


@activity.value(points=1)
def mean_goals(goals: Array) -> Positive:
    return goals.mean()


mean_goals.mistake("That is both teams together. The rate is for one team.", lambda goals: 2 * goals.mean(), 0.5)
mean_goals.mistake("That is the home teams only. `goals` holds both sides.", lambda matches: matches["home_goals"].mean(), 0.25)


@activity.value(points=1)
def var_goals(goals: Array) -> Positive:
    return goals.var(ddof=1)


var_goals.alternative(lambda goals, mean_goals: np.sum((goals - mean_goals) ** 2) / (len(goals) - 1))
var_goals.also_accept(lambda goals: goals.var())  # the same to three figures, with so many scores
var_goals.equivalent("goals.var(ddof=1) -> goals.var(ddof=0)", "Either divisor is accepted.")
var_goals.mistake("That is the variance that a Poisson promises. Measure the data's own.", lambda goals: goals.mean())


@activity.plot(points=2)
def goals_plot(goals: Array, mean_goals: float) -> Plot:
    shares = np.bincount(goals) / len(goals)
    scores = range(len(shares))
    model = stats.poisson.pmf(scores, mean_goals)
    return Plot(Bars(shares, labels=scores), Bars(model, labels=scores), names=["observed, data", "Poisson, model"])


goals_plot.mistake(
    "The heights are numbers of scores. Plot shares, from 0 to 1.",
    lambda goals: Plot(Bars(np.bincount(goals), labels=range(goals.max() + 1))),
    0.5,
)


@activity.value(points=1)
def goalless_model(matches: Table, mean_goals: float) -> Positive:
    return len(matches) * math.exp(-2 * mean_goals)


goalless_model.mistake(
    "That has one team failing to score, but both must.", lambda matches, mean_goals: len(matches) * math.exp(-mean_goals), 0.25
)
goalless_model.mistake(
    "`goals` has two entries for each match.", lambda goals, mean_goals: len(goals) * math.exp(-2 * mean_goals), 0.5
)


@activity.value(points=1)
def goalless_seen(matches: Table) -> Count:
    return int(((matches["home_goals"] == 0) & (matches["away_goals"] == 0)).sum())


goalless_seen.mistake("That is every draw, whatever the score.", lambda matches: sum(matches.home_goals == matches.away_goals))
goalless_seen.mistake("That counts teams that failed to score, not matches in which both did.", lambda goals: sum(goals == 0))


# Part 2: attack, defence and home advantage


@activity.value(points=1)
def home_advantage(matches: Table) -> float:
    return (matches["home_goals"] - matches["away_goals"]).mean()


home_advantage.mistake(
    "That is a ratio, not a difference.", lambda matches: matches.home_goals.sum() / matches.away_goals.sum(), 0.5
)
home_advantage.mistake(
    "That is half the gap. Compare hosts with visitors, per match.",
    lambda matches, goals: matches.home_goals.mean() - goals.mean(),
    0.5,
)


def small_leagues(rng: Generator) -> Inputs:
    for n in (3, 3, 3, 3, 4, 4, 5, 6):
        home, away = CLUBS[rng.permutation(np.argwhere(np.eye(n) == 0)).T]
        scores = {"home_goals": rng.poisson(2, len(home)), "away_goals": rng.poisson(1, len(home))}
        yield (pd.DataFrame({"home_team": home, "away_team": away, **scores}),)


def means_by_venue(results: Table, visitors: str, away_columns: list[str]) -> Table:
    home = results.groupby("home_team")[["home_goals", "away_goals"]].mean()
    return pd.concat([home, results.groupby(visitors)[away_columns].mean()], axis=1).set_axis(COLUMNS, axis=1)


@activity.function(points=3, inputs=small_leagues)
def team_table(results: Table) -> Table:
    home, away = results.groupby("home_team"), results.groupby("away_team")
    means = [home["home_goals"].mean(), home["away_goals"].mean(), away["away_goals"].mean(), away["home_goals"].mean()]
    return pd.concat(means, axis=1, keys=COLUMNS)


for long_form in ("axis=0, keys=COLUMNS", "keys=COLUMNS"):
    team_table.equivalent(
        f"pd.concat(means, axis=1, keys=COLUMNS) -> pd.concat(means, {long_form})", "It is the same table in long form."
    )


@team_table.alternative
def team_by_team(results: Table) -> Table:
    rows = {}
    for team in results["home_team"].unique():
        home = results[results["home_team"] == team][["home_goals", "away_goals"]]
        away = results[results["away_team"] == team][["away_goals", "home_goals"]]
        rows[team] = [*home.mean(), *away.mean()]
    return pd.DataFrame.from_dict(rows, orient="index", columns=COLUMNS)


@team_table.alternative
def from_score_grids(results: Table) -> Table:
    home, away = (results.pivot(index="home_team", columns="away_team", values=side) for side in ("home_goals", "away_goals"))
    return pd.concat([home.T.mean(), away.T.mean(), away.mean(), home.mean()], axis=1, keys=COLUMNS)


team_table.mistake(
    "Scored and conceded are swapped for away matches.",
    lambda results: means_by_venue(results, "away_team", ["home_goals", "away_goals"]),
    0.5,
)
team_table.mistake(
    "Your away columns describe home matches.",
    lambda results: means_by_venue(results, "home_team", ["away_goals", "home_goals"]),
    0.25,
)


@activity.value(points=1)
def teams(matches: Table) -> Table:
    return team_table(matches)


@activity.value(points=1)
def first_rate(teams: Table, host: str, visitor: str, mean_goals: float) -> Positive:
    return teams["home_scored"][host] * teams["away_conceded"][visitor] / mean_goals


@first_rate.alternative
def from_the_matches(matches: Table, host: str, visitor: str, mean_goals: float) -> float:
    scored = matches[matches["home_team"] == host]["home_goals"].mean()
    conceded = matches[matches["away_team"] == visitor]["home_goals"].mean()
    return scored * conceded / mean_goals


first_rate.mistake(
    "That is attack times defence, a ratio. Turn it into goals.",
    lambda teams, host, visitor, mean_goals: teams["home_scored"][host] * teams["away_conceded"][visitor] / mean_goals**2,
    0.5,
)
first_rate.mistake(
    "Attack and defence are each relative to the league's mean.",
    lambda teams, host, visitor, mean_goals: teams["home_scored"][host] * teams["away_conceded"][visitor] * mean_goals,
    0.25,
)
first_rate.mistake(
    "You used the visitor's defence at home, but it plays away.",
    lambda teams, host, visitor, mean_goals: teams["home_scored"][host] * teams["home_conceded"][visitor] / mean_goals,
    0.5,
)


def tables_and_fixtures(rng: Generator) -> Inputs:
    for n in (3, 3, 3, 3, 4, 4, 5, 6):
        # One team's goal is another's conceded, so the columns have equal means in pairs.
        home, away = rng.uniform(1.3, 2.9, n).round(1), rng.uniform(0.5, 1.4, n).round(1)
        means = np.column_stack([home, rng.permutation(away), away, rng.permutation(home)])
        yield pd.DataFrame(means, CLUBS[:n], COLUMNS), *rng.permutation(CLUBS[:n])[:2].tolist()


@activity.function(points=3, inputs=tables_and_fixtures)
def match_rates(table: Table, home: str, away: str) -> tuple[float, float]:
    return (
        table["home_scored"][home] * table["away_conceded"][away] / table["home_scored"].mean(),
        table["away_scored"][away] * table["home_conceded"][home] / table["away_scored"].mean(),
    )


@match_rates.alternative
def from_strengths(table: Table, home: str, away: str) -> tuple[float, float]:
    mean, strength = table.mean(), table / table.mean()
    return (
        mean["home_scored"] * strength["home_scored"][home] * strength["away_conceded"][away],
        mean["away_scored"] * strength["away_scored"][away] * strength["home_conceded"][home],
    )


@match_rates.alternative
def scales_the_attack(table: Table, home: str, away: str) -> Array:
    h, a = table.T[home], table.T[away]
    leakiness = np.array([a.away_conceded, h.home_conceded])
    leakiness = leakiness / [table.away_conceded.mean(), table.home_conceded.mean()]
    return leakiness * [h.home_scored, a.away_scored]


@match_rates.mistake("You use one overall mean, so the venue counts twice.", credit=0.5)
def one_baseline(table: Table, home: str, away: str) -> tuple[float, float]:
    h, a, mean = table.T[home], table.T[away], table.to_numpy().mean()
    return h.home_scored * a.away_conceded / mean, a.away_scored * h.home_conceded / mean


@match_rates.mistake("The visitor is measured against the mean of home teams.", credit=0.5)
def home_baseline_twice(table: Table, home: str, away: str) -> tuple[float, float]:
    h, a, mean = table.T[home], table.T[away], table["home_scored"].mean()
    return h.home_scored * a.away_conceded / mean, a.away_scored * h.home_conceded / mean


@match_rates.mistake("Each attack meets its own defence. Whose should it meet?", credit=0.25)
def own_defence(table: Table, home: str, away: str) -> tuple[float, float]:
    h, a, mean = table.T[home], table.T[away], table.mean()
    lam_home = h.home_scored * h.home_conceded / mean.home_scored
    return lam_home, a.away_scored * a.away_conceded / mean.away_scored


@match_rates.mistake("Those are attack times defence, ratios. Turn them into goals.", credit=0.5)
def no_baseline(table: Table, home: str, away: str) -> tuple[float, float]:
    h, a = table.T[home] / table.mean(), table.T[away] / table.mean()
    return h.home_scored * a.away_conceded, a.away_scored * h.home_conceded


def some_rates(rng: Generator) -> Inputs:
    for n in (3, 3, 4, 5, 6, 9, 20, 50):
        yield (np.append(rng.uniform(0.3, 2, n - 1), rng.uniform(2.5, 4)).round(1),)


@activity.function(points=2, inputs=some_rates)
def pooled_variance(rates: Array) -> Positive:
    return rates.mean() + rates.var()


@pooled_variance.alternative
def from_the_pooled_pmf(rates: Array) -> float:
    k = np.arange(60)
    pmf = np.mean([stats.poisson.pmf(k, lam) for lam in rates], axis=0)
    return pmf @ (k - pmf @ k) ** 2


pooled_variance.alternative(lambda rates: sum(lam + lam**2 for lam in rates) / len(rates) - np.mean(rates) ** 2)
pooled_variance.mistake("That is only the spread between rates. Each count varies too.", lambda rates: rates.var())
pooled_variance.mistake("That is only the Poisson noise. The rates differ as well.", lambda rates: rates.mean())


# Part 3: one match, two ways


def rate_pairs(rng: Generator) -> Inputs:
    for _ in range(4):
        strong, weak = round(rng.uniform(1.7, 2.7), 1), round(rng.uniform(0.5, 1.5), 2)
        yield strong, weak
        yield round(rng.uniform(0.5, 1.5), 1), strong


def grid_outcomes(lam_home: float, lam_away: float, scores: range, least_lead: int = 1) -> Shares:
    grid = np.outer(stats.poisson.pmf(scores, lam_home), stats.poisson.pmf(scores, lam_away))
    return np.tril(grid, -least_lead).sum(), np.trace(grid), np.triu(grid, least_lead).sum()


@activity.function(points=3, inputs=rate_pairs, within=3e-4)  # admits a grid that ends at 10 goals
def outcome_probs(lam_home: float, lam_away: float) -> Probabilities:
    not_ahead, behind = (stats.skellam.cdf(lead, lam_home, lam_away) for lead in (0, -1))
    return np.array([1 - not_ahead, not_ahead - behind, behind])


@outcome_probs.alternative
def score_by_score(lam_home: float, lam_away: float) -> list[float]:
    probs = [0.0, 0.0, 0.0]
    for h, a in np.ndindex(21, 21):
        p = math.exp(-lam_home - lam_away) * lam_home**h * lam_away**a
        probs[0 if h > a else 1 if h == a else 2] += p / math.factorial(h) / math.factorial(a)
    return probs


outcome_probs.alternative(lambda home, away: grid_outcomes(home, away, range(11)))
outcome_probs.mistake("Your wins include the draws.", lambda home, away: grid_outcomes(home, away, range(21), least_lead=0), 0.25)
outcome_probs.mistake(
    "Your scores stop too early: the sum is below 1.", lambda home, away: grid_outcomes(home, away, range(6)), 0.5
)
outcome_probs.mistake("You left out scores with no goals.", lambda home, away: grid_outcomes(home, away, range(1, 21)), 0.5)


@activity.value(points=1, within=3e-4)
def forecast(teams: Table, host: str, visitor: str) -> Probabilities:
    return outcome_probs(*match_rates(teams, host, visitor))


forecast.mistake(
    "The host's rate is the first try, which counts the venue twice.",
    lambda teams, host, visitor, first_rate: outcome_probs(first_rate, match_rates(teams, host, visitor)[1]),
    0.5,
)
forecast.mistake(
    "The wrong team is at home.", lambda teams, host, visitor: outcome_probs(*match_rates(teams, visitor, host)), 0.5
)


def short_runs(rng: Generator) -> Inputs:
    # Low rates make draws common, and shares of so few matches show a wrong divisor.
    yield round(rng.uniform(0.9, 1.2), 2), round(rng.uniform(0.3, 0.5), 2), 5
    yield round(rng.uniform(1.1, 1.4), 2), round(rng.uniform(2.1, 2.6), 2), 40


def tally(lam_home: float, lam_away: float, reps: int, rng: Generator, least_lead: int = 1) -> Array:
    lead = rng.poisson(lam_home, reps) - rng.poisson(lam_away, reps)
    return np.sum([lead >= least_lead, lead == 0, lead < 0], axis=1)


@activity.simulation(points=3, inputs=short_runs)
def simulate_outcomes(lam_home: float, lam_away: float, reps: int, rng: Generator) -> Shares:
    return tuple(tally(lam_home, lam_away, reps, rng) / reps)


@simulate_outcomes.alternative
def match_by_match(lam_home: float, lam_away: float, reps: int, rng: Generator) -> Array:
    counts = np.zeros(3)
    for _ in range(reps):
        lead = rng.poisson(lam_home) - rng.poisson(lam_away)
        counts[0 if lead > 0 else 1 if lead == 0 else 2] += 1
    return counts / reps


@simulate_outcomes.alternative
def shares_out_the_goals(lam_home: float, lam_away: float, reps: int, rng: Generator) -> Array:
    total = rng.poisson(lam_home + lam_away, reps)
    lead = 2 * rng.binomial(total, lam_home / (lam_home + lam_away)) - total
    return np.bincount(1 - np.sign(lead), minlength=3) / reps


simulate_outcomes.mistake("Those are counts, not shares.", lambda home, away, reps, rng: tally(home, away, reps, rng), 0.5)
simulate_outcomes.mistake(
    "Your home wins include the draws.", lambda home, away, reps, rng: tally(home, away, reps, rng, least_lead=0) / reps, 0.5
)
simulate_outcomes.mistake(
    "Home and away wins have changed places.", lambda home, away, reps, rng: tally(away, home, reps, rng) / reps, 0.5
)
simulate_outcomes.mistake(
    "Both teams score at the home team's rate.", lambda home, away, reps, rng: tally(home, home, reps, rng) / reps, 0.25
)
simulate_outcomes.mistake("You play only one match, not `reps`.", lambda home, away, reps, rng: tally(home, away, 1, rng))


@activity.given
def rival_reps() -> int:
    return 10_000


@activity.given
def rival_gap() -> float:
    return 0.02


@activity.choice(
    points=1,
    options={
        "a": "A gap is small or large only beside its standard error. Divide one by the other.",
        "b": "Check your standard error: the number of matches goes under the square root.",
        "c": "Work out the standard error, with its square root. How many fit into the gap?",
    },
)
def gap_verdict(forecast: Array, rival_reps: int, rival_gap: float) -> str:
    errors = rival_gap / stats.bernoulli.std(forecast[0]) * math.sqrt(rival_reps)
    return "a" if errors < 1 else "b" if errors < 3 else "c"


# Part 4: a season


def small_seasons(rng: Generator) -> Inputs:
    # A steep pecking order makes results nearly certain, so that misplaced points stand out.
    strength = rng.permutation([0.4, 1.0, 2.5])
    edge = np.outer(strength, 1 / strength) * rng.uniform(0.9, 1.1, (3, 3))
    yield (1.3 * edge).round(1), (0.9 / edge).round(1)
    # Low, fairly even rates make all three results common.
    yield rng.uniform(0.8, 1.4, (4, 4)).round(1), rng.uniform(0.5, 0.9, (4, 4)).round(1)


def season_points(lead: Array, draw: int = 1) -> Array:
    points = 3 * (lead > 0) + draw * (lead == 0) + 3 * (lead.T < 0) + draw * (lead.T == 0)
    return points.sum(axis=1) - points.diagonal()


@activity.simulation(points=4, inputs=small_seasons, calls=200, independent=False)
def simulate_season(home_rates: Array, away_rates: Array, rng: Generator) -> Array:
    return season_points(rng.poisson(home_rates) - rng.poisson(away_rates))


@simulate_season.alternative
def fixture_by_fixture(home_rates: Array, away_rates: Array, rng: Generator) -> list[int]:
    points = [0] * len(home_rates)
    for i, j in np.ndindex(home_rates.shape):
        if i != j:
            lead = rng.poisson(home_rates[i, j]) - rng.poisson(away_rates[i, j])
            points[i] += 3 if lead > 0 else 1 if lead == 0 else 0
            points[j] += 3 if lead < 0 else 1 if lead == 0 else 0
    return points


@simulate_season.alternative
def one_outcome_per_fixture(home_rates: Array, away_rates: Array, rng: Generator) -> Array:
    points = np.zeros(len(home_rates))
    for i, j in np.ndindex(home_rates.shape):
        if i != j:
            rates = float(home_rates[i, j]), float(away_rates[i, j])
            win, draw, loss = simulate_outcomes(*rates, 1, rng)
            points[[i, j]] += 3 * win + draw, 3 * loss + draw
    return points


@simulate_season.mistake("Each team also plays itself. Skip those matches.", credit=0.5)
def plays_itself(home_rates: Array, away_rates: Array, rng: Generator) -> Array:
    lead = rng.poisson(home_rates) - rng.poisson(away_rates)
    return (3 * (lead > 0) + (lead == 0) + 3 * (lead.T < 0) + (lead.T == 0)).sum(1)


@simulate_season.mistake("Only the hosts collect points. Visitors earn them too.", credit=0.25)
def home_points_only(home_rates: Array, away_rates: Array, rng: Generator) -> Array:
    lead = rng.poisson(home_rates) - rng.poisson(away_rates)
    points = 3 * (lead > 0) + (lead == 0)
    return points.sum(axis=1) - points.diagonal()


@simulate_season.mistake("Each pair meets only once, but both teams host.", credit=0.5)
def half_a_season(home_rates: Array, away_rates: Array, rng: Generator) -> Array:
    lead = rng.poisson(home_rates) - rng.poisson(away_rates)
    home, away = np.triu(3 * (lead > 0) + (lead == 0), 1), np.triu(3 * (lead < 0) + (lead == 0), 1)
    return home.sum(axis=1) + away.sum(axis=0)


simulate_season.mistake(
    "Your draws earn nothing.", lambda home, away, rng: season_points(rng.poisson(home) - rng.poisson(away), draw=0), 0.5
)
simulate_season.mistake(
    "The visitor's rate is the return match's. Check its indices.",
    lambda home, away, rng: season_points(rng.poisson(home) - rng.poisson(away.T)),
    0.5,
)


activity.written(
    "skill_or_luck",
    points=2,
    rubric="""
        1 point: weighs skill against luck with the student's own numbers, such as the champion's
        share of simulated titles or the range of its points.
        1 point: names a limit of the model and its effect: rates estimated from the same season
        and treated as known, rates that never change, or scores taken as independent.
    """,
)
