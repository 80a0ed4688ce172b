# What the stages share. Each runs from the top of the checkout, and installs into $scratch.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PYTHONDONTWRITEBYTECODE=  # Or each of many processes would compile the source again.
optimised_cases="optimised and not unoptimised"

debian_packages() {
    if ! dpkg -s "$@" 2>/dev/null | grep -c '^Status: install ok installed' | grep -qx $#; then
        export DEBIAN_FRONTEND=noninteractive
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends "$@"
    fi
}

# LibreOffice recalculates the economy's workbooks, as an independent check of their formulas.
# Chromium is the browser in which the studio is tested.
require_test_programs() {
    debian_packages libreoffice-calc-nogui chromium
    # With these set, a test that needs either program fails where it would have been skipped.
    export REQUIRE_LIBREOFFICE=1 REQUIRE_CHROMIUM=1
}

# The first argument is the folder to make.
conda_forge() {
    micromamba create -q -y --override-channels -c conda-forge -p "$@"
}

# The first argument is a Python. The rest are requirements, and pip's options.
install_wheels() {
    "$1" -m pip install -q --no-compile --only-binary=:all: --root-user-action=ignore "${@:2}"
}
