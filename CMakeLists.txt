cmake_minimum_required(VERSION 4.2)
include(tools/cmake/toolchain.cmake)
project(lakelet VERSION 0.1.0 LANGUAGES CXX)

option(LAKELET_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${LAKELET_WERROR})
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY lib)
# Executables take -fPIC too: a precompiled header serves only code that is compiled as it was.
add_compile_options(-Wall -Wextra -fPIC -fno-semantic-interposition -fno-gnu-unique)

include(tools/cmake/dependencies.cmake)

# Sets `variable` to the source files of the named folders of src/.
function(glob_layers variable)
  list(TRANSFORM ARGN REPLACE ".+" "src/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# The engine, and the library that holds it.
glob_layers(plain_sources base store index)
glob_layers(duckdb_sources columnar table catalog query plan dataflow pipeline connectors project)
glob_layers(api_sources api)
add_library(engine OBJECT ${plain_sources} ${duckdb_sources} ${api_sources})
target_include_directories(engine PUBLIC include src)
target_link_libraries(engine PUBLIC duckdb roaring header_libraries cxx_runtime)
# Angle brackets keep the checkout's path out of the generated header, and so out of ccache's key.
target_precompile_headers(engine PRIVATE <columnar/duckdb.h>)
set_source_files_properties(${plain_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(${api_sources} PROPERTIES COMPILE_DEFINITIONS LAKELET_VERSION="${PROJECT_VERSION}")

add_library(lakelet SHARED)
target_link_libraries(lakelet PRIVATE engine)
target_include_directories(lakelet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(lakelet PUBLIC cxx_std_20)
target_link_options(lakelet PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/tools/cmake/exports.map"
                    LINKER:--no-undefined LINKER:-Bsymbolic-functions)

if(NOT SKBUILD)
  find_package(GTest CONFIG REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*_test.cpp)
  add_executable(lakelet_tests EXCLUDE_FROM_ALL ${test_sources})
  target_include_directories(lakelet_tests PRIVATE tests)
  target_link_libraries(lakelet_tests PRIVATE engine GTest::gtest_main GTest::gmock)
  target_precompile_headers(lakelet_tests REUSE_FROM engine)
endif()
