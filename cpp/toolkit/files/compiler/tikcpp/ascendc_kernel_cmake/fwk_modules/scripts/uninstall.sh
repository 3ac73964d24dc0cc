#!/bin/bash
# Removes the installed operator package that this script is part of.
set -e
folder=$(dirname -- "$(dirname -- "$(realpath -- "$0")")")
if [[ ${folder%/*} != */vendors || ! -f $folder/bin/set_env.bash ]]; then
    echo "ascemu: $folder is not an installed package" >&2 && exit 2
fi
rm -rf -- "$folder"
order=${folder%/*}/config.ini
if [[ -f $order ]]; then
    others=$(sed -n 's/^load_priority=//p' -- "$order" | tr , '\n' | grep -vxF -- "${folder##*/}" | paste -sd,)
    if [[ -n $others ]]; then echo "load_priority=$others" >"$order"; else rm -- "$order"; fi
fi
echo "Removed ${folder##*/}."
