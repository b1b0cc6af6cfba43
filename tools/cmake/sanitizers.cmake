# The builds in build/address and build/thread, which tests/harness/sanitizers.py makes.

set(LAKELET_SANITIZE "" CACHE STRING "address (with undefined behaviour and the fuzzer's coverage), thread, or empty")
if(LAKELET_SANITIZE)
  set(checks ${LAKELET_SANITIZE})
  if(LAKELET_SANITIZE STREQUAL address)
    string(APPEND checks ",undefined,fuzzer-no-link")
  endif()
  add_compile_options(-O1 -fno-omit-frame-pointer -fsanitize=${checks} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${checks})
  # The sanitizers know a symbolizer by its name.
  file(CREATE_LINK "${LAKELET_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-addr2line" "${PROJECT_BINARY_DIR}/addr2line" SYMBOLIC)
endif()

# Declares the programs of tests/fuzz. They link only in a sanitized build, but the linter reads them in any.
function(add_fuzz_programs)
  file(GLOB sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_test_program(${name} ${source})
    if(name MATCHES "_fuzz$")
      target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    endif()
  endforeach()
endfunction()
