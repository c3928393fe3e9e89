#!/usr/bin/env bash
# Runs walk_through.py and the portable tests on Windows' own Python, under Wine:
#
#     scripts/under_wine.sh FOLDER
#
# It needs x86-64 Linux with micromamba, uv, and Debian's wine, wine64 and
# binutils-mingw-w64-x86-64. FOLDER keeps the Python between runs.
#
# A pass shows that the code runs there, and says nothing of speed. Wine accepts a Job Object's
# memory limit without enforcing it.
set -euo pipefail
mkdir -p "${1:?give a folder to work in}"
work=$(realpath "$1")
cd "$(dirname "$0")/.."

export WINEPREFIX=$work/wine WINEDEBUG=-all
# numpy needs Microsoft's C library, which comes with this Python. The others would only open dialogs.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winedbg.exe="
unset PYTHONDONTWRITEBYTECODE

# Later Pythons call functions that Wine 8 lacks.
if [ ! -e "$work/python/python.exe" ]; then
    micromamba create --yes --quiet --prefix "$work/python" --platform win-64 \
        --override-channels --channel conda-forge python=3.11
    rm -rf "$work/python/lib"  # Wine could take it for Lib
    wine winecfg -v win10
fi
# Packages written in Rust, such as nh3, get random bytes from a library that Wine 8 lacks.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
x86_64-w64-mingw32-ld --shared --entry 0 "$work/random.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
uv pip install --quiet --system-certs --target "$work/python/Lib/site-packages" \
    --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
    --upgrade --reinstall-package statgrade ".[test]"

python() {
    wine "$work/python/python.exe" "$@" </dev/null 2>&1 | cat  # it needs pipes, not files
}
run=$(mktemp -d "$work/run-XXXX")
echo "Working in $run"
python scripts/walk_through.py "Z:$run"
python -m pytest -n 0 -q -p no:cacheprovider @tests/portable.txt
