#!/bin/sh
# Give each peer an environment of its own, in $CLINRISK_PEERS or else in .envs beside this file.
#     benchmarks/peers/install.sh [pyhealth] [meds-tab] [celer]
# PyHealth needs micromamba, for Python 3.12 and the CPU builds of torch and torchvision.
set -eu
peers=${CLINRISK_PEERS:-$(dirname "$0")/.envs}
mkdir -p "$peers"
[ $# -gt 0 ] || set -- celer meds-tab pyhealth

for peer in "$@"; do
    env=$peers/$peer
    [ ! -e "$env/installed" ] || continue
    case $peer in
    pyhealth)
        package=pyhealth==2.1.0
        [ -e "$env/bin/python" ] || micromamba create --yes --quiet --prefix "$env" \
            --override-channels --channel conda-forge \
            python=3.12 pip pytorch-cpu 'torchvision=*=cpu*'
        ;;
    meds-tab)
        package=meds-tab==0.2.0
        "${PYTHON:-python3}" -m venv "$env"
        ;;
    celer)
        package=celer==0.7.4
        "${PYTHON:-python3}" -m venv "$env"
        ;;
    *)
        echo "There is no peer $peer. Choose from celer, meds-tab and pyhealth." >&2
        exit 2
        ;;
    esac
    "$env/bin/python" -m pip install --quiet "$package"
    touch "$env/installed"
done
