# CMake puts this in front of every compile command. One that has tikicpulib's define goes to ascemu's driver.
unset soc
for word; do
    case $word in -D__ASCEMU_SOC=*) soc=${word#*=} ;; esac
done
[ -n "${soc+set}" ] || exec "$@"

# The compiler, and any other launcher, stand before the first define.
while [ "${1#-D}" = "$1" ]; do shift; done
exec "${0%/*}/../../../bin/bisheng" "--npu-soc=$soc" --cce-auto-sync "$@"
