#!/usr/bin/env bash
# Gradescope runs this once, to build the image. A step that fails stops the build.
set -euo pipefail
umask 022  # the user that student code runs as has to read the environment
root="${AUTOGRADER_ROOT:-/autograder}"
python="$root/statgrade-env/bin/python"

python3 -c 'import sys; sys.exit(sys.version_info < (3, 10) and "Choose a base image with Python 3.10 or later.")'
if ! python3 -c 'import ensurepip, venv' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv
fi

# An environment of our own: Gradescope's harness needs the system's Python as it is.
python3 -m venv "$root/statgrade-env"
"$python" -m pip install --quiet --no-cache-dir --disable-pip-version-check \
    --prefer-binary --only-binary numpy,scipy,pandas,matplotlib,scikit-learn,statsmodels \
    -r "$root/source/requirements.txt"
"$python" -m compileall -q "$root/source/statgrade"

cd "$root/source"
"$python" -E -m statgrade.gradescope.run --prove "$root"
