"""Prints the variables of a CMakePresets.json as options for cmake. Operator projects' `build.sh` runs this."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    path = Path(sys.argv[1]).absolute()
    for preset in json.loads(path.read_bytes()).get("configurePresets", ()):
        for name, value in preset.get("cacheVariables", {}).items():
            text = str(value["value"] if isinstance(value, dict) else value)
            print(f"-D{name}={text.replace('${sourceDir}', str(path.parent))}", end=" ")
    print()
