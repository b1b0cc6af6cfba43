# What a wheel holds, and what `make install` copies. Both can be moved, and neither needs the toolchain afterwards.

set_target_properties(lakelet_s3 PROPERTIES INSTALL_RPATH "$ORIGIN")

if(SKBUILD)
  set(licence_folder "${SKBUILD_METADATA_DIR}/licenses")
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  set_target_properties(lakelet adbc_driver_lakelet PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS _core LIBRARY DESTINATION lakelet)
  install(TARGETS lakelet lakelet_s3 adbc_driver_lakelet LIBRARY DESTINATION lakelet/lib)
  install(DIRECTORY "${lakelet_private}/" DESTINATION lakelet/lib USE_SOURCE_PERMISSIONS)

  file(GLOB nanobind_licence "${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE")
  install(FILES "${nanobind_licence}" DESTINATION "${licence_folder}/third_party/nanobind")
  # nanobind's package has robin_map's licence only as the first comment of its headers.
  file(READ "${NB_DIR}/ext/robin_map/include/tsl/robin_map.h" robin_map_header)
  string(REGEX REPLACE "\n#ifndef.*" "\n" robin_map_licence "${robin_map_header}")
  file(WRITE "${PROJECT_BINARY_DIR}/robin_map/LICENSE" "${robin_map_licence}")
  install(DIRECTORY "${PROJECT_BINARY_DIR}/robin_map" DESTINATION "${licence_folder}/third_party")
else()
  set(licence_folder share/licenses/lakelet)
  set_target_properties(lakelet_command PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/lakelet")
  set_target_properties(lakelet PROPERTIES INSTALL_RPATH "$ORIGIN/lakelet")
  set_target_properties(adbc_driver_lakelet PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/lakelet")
  # A program must find our libstdc++ before its compiler's, which may be too old for liblakelet. The newer one then
  # serves both, so strings and exceptions cross between them as within one library.
  target_link_libraries(lakelet INTERFACE "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/lakelet/libstdc++-lakelet.so>")
  install(TARGETS lakelet_command RUNTIME DESTINATION bin)
  install(TARGETS lakelet EXPORT lakelet LIBRARY DESTINATION lib)
  install(TARGETS adbc_driver_lakelet LIBRARY DESTINATION lib)
  install(TARGETS lakelet_s3 LIBRARY DESTINATION lib/lakelet)
  install(DIRECTORY "${lakelet_private}/" DESTINATION lib/lakelet USE_SOURCE_PERMISSIONS)
  install(DIRECTORY include/lakelet DESTINATION include)
  install(FILES LICENSE THIRD_PARTY.md DESTINATION "${licence_folder}")

  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(lakelet-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(EXPORT lakelet NAMESPACE lakelet:: FILE lakelet-config.cmake DESTINATION lib/cmake/lakelet)
  install(FILES "${PROJECT_BINARY_DIR}/lakelet-config-version.cmake" DESTINATION lib/cmake/lakelet)
endif()

install(DIRECTORY "${LAKELET_TOOLCHAIN}/notices/" DESTINATION "${licence_folder}/third_party")
