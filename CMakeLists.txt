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
precompile(precompiled_headers)

# Sets `variable` to the source files of the named folders of src/.
function(glob_layers variable)
  list(TRANSFORM ARGN REPLACE ".+" "src/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# The engine, and the library that holds it.
glob_layers(plain_sources base store index)
glob_layers(sdk_sources store/s3/sdk)
list(REMOVE_ITEM plain_sources ${sdk_sources})
glob_layers(duckdb_sources columnar formats table catalog query editing upkeep plan dataflow views connectors sources
            sinks commands steps project)
glob_layers(api_sources api)
add_library(engine OBJECT ${plain_sources} ${duckdb_sources} ${api_sources})
target_include_directories(engine PUBLIC include src)
target_link_libraries(engine PUBLIC duckdb roaring text_libraries header_libraries cxx_runtime)
set_source_files_properties(${duckdb_sources} ${api_sources} PROPERTIES COMPILE_OPTIONS "${precompiled_headers}")
set_source_files_properties(${api_sources} PROPERTIES COMPILE_DEFINITIONS LAKELET_VERSION="${PROJECT_VERSION}")

add_library(lakelet SHARED)
target_link_libraries(lakelet PRIVATE engine)
target_include_directories(lakelet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(lakelet PUBLIC cxx_std_20)
target_link_options(lakelet PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/tools/cmake/exports.map"
                    LINKER:--no-undefined LINKER:-Bsymbolic-functions)

# The engine loads this from beside itself when it first needs S3.
add_library(lakelet_s3 MODULE ${sdk_sources})
target_include_directories(lakelet_s3 PRIVATE include src)
target_link_libraries(lakelet_s3 PRIVATE aws_sdk cxx_runtime)
target_link_options(lakelet_s3 PRIVATE LINKER:--no-undefined)
set_target_properties(lakelet_s3 PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(lakelet PROPERTIES BUILD_RPATH "$ORIGIN")
add_dependencies(lakelet lakelet_s3)

# The two fronts, which see the public API alone.
glob_layers(cli_sources cli)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(cli OBJECT ${cli_sources})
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
glob_layers(python_sources python)
nanobind_add_module(_core NB_DOMAIN lakelet NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${python_sources})
target_link_libraries(_core PRIVATE cli)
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
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*_test.cpp)
  add_test_program(lakelet_tests ${test_sources})
  target_link_libraries(lakelet_tests PRIVATE GTest::gtest_main GTest::gmock)
  # tests/simulation stands between the engine and these system calls.
  target_link_options(lakelet_tests PRIVATE LINKER:--wrap=fsync,--wrap=write,--wrap=unlink)
  add_fuzz_programs()
endif()
