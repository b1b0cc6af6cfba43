cmake_minimum_required(VERSION 4.2)
include(tools/cmake/toolchain.cmake)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(lakelet VERSION ${version} LANGUAGES CXX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)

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
add_compile_options(-Wall -Wextra -Wno-missing-designated-field-initializers -fPIC -fno-semantic-interposition)
# libduckdb has its own copies of the vtables of its classes, so a dynamic_cast must not go by their addresses.
add_compile_options(-fno-assume-unique-vtables)

include(tools/cmake/dependencies.cmake)
include(tools/cmake/sanitizers.cmake)
include(tools/cmake/precompiled.cmake)
include(tools/cmake/batches.cmake)
precompile(precompiled_headers)

function(find_sources variable pattern)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ${pattern})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# The engine, and the library that holds it.
find_sources(engine_sources src/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "^src/(store/s3/sdk|adbc|cli|python)/")
batch_by_layer(engine_units ${engine_sources})
add_library(engine OBJECT ${engine_units})
target_include_directories(engine PUBLIC include src)
target_link_libraries(engine PUBLIC duckdb roaring text_libraries header_libraries cxx_runtime)
target_compile_options(engine PRIVATE ${precompiled_headers})
target_compile_definitions(engine PRIVATE LAKELET_VERSION="${PROJECT_VERSION}")

add_library(lakelet SHARED)
target_link_libraries(lakelet PRIVATE engine)
target_include_directories(lakelet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(lakelet PUBLIC cxx_std_20)
target_link_options(lakelet PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/tools/cmake/exports.map"
                    LINKER:--no-undefined LINKER:-Bsymbolic-functions)

# The engine loads this from beside itself when it first needs S3.
find_sources(sdk_sources src/store/s3/sdk/*.cpp)
add_library(lakelet_s3 MODULE ${sdk_sources})
target_include_directories(lakelet_s3 PRIVATE include src)
target_link_libraries(lakelet_s3 PRIVATE aws_sdk cxx_runtime)
target_link_options(lakelet_s3 PRIVATE LINKER:--no-undefined)
set_target_properties(lakelet_s3 PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(lakelet PROPERTIES BUILD_RPATH "$ORIGIN")
add_dependencies(lakelet lakelet_s3)

# The three fronts, which see the public API alone.
find_sources(adbc_sources src/adbc/*.cpp)
batch_by_layer(adbc_units ${adbc_sources})
add_library(adbc OBJECT ${adbc_units})
target_include_directories(adbc PUBLIC include src)
target_link_libraries(adbc PUBLIC nanoarrow header_libraries cxx_runtime)
set_target_properties(adbc PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Driver managers derive the entry point's name from the file's.
add_library(adbc_driver_lakelet SHARED)
target_link_libraries(adbc_driver_lakelet PRIVATE adbc lakelet)
# A manager may unload the library while a result still runs its code.
target_link_options(adbc_driver_lakelet PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)

find_sources(cli_sources src/cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
batch_by_layer(cli_units ${cli_sources})
add_library(cli OBJECT ${cli_units})
target_include_directories(cli PUBLIC src)
target_link_libraries(cli PUBLIC lakelet cxx_runtime PRIVATE libedit header_libraries)
set_target_properties(cli PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_executable(lakelet_command src/cli/main.cpp)
target_link_libraries(lakelet_command PRIVATE cli)
set_target_properties(lakelet_command PROPERTIES OUTPUT_NAME lakelet)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
find_sources(python_sources src/python/*.cpp)
batch_by_layer(python_units ${python_sources})
nanobind_add_module(_core NB_DOMAIN lakelet NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${python_units})
target_link_libraries(_core PRIVATE cli adbc_driver_lakelet header_libraries)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY python/lakelet)

include(tools/cmake/install.cmake)

if(NOT SKBUILD)
  # build/env imports the package from here: the module beside links to the checkout's Python files.
  file(GLOB package_files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" python/lakelet/*)
  list(REMOVE_ITEM package_files python/lakelet/__pycache__)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/python/lakelet")
  foreach(path IN LISTS package_files)
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${path}" "${PROJECT_BINARY_DIR}/${path}" SYMBOLIC)
  endforeach()

  function(add_test_program name)
    add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
    target_include_directories(${name} PRIVATE tests)
    target_link_libraries(${name} PRIVATE engine)
    set_target_properties(${name} PROPERTIES BUILD_RPATH "${LAKELET_TOOLCHAIN}/lib;$ORIGIN/../lib")
    target_compile_options(${name} PRIVATE ${precompiled_headers})
  endfunction()

  find_package(GTest CONFIG REQUIRED)
  find_sources(test_sources tests/*_test.cpp)
  batch(test_units tests ${test_sources})
  add_test_program(lakelet_tests ${test_units})
  target_link_libraries(lakelet_tests PRIVATE adbc GTest::gtest_main GTest::gmock)
  # tests/simulation stands between the engine and these system calls.
  target_link_options(lakelet_tests PRIVATE LINKER:--wrap=fsync,--wrap=write,--wrap=unlink)
  enable_testing()
  include(GoogleTest)
  gtest_discover_tests(lakelet_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  add_fuzz_programs()
endif()
