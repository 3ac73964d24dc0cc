#!/bin/bash
# Installs the operator package that lies beside this script.
set -e
refuse() { echo "ascemu: $1" >&2 && exit 2; }

place= is_for_all=false
for option; do
    case $option in
        --install-path=*) place=${option#*=} && [[ $place == /* ]] || refuse "--install-path takes an absolute path" ;;
        --install-path) refuse "the folder is given as --install-path=DIR" ;;
        --install-for-all) is_for_all=true ;;
        --quiet | --force) ;;  # It asks nothing, and has no check to pass over.
        *) echo "ascemu: the installer has no option $option, and goes on without it" >&2 ;;
    esac
done

is_chosen=${place:+true}
if [[ -z $place && -n $ASCEND_CUSTOM_OPP_PATH ]]; then
    [[ $ASCEND_CUSTOM_OPP_PATH != *:* ]] || refuse "ASCEND_CUSTOM_OPP_PATH is a list of folders; give --install-path=DIR"
    place=$ASCEND_CUSTOM_OPP_PATH
elif [[ -z $place ]]; then
    # A real toolkit has no such command, and must not be given a package that a card cannot run.
    [[ -n $ASCEND_OPP_PATH && -x ${ASCEND_OPP_PATH%/*}/bin/ascemu-package ]] ||
        refuse "this package is for the emulator: install it under \`ascemu exec\`, or give --install-path=DIR"
    place=$ASCEND_OPP_PATH
fi

for packed in "$(dirname -- "$0")"/packages/vendors/*; do
    name=${packed##*/}
    folder=${place%/}/vendors/$name
    mkdir -p -- "$folder/bin"
    for part in "$packed"/*; do
        rm -rf -- "${folder:?}/${part##*/}"
        cp -R -- "$part" "$folder/"
    done
    printf 'export %s=%q:$%s\n' ASCEND_CUSTOM_OPP_PATH "$folder" ASCEND_CUSTOM_OPP_PATH \
        LD_LIBRARY_PATH "$folder/op_api/lib" LD_LIBRARY_PATH >"$folder/bin/set_env.bash"
    if $is_for_all; then chmod -R a+rX -- "$folder"; fi
    if [[ -z $is_chosen ]]; then
        order=$place/vendors/config.ini
        touch -- "$order"
        others=$(sed -n 's/^load_priority=//p' -- "$order" | tr , '\n' | grep -vxF -- "$name" | paste -sd,)
        echo "load_priority=$name${others:+,$others}" >"$order"
    fi
    printf 'Installed %s. To put it on the search paths: source %q\n' "$name" "$folder/bin/set_env.bash"
done
echo SUCCESS
