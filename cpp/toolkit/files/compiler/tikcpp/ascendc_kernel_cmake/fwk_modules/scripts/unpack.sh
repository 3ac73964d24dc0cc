#!/bin/bash
# An operator package for ascemu. An archive follows the last line of this script.
set -eo pipefail
folder= installs=true options=()
for option; do
    case $option in
        --extract=*) folder=${option#*=} ;;
        --noexec) installs=false ;;
        -h | --help) echo "usage: $0 [--install-path=DIR] [--install-for-all] [--extract=DIR] [--noexec]" && exit ;;
        *) options+=("$option") ;;
    esac
done
if [[ -z $folder ]]; then
    folder=$(mktemp -d)
    trap 'rm -rf -- "$folder"' EXIT
fi
mkdir -p -- "$folder"
tail -n "+$(awk '$0 == "exit" { print NR + 1; exit }' <"$0")" -- "$0" | tar -xzf - -C "$folder"
if $installs; then bash -- "$folder/install.sh" "${options[@]}"; fi
exit
