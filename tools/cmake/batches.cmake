# Compiles source files in batches, as a unity build. Most of a small file's time goes into the headers and templates
# that it shares with its neighbours, and a batch pays for those once. The price is that private names must be unique
# within a layer.

set(batch_files 16)

# tools/build.py lists here the files that are being edited. Each is compiled alone, so that the next edit is quick.
set(edited_list "${PROJECT_BINARY_DIR}/edited_sources.txt")
if(EXISTS "${edited_list}")
  file(STRINGS "${edited_list}" compiled_alone)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${edited_list}")
endif()
# This one includes xxHash with other settings than its neighbours.
list(APPEND compiled_alone src/base/checksum_avx2.cpp)

# Sets `variable` to the translation units for the given source files, which may all share a batch. The batches are
# written into the folder `name` of batches/. They name no absolute path, so checkouts share ccache's results.
function(batch variable name)
  list(LENGTH ARGN count)
  math(EXPR batches "(${count} + ${batch_files} - 1) / ${batch_files}")
  set(units)
  set(position 0)
  foreach(source IN LISTS ARGN)
    math(EXPR number "${position} * ${batches} / ${count}")
    math(EXPR position "${position} + 1")
    if(source IN_LIST compiled_alone)
      list(APPEND units "${source}")
    else()
      string(REGEX MATCH "/(.*)" ignored "${source}")
      string(APPEND text_${number} "#include \"${CMAKE_MATCH_1}\"  // NOLINT(bugprone-suspicious-include)\n")
    endif()
  endforeach()
  foreach(number RANGE ${batches})
    if(text_${number})
      list(APPEND units "${PROJECT_BINARY_DIR}/batches/${name}/${number}.cpp")
      file(CONFIGURE OUTPUT "batches/${name}/${number}.cpp" CONTENT "${text_${number}}" @ONLY)
    endif()
  endforeach()
  set(${variable} ${units} PARENT_SCOPE)
endfunction()

# The same, but only files of one layer share a batch.
function(batch_by_layer variable)
  list(TRANSFORM ARGN REPLACE "^(src/[^/]*)/.*" "\\1" OUTPUT_VARIABLE layers)
  list(REMOVE_DUPLICATES layers)
  set(all_units)
  foreach(layer IN LISTS layers)
    set(sources ${ARGN})
    list(FILTER sources INCLUDE REGEX "^${layer}/")
    batch(units "${layer}" ${sources})
    list(APPEND all_units ${units})
  endforeach()
  set(${variable} ${all_units} PARENT_SCOPE)
endfunction()
