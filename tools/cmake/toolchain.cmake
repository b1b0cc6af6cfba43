# Selects the pinned compiler, linker and libraries that tools/toolchain.py installed. Included before project().

set(LAKELET_TOOLCHAIN "$ENV{LAKELET_TOOLCHAIN}" CACHE PATH "The folder that tools/toolchain.py filled")
if(NOT EXISTS "${LAKELET_TOOLCHAIN}/private")
  message(FATAL_ERROR "Lakelet builds with its own pinned toolchain. Use `make build`, `make install` or `pip install .`")
endif()

set(CMAKE_CXX_COMPILER "${LAKELET_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++")
set(CMAKE_PREFIX_PATH "${LAKELET_TOOLCHAIN}")

# One set of flags for every build, so that they share compiled files. NDEBUG changes the layout of DuckDB's classes,
# and libduckdb was built with it. -g1 gives backtraces their line numbers.
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

set(CMAKE_CXX_COMPILER_LAUNCHER
    sh "${CMAKE_CURRENT_LIST_DIR}/cached_compile.sh" "${LAKELET_TOOLCHAIN}" "${CMAKE_SOURCE_DIR}")

add_link_options("-B${LAKELET_TOOLCHAIN}/bin" -fuse-ld=mold)
