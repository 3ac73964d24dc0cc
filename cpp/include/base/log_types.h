// The modules that operators log as. All have one level here.
// paths: {dlog_pub,log_types}.h {toolchain/,}slog.h
#pragma once

enum { APP = 33, OP = 63 };
