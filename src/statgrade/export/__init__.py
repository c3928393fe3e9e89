"""Final grades, in the files that an LMS imports.

Each LMS has one module, whose function takes the sheet that a TA downloaded and the results, and
returns an `Export`. Its option is in cli/export.py. A grade that is not final is never exported.
`feedback.py` names the pages that go with the grades, and `term.py` joins a term's folders.
"""
