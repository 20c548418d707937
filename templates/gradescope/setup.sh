#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
source="${AUTOGRADER:-/autograder}/source"

if ! { command -v valgrind && command -v nasm && command -v gcc && python3 -c 'import ensurepip'; } \
    >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        valgrind nasm gcc libc6-dev python3-venv
fi
python3 -m venv "$source/venv"
"$source/venv/bin/python" -m pip install -q -r "$source/requirements.txt"

# Builds the tracer now instead of for each student, and fails here if grading could not work.
cd "$source"
XDG_CACHE_HOME="$source/cache" venv/bin/python -m missrate assignment check --no-sandbox ./assignment
