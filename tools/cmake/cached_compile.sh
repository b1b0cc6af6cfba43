#!/bin/sh
# Runs a compiler command through ccache. Usage: cached_compile.sh TOOLCHAIN CHECKOUT COMPILER ARGUMENT...
set -eu
toolchain=$1 checkout=$2
shift 2

# base_dir makes paths relative, so checkouts in different folders find each other's results.
exec "$toolchain/bin/ccache" cache_dir="${toolchain%/*}/ccache" base_dir="$checkout" hash_dir=false inode_cache=true \
  depend_mode=true sloppiness=pch_defines,time_macros,include_file_ctime,include_file_mtime "$@"
