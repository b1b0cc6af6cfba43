# Selects the pinned compiler, linker and libraries that tools/toolchain.py installed. Included before project().

set(LAKELET_TOOLCHAIN "$ENV{LAKELET_TOOLCHAIN}" CACHE PATH "The folder that tools/toolchain.py filled")
if(NOT EXISTS "${LAKELET_TOOLCHAIN}/private")
  message(FATAL_ERROR "Lakelet builds with its own pinned toolchain. Use `make build`, `make install` or `pip install .`")
endif()

# Clang, on GCC's standard library. GCC instantiates the templates of DuckDB's headers again for every file, precompiled
# or not, which triples the time of a build.
set(CMAKE_CXX_COMPILER "${LAKELET_TOOLCHAIN}/bin/clang++-22")
set(CMAKE_CXX_FLAGS "--target=x86_64-conda-linux-gnu --gcc-toolchain=${LAKELET_TOOLCHAIN}")
string(APPEND CMAKE_CXX_FLAGS " --sysroot=${LAKELET_TOOLCHAIN}/x86_64-conda-linux-gnu/sysroot")
set(CMAKE_EXE_LINKER_FLAGS "--ld-path=${LAKELET_TOOLCHAIN}/bin/mold -L${LAKELET_TOOLCHAIN}/lib")
set(CMAKE_SHARED_LINKER_FLAGS "${CMAKE_EXE_LINKER_FLAGS}")
set(CMAKE_MODULE_LINKER_FLAGS "${CMAKE_EXE_LINKER_FLAGS}")
set(CMAKE_AR "${LAKELET_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-ar")
set(CMAKE_RANLIB "${LAKELET_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-ranlib")
set(CMAKE_STRIP "${LAKELET_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-strip")
set(CMAKE_PREFIX_PATH "${LAKELET_TOOLCHAIN}")

# One set of flags for every build, so that they share compiled files. NDEBUG changes the layout of DuckDB's classes,
# and libduckdb was built with it. -g1 gives backtraces their line numbers.
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

set(CMAKE_CXX_COMPILER_LAUNCHER
    sh "${CMAKE_CURRENT_LIST_DIR}/cached_compile.sh" "${LAKELET_TOOLCHAIN}" "${CMAKE_SOURCE_DIR}")
