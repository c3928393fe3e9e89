"""A course whose activities are notebooks and nothing else."""

import numpy as np
import pandas as pd
from support import Notebook


def course_of(folder, **notebooks):
    """Each notebook is the text of its cells after the title, as `Notebook.from_text` reads it."""
    rng = np.random.default_rng(0)
    trees = pd.DataFrame({"girth": rng.normal(13, 3, 60).round(1), "kind": ["oak", "elm"] * 30})
    trees["height"] = (50 + 2 * trees["girth"] + rng.normal(0, 3, 60)).round(1)
    (folder / "data/staff").mkdir(parents=True, exist_ok=True)
    trees.tail(20).to_csv(folder / "data/staff/later.csv", index=False)
    trees.loc[[3, 9], "height"] = np.nan
    trees.to_csv(folder / "data/trees.csv", index=False)
    (folder / "data/unused.csv").write_text("a\n1\n")
    (folder / "pyproject.toml").write_text('[tool.statgrade]\nseed = "a-private-seed-for-tests"\n')
    for name, text in notebooks.items():
        head = f"""--- text
# {name}
--- code
import numpy as np, pandas as pd
from statgrade.preview import start

check, given = start("{name}")
"""
        Notebook.from_text(head + text).write(folder / f"solutions/{name}.ipynb")
    return folder


TREES = """raw = pd.read_csv("trees.csv")
rng = np.random.default_rng()
--- code
clean = raw.dropna()  # SOLUTION
check("clean", points=2)
--- code
def spread(x):
    return np.std(x, ddof=1) / np.mean(x)  # SOLUTION
check("spread", points=2)
--- code
cv = spread(clean["height"].to_numpy())  # SOLUTION
check("cv")
--- code
check.all()
"""
