# Precompiled library headers. They lie in the toolchain's folder and name no file of a checkout, so every checkout
# uses the same ones, and ccache's results with them.

# Sets `variable` to the compiler option that includes tools/cmake/precompiled.h.
function(precompile variable)
  set(list_file "${PROJECT_SOURCE_DIR}/tools/cmake/precompiled.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${list_file}")
  file(READ "${list_file}" text)

  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}")
  get_directory_property(options COMPILE_OPTIONS)
  list(APPEND flags ${options} -std=c++${CMAKE_CXX_STANDARD})
  list(TRANSFORM duckdb_headers PREPEND -isystem OUTPUT_VARIABLE folders)
  list(APPEND flags ${folders} "-isystem${LAKELET_TOOLCHAIN}/include")

  string(SHA256 key "${flags} ${text}")
  set(header "${LAKELET_TOOLCHAIN}/precompiled/${key}.h")
  file(LOCK "${header}.lock" GUARD FUNCTION)
  if(NOT EXISTS "${header}.pch")
    file(WRITE "${header}" "${text}")
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" ${flags} -xc++-header -fpch-instantiate-templates
                            -Xclang -fno-pch-timestamp "${header}" -o "${header}.pch" COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${variable} -include-pch "${header}.pch" PARENT_SCOPE)
endfunction()
