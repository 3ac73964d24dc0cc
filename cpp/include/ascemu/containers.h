// Host-side headers include this. Declarations that need the standard containers go at its end.
#pragma once
#include <cmath>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>
__ascemu_container_declarations__
