#include "register/a_framework_that_is_not_emulated.h"
