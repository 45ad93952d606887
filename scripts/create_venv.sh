#!/bin/sh
# Leave a .venv that has Python 3.11 or later, and pip. One that already has them is left alone.
# Usage: create_venv.sh [PYTHON]
set -eu

fail() {
    echo "$*" >&2
    exit 1
}

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

has_module() {
    "$1" -c "import $2" 2>/dev/null
}

# On macOS, `python3` is often the system's old one, with a newer one beside it.
find_python() {
    [ $# -gt 0 ] || set -- python3 python3.14 python3.13 python3.12 python3.11
    for python in "$@"; do
        if is_recent "$python"; then
            echo "$python"
            return
        fi
    done
    fail "Tracewalk needs Python 3.11 or later (tried: $*). Name yours: make PYTHON=/path/to/python"
}

if ! is_recent .venv/bin/python; then
    python=$(find_python "$@")
    "$python" -m venv --clear --without-pip .venv
fi

has_module .venv/bin/python pip && exit
.venv/bin/python -m ensurepip >/dev/null 2>&1 && exit

# Debian and Ubuntu package ensurepip apart from Python, but the system's pip can do its job.
python=$(find_python "$@")
has_module "$python" pip ||
    fail "$python has neither ensurepip nor pip. On Debian or Ubuntu: apt install python3-venv"
"$python" -m pip --python .venv/bin/python install --quiet pip
