# The libraries that Lakelet uses. The shared ones are the copies that tools/private_libraries.py made.

set(lakelet_private "${LAKELET_TOOLCHAIN}/private")

add_library(cxx_runtime INTERFACE)
target_link_libraries(cxx_runtime INTERFACE "${lakelet_private}/libstdc++-lakelet.so" pthread dl m)
target_link_options(cxx_runtime INTERFACE -nostdlib++)

# ADBC's headers, CLI11, fmt, nlohmann_json, toml++ and xxHash.
add_library(header_libraries INTERFACE)
target_include_directories(header_libraries SYSTEM INTERFACE "${LAKELET_TOOLCHAIN}/include")
target_compile_definitions(header_libraries INTERFACE XXH_INLINE_ALL)
target_link_libraries(header_libraries INTERFACE "${lakelet_private}/libfmt-lakelet.so")

add_library(roaring INTERFACE)
target_link_libraries(roaring INTERFACE header_libraries "${lakelet_private}/libroaring-lakelet.so")

# ICU's converters, Expat and zlib, for users' files.
add_library(text_libraries INTERFACE)
target_link_libraries(text_libraries INTERFACE header_libraries "${lakelet_private}/libicuuc-lakelet.so"
                      "${lakelet_private}/libexpat-lakelet.so" "${lakelet_private}/libz-lakelet.so")

add_library(libedit INTERFACE)
target_link_libraries(libedit INTERFACE header_libraries "${lakelet_private}/libedit-lakelet.so")

# nanoarrow's C is also C++. Its names get a prefix, since the process may have another driver's copy.
set(nanoarrow_folder "${LAKELET_TOOLCHAIN}/nanoarrow")
file(STRINGS tools/pins/nanoarrow.txt nanoarrow_pin REGEX "^nanoarrow==")
string(REGEX MATCH "([0-9]+)\\.([0-9]+)\\.([0-9]+)" NANOARROW_VERSION "${nanoarrow_pin}")
set(NANOARROW_VERSION_MAJOR ${CMAKE_MATCH_1})
set(NANOARROW_VERSION_MINOR ${CMAKE_MATCH_2})
set(NANOARROW_VERSION_PATCH ${CMAKE_MATCH_3})
set(NANOARROW_NAMESPACE_DEFINE "#define NANOARROW_NAMESPACE Lakelet")
configure_file("${nanoarrow_folder}/nanoarrow/nanoarrow_config.h.in" generated/nanoarrow/nanoarrow_config.h)
file(GLOB nanoarrow_sources "${nanoarrow_folder}/nanoarrow/common/*.c")
set_source_files_properties(${nanoarrow_sources} PROPERTIES LANGUAGE CXX)
add_library(nanoarrow STATIC ${nanoarrow_sources})
target_compile_options(nanoarrow PRIVATE -w -fvisibility=hidden)
target_include_directories(nanoarrow SYSTEM PUBLIC "${nanoarrow_folder}" "${PROJECT_BINARY_DIR}/generated")

add_library(aws_sdk INTERFACE)
foreach(name IN ITEMS aws-cpp-sdk-s3 aws-cpp-sdk-core aws-crt-cpp)
  target_link_libraries(aws_sdk INTERFACE "${lakelet_private}/lib${name}-lakelet.so")
endforeach()
target_link_libraries(aws_sdk INTERFACE header_libraries)

# third_party/fmt is left out: it is an old fmt in another namespace, and would hide the real <fmt/format.h>.
set(duckdb_headers
    src/include
    extension/core_functions/include
    extension/json/include
    extension/parquet/include
    third_party/concurrentqueue
    third_party/fast_float
    third_party/fastpforlib
    third_party/mbedtls/include
    third_party/miniz
    third_party/parquet
    third_party/re2
    third_party/snappy
    third_party/thrift
    third_party/utf8proc/include
    third_party/yyjson/include
    third_party/zstd/include)
list(TRANSFORM duckdb_headers PREPEND "${LAKELET_TOOLCHAIN}/duckdb/")
add_library(duckdb INTERFACE)
target_include_directories(duckdb SYSTEM INTERFACE ${duckdb_headers})
target_link_libraries(duckdb INTERFACE "${lakelet_private}/libduckdb-lakelet.so")
