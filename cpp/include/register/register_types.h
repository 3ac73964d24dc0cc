// Attributes that the libraries' own registries put on their classes. Everything is visible here.
#pragma once
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY
