// The part of an operator's host library that Python calls.
#include <ascemu/operator_driver.h>
