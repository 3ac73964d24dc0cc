// The standard headers that come with the host's tiling headers, and that programs use without including them.
#pragma once
#include <cmath>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>
