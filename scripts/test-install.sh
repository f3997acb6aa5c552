#!/usr/bin/env bash
# Installs psnoc outside the checkout, from a wheel and from a git URL, and checks that the demo runs and the app serves.
# It tests what is committed. Dependencies are borrowed from .venv, so that torch is not installed twice more.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=$checkout/.venv/bin/python
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_DATA_HOME=$scratch/data

site_packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

git clone -q "$checkout" source
"$python" -m build --wheel --outdir wheel source >/dev/null
rm -rf source

for package in wheel/psnoc-*.whl "git+file://$checkout"; do
    echo "== $package"
    "$python" -m venv --clear environment
    environment/bin/pip install -q --no-deps "$package"
    # A folder named in a .pth file is searched, but its own .pth files, and so the editable psnoc, are not read.
    site_packages "$python" >"$(site_packages environment/bin/python)/borrowed.pth"
    environment/bin/python -c 'import sys, synth; assert synth.__file__.startswith(sys.prefix), synth.__file__'

    rm -rf psnoc-demo
    environment/bin/captioner demo

    XDG_CONFIG_HOME=$PWD/config environment/bin/synth review --workspace psnoc-demo --port 0 --no-browser >said 2>&1 &
    server=$!
    timeout 120 sh -c 'until grep -q http:// said; do sleep 0.5; done'
    "$python" - "$(grep -o -m1 'http://[^ ]*' said)" <<'PYTHON'
import shutil, sys
from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    flags = ["--disable-background-networking", "--disable-component-update"]
    page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
    page.goto(f"{sys.argv[1]}?view=inspect")
    page.get_by_text("Donor").first.wait_for(timeout=120_000)
print("The review app shows a pair.")
PYTHON
    kill "$server"
    wait "$server" || true
    server=
done
