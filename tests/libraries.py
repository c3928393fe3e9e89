"""Model-written, correct work on the tiny activity, with the libraries that students have."""

from support import solved

ANSWERS = {
    "seaborn": {
        "picture": """import pandas as pd, seaborn as sns
sns.set_theme()
picture, ax = plt.subplots()
sns.histplot(pd.DataFrame({"x": sample}), x="x", stat="density", kde=True, ax=ax)
t = np.linspace(sample.min(), sample.max(), 100)
sns.lineplot(x=t, y=np.exp(-(((t - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)), ax=ax)""",
    },
    "statsmodels": {
        "spread": """from statsmodels.stats.weightstats import DescrStatsW
def spread(x):
    return DescrStatsW(np.asarray(x), ddof=0).std""",
        "mean": """import pandas as pd
import statsmodels.formula.api as smf
fit = smf.ols("y ~ 1", pd.DataFrame({"y": sample})).fit()
print(fit.summary())
mean = fit.params["Intercept"]""",
        "share_high": """import statsmodels.api as sm
high = (sample > centre + 2.005).astype(float)
share_high = sm.Logit(high, np.ones(len(high))).fit().predict()[0]""",
    },
    "sklearn": {
        "mean": """from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_score
from sklearn.cluster import KMeans
column = sample.reshape(-1, 1)
cross_val_score(RandomForestRegressor(5, n_jobs=-1), column, sample, n_jobs=-1)
KMeans(2).fit(column)
mean = DummyRegressor().fit(column, sample).predict(column)[0]""",
        "standardise": """from sklearn.preprocessing import StandardScaler
def standardise(x):
    return StandardScaler().fit_transform(np.reshape(x, (-1, 1))).ravel()""",
    },
    "tqdm": {
        "mean": "from tqdm.notebook import tqdm\nmean = sum(tqdm(sample)) / len(sample)",
        "sd": "import tqdm.auto\nsd = spread(np.array(list(tqdm.auto.tqdm(sample))))",
        "means": """from tqdm import trange
def means(lam, n, reps, rng):
    return np.array([rng.poisson(lam, n).mean() for _ in trange(reps)])""",
        "share_high": """import pandas as pd
table = pd.DataFrame({"x": sample})
table.style.to_html()
table.to_excel("sample.xlsx")
share_high = (pd.read_excel("sample.xlsx")["x"] > centre + 2.005).mean()""",
    },
}


def library_class(course):
    """One notebook for each library, and one that uses them all."""
    together = {name: code for answers in ANSWERS.values() for name, code in answers.items()}
    together["mean"] = "\n".join(ANSWERS[name]["mean"] for name in ("statsmodels", "sklearn"))
    students = ANSWERS | {"all": together}
    return {student: solved(course).answer(**answers) for student, answers in students.items()}
