#!/bin/sh
# Run uv with the given arguments: the one on PATH, else a copy that pip installs into .tools/.
set -eu

if uv --version >/dev/null 2>&1; then
  exec uv "$@"
fi

tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"
python="${PYTHON:-python3}"

fetch() {
  echo "uv is not on PATH: installing it into .tools/" >&2
  if "$python" -m pip --version >/dev/null 2>&1; then
    "$python" -m pip install --quiet --upgrade --target "$tools" uv
  else
    "$python" -m venv "$tools" && "$tools/bin/python" -m pip install --quiet uv
  fi
}

if [ ! -x "$tools/bin/uv" ] && ! fetch; then
  cat >&2 <<EOF

Could not install uv with $python. Do one of these, then run make again:
  - install uv: https://docs.astral.sh/uv/getting-started/installation/
  - install pip (Debian and Ubuntu: sudo apt-get install python3-pip), and check that it reaches PyPI
  - name another Python: make PYTHON=/path/to/python3
EOF
  exit 1
fi
exec "$tools/bin/uv" "$@"
