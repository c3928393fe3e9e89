"""Tables and test results pass in any fair form, and a wrong one is told where it differs."""

import json
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import proportion, weightstats
from support import Notebook, grade, lost, solved, statgrade, tiny_course

from statgrade import kinds
from statgrade.catalogue import Scope, edits
from statgrade.compare.equality import matches
from statgrade.compare.marks import Cases, Form
from statgrade.inspection.namespace import LocalAnswers
from statgrade.inspection.plain import from_plain, normalise, to_plain
from statgrade.kinds.base import Context
from statgrade.sandbox import protocol as wire

pytestmark = pytest.mark.filterwarnings("ignore")
DATA = """
rng = np.random.default_rng(1)
df = pd.DataFrame({
    "site": rng.choice(["north", "south", "west"], 80),
    "sex": rng.choice(np.array(["f", "m", None]), 80, p=[0.45, 0.45, 0.1]),
    "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 60, 80), "D"),
    "mass": np.where(rng.random(80) < 0.1, np.nan, rng.normal(40, 6, 80)),
    "eggs": rng.integers(0, 5, 80),
    "tag": rng.choice(["Red", "red ", " Blue", "blue"], 80),
})
df = pd.concat([df, df.head(4)], ignore_index=True)
"""
NAMES = {"np": np, "pd": pd, "stats": stats, "sm": weightstats, "proportion": proportion}
exec(DATA, NAMES)
NAMES["a"], NAMES["b"] = NAMES["rng"].normal([[0], [1]], [[1], [2]], (2, 25))
NAMES["sites"] = pd.DataFrame({"site": ["north", "south", "east"], "height": [10, 20, 30]})
CLEAN, MEANS = "df.dropna()", "df.groupby('site').mass.mean()"
CROSS, PAIRS = "pd.crosstab(df.site, df.sex)", "df.groupby(['site', 'eggs']).size()"
SUMMARY = "df.groupby('site').mass.agg(['mean', 'count'])"
WELCH = "stats.ttest_ind(a, b, equal_var=False)"


def expected_of(reference, kind):
    return kind.expect(eval(f"lambda: {reference}", NAMES), Context([], [], None, None))


def mark(reference, answer, **options):
    kind = kinds.Value(Form(**options))
    expected = expected_of(reference, kind)
    kind.validate(expected)
    answers = LocalAnswers({"x": eval(answer, dict(NAMES))})
    result = kind.judge("x", answers, Cases(expected))
    if result.credit == 1:
        assert kind.check_form("x", answers, json.loads(json.dumps(kind.outline(expected)))) is None
    return result


FAIR = [
    (CLEAN, "df.dropna().reset_index(drop=True)"),
    (CLEAN, "df.dropna().reset_index().sort_values('mass').iloc[:, ::-1]"),
    (CLEAN, "df.dropna().set_index('day').sort_index()"),
    (CLEAN, "df.dropna().astype({'day': str, 'site': 'category', 'eggs': float})"),
    (CLEAN, "df.dropna().assign(day=df.day.dt.strftime('%d/%m/%Y'), spare=1)"),
    (CLEAN, "df.dropna().assign(day=df.day.dt.date).round(1).sample(frac=1, random_state=0)"),
    (CLEAN, "df.dropna().to_dict('records')"),
    ("df", "df.convert_dtypes()[::-1]"),
    ("df.convert_dtypes()", "df.astype(object).where(df.notna(), None)"),
    (
        "df[['mass', 'eggs']].dropna()",
        "df[['eggs', 'mass']].dropna().sort_values('eggs', ignore_index=True)",
    ),
    ("df.site", "list(df.site)"),
    ("df.mass", "df.mass.to_numpy()"),
    ("df.mass > 40", "(df.mass > 40).astype('boolean')"),
    (MEANS, "df.groupby('site', as_index=False).mass.mean()[::-1]"),
    (MEANS, f"{MEANS}.round(2).sort_values().to_dict()"),
    (MEANS, f"{MEANS}.to_numpy()"),
    (MEANS, f"list({MEANS}.items())"),
    (MEANS, "df.pivot_table('mass', 'site')"),
    (MEANS, "df.groupby('site').agg(avg=('mass', 'mean')).reset_index()"),
    (f"{MEANS}.reset_index()", f"{MEANS}[::-1]"),
    (f"{MEANS}.reset_index()", f"dict({MEANS})"),
    (SUMMARY, "df.groupby('site').agg(n=('mass', 'count'), avg=('mass', 'mean')).reset_index()"),
    (SUMMARY, "df.groupby('site').mass.describe()"),
    (SUMMARY, "df.groupby('site').agg({'mass': ['count', 'mean']})"),
    (SUMMARY, f"{SUMMARY}.T"),
    ("df.site.value_counts()", "df.groupby('site').size()"),
    ("df.site.value_counts()", "df.groupby('site')['site'].count()"),
    ("df.eggs.value_counts()", "df.eggs.value_counts().sort_index().reset_index()"),
    ("df.sex.value_counts(dropna=False)", "df.groupby('sex', dropna=False).size()"),
    (CROSS, "pd.crosstab(df.sex, df.site)"),
    (CROSS, f"{CROSS}.reset_index()"),
    (CROSS, "df.groupby(['site', 'sex']).size()"),
    (CROSS, "df.groupby(['sex', 'site'], as_index=False).size()"),
    (PAIRS, "df.value_counts(['eggs', 'site'])"),
    (PAIRS, f"{PAIRS}.to_dict()"),
    (PAIRS, "pd.crosstab(df.site, df.eggs)"),
    (MEANS, "df.groupby(pd.Categorical(df.site, ['east', 'west', 'north', 'south'])).mass.mean()"),
    ("df.groupby(df.day.dt.to_period('M')).eggs.sum()", "df.resample('MS', on='day').eggs.sum()"),
    (
        "df.groupby(pd.cut(df.mass, [0, 40, 99])).size()",
        "pd.cut(df.mass, [0, 40, 99]).value_counts()",
    ),
    ("df.merge(sites, how='left')", "sites.merge(df, how='right')"),
    ("df[df.eggs > 9]", "df.head(0)"),
    ("(df.dropna(), 3)", "[df.dropna()[::-1], 3]"),
    (WELCH, "stats.ttest_ind(b, a, equal_var=False)"),
    (WELCH, "sm.ttest_ind(b, a, usevar='unequal')"),
    (WELCH, f"dict(zip(['p-value', 'note', 'T_stat'], [{WELCH}[1], 'hi', {WELCH}[0]]))"),
    (WELCH, f"[float(f'{{x:.3g}}') for x in {WELCH}]"),
    ("sm.ttest_ind(a, b)", "tuple(stats.ttest_ind(b, a))"),
    ("sm.ztest(a, b)", "dict(zip(['pval', 'z'], sm.ztest(b, a)[::-1]))"),
    (
        "proportion.proportions_ztest([9, 20], [50, 50])",
        "proportion.proportions_ztest([20, 9], [50, 50])",
    ),
    (f"dict(t={WELCH}[0], p={WELCH}[1], df={WELCH}.df)", "stats.ttest_ind(b, a, equal_var=False)"),
    ("stats.mannwhitneyu(a, b)", "stats.mannwhitneyu(b, a)"),
    ("stats.fisher_exact([[8, 2], [3, 7]])", "stats.fisher_exact([[3, 7], [8, 2]])"),
    (
        f"stats.chi2_contingency({CROSS})",
        f"dict(zip(['chi2', 'p', 'dof'], stats.chi2_contingency({CROSS})))",
    ),
    ("stats.binomtest(7, 20)", "(0.35, stats.binomtest(7, 20).pvalue)"),
    (f"stats.chi2_contingency({CROSS})[:3]", f"stats.chi2_contingency({CROSS})"),
]
WRONG = [
    (CLEAN, "df.dropna(subset='sex')", "extra ones all have a missing value in `mass`"),
    (CLEAN, "df.dropna().drop(columns='day')", "lacks the column `day`"),
    (CLEAN, "df.dropna().drop_duplicates()", "too few rows. The missing ones repeat"),
    (CLEAN, "df.dropna().assign(mass=lambda t: t.mass.to_numpy()[::-1])", "differs in `mass`"),
    (CLEAN, "df.dropna", "where a table or Series is wanted"),
    ("df.drop_duplicates()", "df", "extra ones repeat other rows"),
    ("df[df.site != 'west']", "df", "all have 'west' in `site`"),
    ("df[df.eggs <= 3]", "df[df.eggs < 3]", "missing ones all have the same `eggs`"),
    ("df[~(df.mass > 46)]", "df", "most extreme values of `mass`"),
    ("df.assign(tag=df.tag.str.strip())", "df", "by capitals or spaces only"),
    ("df.fillna({'mass': 0})", "df", "where values are missing"),
    ("df", "df.fillna({'mass': 0})[::-1]", "should be missing"),
    (
        "df[['mass']].fillna(1e5).replace(df.mass[0], 41.3)",
        "df[['mass']].fillna(1e5).replace(df.mass[0], 0)",
        "in 2 of 84 rows",
    ),
    (MEANS, "df.groupby('site').mass.median()", "differs in `mass`, in 3 of 3 rows"),
    (MEANS, f"{MEANS}.reset_index().assign(site=['south', 'north', 'west'])", "in 2 of 3 rows"),
    (MEANS, f"{MEANS}.set_axis(['south', 'west', 'east'])", "differs in `site`"),
    (MEANS, "df.groupby('sex').mass.mean()", "too few rows"),
    (MEANS, "df.groupby('site').mass", "have not been summarised"),
    (MEANS, "df.groupby('site').mass.describe()", "one column of values is wanted"),
    (SUMMARY, f"{SUMMARY}.set_axis(['count', 'mean'], axis=1)", "differs in `mean`"),
    (CROSS, "pd.crosstab(df.site, df.sex, margins=True)", "none labelled 'All'"),
    ("df.mass.dropna()", "df.mass.dropna().sort_values(ignore_index=True)", "another order"),
    (WELCH, "stats.ttest_ind(a, b)", "statistic is right, but not the p-value"),
    (WELCH, "stats.ttest_ind(a, b, equal_var=False, alternative='less')", "one-sided or two"),
    (WELCH, f"{WELCH}[::-1]", "swapped"),
    (WELCH, f"{WELCH}.pvalue", "a test statistic and a p-value are wanted"),
    (WELCH, "stats.ttest_rel(a, b)", "statistic and the p-value are not right"),
    ("stats.ttest_1samp(a, 1)", "stats.ttest_1samp(-a, -1)", "wrong sign"),
    ("stats.ttest_1samp(a, 5)", "(stats.ttest_1samp(a, 5)[0], 0)", "small but not 0"),
    ("stats.ttest_1samp(a, 5)", "(stats.ttest_1samp(a, 5)[0], 1e-16)", "not the p-value"),
    ("sm.ztest(a, value=1)", "sm.ztest(-a, value=-1)", "wrong sign"),
    ("dict(t=2.5, p=0.02, df=24)", "(2.5, 0.02)", "lacks the degrees of freedom"),
    ("dict(t=2.5, p=0.02, df=24)", "(2.5, 0.02, 25)", "not the degrees of freedom"),
    (f"(a.mean(), {WELCH}[1])", f"(-a.mean(), {WELCH}[1])", "not the quantity"),
]


@pytest.mark.parametrize(("reference", "answer"), FAIR)
def test_a_fair_form_passes(reference, answer):
    result = mark(reference, answer)
    assert result.verdict == "correct", result.message


@pytest.mark.parametrize(("reference", "answer", "words"), WRONG)
def test_a_wrong_answer_is_told_where_it_differs(reference, answer, words):
    result = mark(reference, answer)
    assert result.credit < 1
    assert words in result.message


@pytest.mark.parametrize(
    ("option", "reference", "fair", "wrong"),
    [
        ("ordered", "df.sort_values('eggs')", "df[::-1].sort_values('eggs')", "df"),
        (
            "ordered",
            "df.sort_values(['site', 'day'])",
            "df[::-1].sort_values(['site', 'day'])",
            "df.sort_values('site')",
        ),
        (
            "ordered",
            f"{MEANS}.sort_values()",
            f"dict({MEANS}.sort_values())",
            f"{MEANS}.sort_values()[::-1]",
        ),
        ("ordered", WELCH, f"tuple({WELCH})", "stats.ttest_ind(b, a, equal_var=False)"),
        ("index", f"{CLEAN}.reset_index(drop=True)", "df.dropna(ignore_index=True)", CLEAN),
        ("index", "df.set_index('day')", "df.set_index('day').sort_index()", "df"),
        ("index", "df.rename(columns={'mass': 'g'})", "df.assign(g=df.mass)", "df"),
        ("dtypes", "df", "df.astype({'eggs': 'Int32'})", "df.astype({'day': str})"),
        (
            "dtypes",
            "df.astype({'site': 'category'})",
            "df[::-1].astype({'site': 'category'})",
            "df",
        ),
    ],
)
def test_an_option_makes_it_matter(option, reference, fair, wrong):
    assert mark(reference, fair, **{option: True}).credit == 1
    assert mark(reference, wrong, **{option: True}).credit < 1
    assert mark(reference, wrong).credit == 1


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from(["site", "day", "mass", "eggs"]), st.integers(0, 79))
def test_rows_may_be_shuffled_but_no_cell_may_change(seed, column, row):
    table = NAMES["df"].dropna(subset="mass")
    mine = table.sample(frac=1, random_state=seed, ignore_index=True).round(2)
    assert matches(normalise(mine), normalise(table), Form())
    row %= len(mine)
    mine.loc[row, column] += {"site": "x", "day": pd.Timedelta("1s")}.get(column, 1)
    assert not matches(normalise(mine), normalise(table), Form())


@pytest.mark.parametrize("copies", [1, 20])
def test_a_table_keeps_its_dtypes_on_the_way(copies):
    table = pd.concat([NAMES["df"]] * copies).fillna({"sex": np.nan})
    table = table.assign(
        site=pd.Categorical(table.site, ["west", "north", "south", "east"], ordered=True),
        tag=table.tag.astype("string"),
        n=table.eggs.astype("Int16").where(table.eggs > 0),
        big=(table.mass > 40).astype("boolean").where(table.mass.notna()),
        zoned=table.day.dt.tz_localize("Europe/Paris") + pd.Timedelta("1ms"),
        month=table.day.dt.to_period("M"),
        since=table.day - table.day.min(),
    )
    for value in (table, table.set_index(["site", "day"]), table.set_index("day")):
        back = from_plain(json.loads(json.dumps(to_plain(value))))
        pd.testing.assert_frame_equal(back, value)


def test_a_million_cells_cross_from_the_child_and_are_compared():
    table = pd.concat([NAMES["df"]] * 2400, ignore_index=True)
    table["mass"] += np.arange(len(table))
    reply = wire.write_reply(wire.Inspected(to_plain(table[::-1])))
    assert len(reply) > wire.MAX_REPLY
    found = from_plain(wire.read_reply(reply, wire.Inspected).value)
    assert matches(found, table, Form())
    found.iloc[5, 0] = "elsewhere"
    assert not matches(found, table, Form())
    assert wire.write_reply(wire.Inspected([0.5] * 500_000)) == wire.TOO_LARGE


def test_the_check_knows_nothing_of_the_right_table_or_test():
    kind = kinds.Value()
    for references in ((CLEAN, MEANS, CROSS), (WELCH, "sm.ztest(a)")):
        assert len({repr(kind.outline(expected_of(one, kind))) for one in references}) == 1


@pytest.mark.parametrize(
    ("slip", "wrong", "right"),
    [
        ("dropna_subset", "x = df.dropna()", "df.dropna(subset='mass')"),
        ("dropna_subset", "x = df.dropna(subset=['sex'])", "df.dropna(subset=['sex', 'mass'])"),
        ("dropna_how", "x = df.dropna(how='all')", CLEAN),
        ("fill_value", "x = df.mass.fillna(0)", "df.mass.fillna(df.mass.median())"),
        ("filled_missing", "x = df.fillna(0)", CLEAN),
        ("dropped_for_filled", "x = df.mass.dropna()", "df.mass.fillna(0)"),
        ("duplicates", "x = df.dropna()", "df.dropna().drop_duplicates()"),
        ("which_duplicates", "x = df.drop_duplicates()", "df.drop_duplicates('day')"),
        ("merge_how", "x = df.merge(sites)", "df.merge(sites, how='left')"),
        ("group_key", "x = df.groupby('sex').mass.mean()", MEANS),
        ("wrong_aggregate", "x = df.groupby('site').mass.agg(['max', 'count'])", SUMMARY),
        ("count_or_size", "x = df.groupby('site').mass.count()", "df.site.value_counts()"),
        ("missing_as_a_group", "x = df.sex.value_counts()", "df.sex.value_counts(dropna=False)"),
        (
            "shares_of_what",
            f"x = {CROSS[:-1]}, normalize=True)",
            f"{CROSS[:-1]}, normalize='index')",
        ),
        (
            "and_or",
            "x = df[(df.eggs > 1) | (df.sex == 'f')]",
            "df[(df.eggs > 1) & (df.sex == 'f')]",
        ),
        ("spaces_left", "x = df.tag.str.lower()", "df.tag.str.lower().str.strip()"),
        ("case_left", "x = df.tag.str.strip()", "df.tag.str.lower().str.strip()"),
        ("result_discarded", "x = df.copy(); x.dropna()", CLEAN),
        ("pooled_or_welch", "x = sm.ttest_ind(a, b)", WELCH),
        ("paired_or_independent", f"x = {WELCH}", "stats.ttest_rel(a, b)"),
        ("test_alternative", "x = sm.ztest(a, b)", "sm.ztest(a, b, alternative='smaller')"),
        (
            "continuity_correction",
            "x = stats.chi2_contingency([[8, 2], [3, 7]])",
            "stats.chi2_contingency([[8, 2], [3, 7]], correction=False)",
        ),
        ("statistic_for_p", f"p, t = {WELCH}; x = t, p", WELCH),
        ("wrong_test", "x = stats.f_oneway(a, b)", "stats.kruskal(a, b)"),
    ],
)
def test_the_first_edit_that_mends_names_the_slip(slip, wrong, right):
    expected, sources = expected_of(right, kinds.Value()), wrong.split("; ")

    def mends(edit):
        names = NAMES | {"df": NAMES["df"].copy()}
        try:
            exec("\n".join(edit.applied_to(sources)), names)
        except Exception:
            return False
        return matches(normalise(names["x"]), expected, Form())

    scope = Scope({"df": "table"}, list(NAMES["df"]))
    assert next(filter(mends, islice(edits(sources, scope), 200))).mends.name == slip


GRADER = f"""
import numpy as np
import pandas as pd
from scipy import stats
from statgrade import Activity

activity = Activity("Birds")
exec({DATA!r})


@activity.given
def birds():
    return df


@activity.value(points=1)
def clean(birds):
    return birds.dropna(subset=["mass"]).drop_duplicates()


@activity.value(points=1)
def means(clean):
    return clean.groupby("site")["mass"].mean()


@activity.value(points=1)
def gap(means):
    return means["north"] - means["south"]


@activity.value(points=1)
def test(clean):
    north, south = (clean.mass[clean.site == site] for site in ("north", "south"))
    return stats.ttest_ind(north, south, equal_var=False)


@activity.value(points=1)
def doubled(test):
    return 2 * test.pvalue


def some(rng):
    return (df.sample(40, random_state=rng).astype({{"site": "category"}}),)


@activity.function(points=1, inputs=some)
def monthly(table):
    return table.groupby([table.day.dt.month, table.site.cat.codes]).eggs.sum()
"""
GROUPS = 'clean.mass[clean.site == "north"], clean.mass[clean.site == "south"]'
SOURCE = f"""\
--- text
# Birds
--- code
import pandas as pd
from scipy import stats
from statgrade.preview import start

check, given = start("birds")
birds = given.birds
--- code
clean = birds.dropna(subset=["mass"]).drop_duplicates()  # SOLUTION
--- code
means = clean.groupby("site")["mass"].mean()  # SOLUTION
--- code
gap = means["north"] - means["south"]  # SOLUTION
--- code
test = stats.ttest_ind({GROUPS}, equal_var=False)  # SOLUTION
--- code
doubled = 2 * test.pvalue  # SOLUTION
--- code
def monthly(table):
    return table.groupby([table.day.dt.month, table.site.cat.codes]).eggs.sum()  # SOLUTION
--- code
check("clean", "means", "gap", "test", "doubled", "monthly")
"""


@pytest.mark.slow
def test_tables_and_tests_are_built_graded_carried_and_audited(tmp_path):
    course = tiny_course(tmp_path / "course")
    (course / "graders/birds.py").write_text(GRADER)
    Notebook.from_text(SOURCE).write(course / "solutions/birds.ipynb")
    statgrade("build", "birds", cwd=course)
    by_column = "means = clean.groupby('site', as_index=False).agg(avg=('mass', '{}'))"
    gap = "gap = means.avg[means.site == 'north'].item() - means.avg[means.site == 'south'].item()"
    pooled = f"t, p = stats.ttest_ind({GROUPS})\ntest = {{'p_value': p, 't': t}}"
    p = stats.ttest_ind(
        *eval(GROUPS, {"clean": NAMES["df"].dropna(subset="mass").drop_duplicates()})
    )[1]
    students = {
        "other_forms": {"means": by_column.format("mean"), "gap": gap},
        "drops_more": {"clean": "clean = birds.dropna().drop_duplicates().reset_index(drop=True)"},
        "median": {"means": by_column.format("median"), "gap": gap},
        "two_faults": {
            "clean": "clean = birds.dropna()",
            "means": "means = clean.groupby('site').mass.mean() + clean.eggs.std()**3 / 7",
        },
        "pooled": {"test": pooled, "doubled": "doubled = 2 * test['p_value']"},
        "typed": {"test": pooled, "doubled": f"doubled = {2 * p:.6g}"},
        "by_month": {
            "monthly": "def monthly(t):\n"
            "    return t.groupby([t.day.dt.month, t.site.cat.codes]).eggs.max()"
        },
    }
    notebooks = {name: solved(course, "birds").answer(**cells) for name, cells in students.items()}
    results = grade(course, tmp_path, notebooks, activity="birds")
    assert {name: list(lost(result)) for name, result in results.items()} == {
        "other_forms": [],
        "drops_more": ["clean"],
        "median": ["means"],
        "two_faults": ["clean", "means"],
        "pooled": ["test"],
        "typed": ["test"],
        "by_month": ["monthly"],
    }
    assert "missing values in other columns" in results["drops_more"]["by_name"]["clean"]["message"]
    assert results["two_faults"]["by_name"]["means"]["message"].startswith("`means` would still")
    assert "equal variances" in results["pooled"]["by_name"]["test"]["message"]
    assert "birds passes" in statgrade("audit", "birds", "--trials", 20, cwd=course).stdout


def test_a_table_that_cannot_be_read_is_held():
    assert mark(CLEAN, "df.dropna().style").verdict == "held"
