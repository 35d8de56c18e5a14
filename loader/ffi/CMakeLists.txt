# Builds the C API with cargo, and installs it as a CMake package.
cmake_minimum_required(VERSION 3.20)

cmake_path(SET workspace NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
file(STRINGS "${workspace}/Cargo.toml" version REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(bvhcook VERSION ${version} LANGUAGES C)

set(BVHCOOK_FEATURES "" CACHE STRING "Cargo features, with commas between them: zstd, interpreter")
set(BVHCOOK_TARGETS "" CACHE STRING "The only targets to compile, with commas between them, such as soa,q16. Empty is all")
set(BVHCOOK_PREBUILT "" CACHE PATH "A folder in which cargo has built the libraries already, such as target/release")

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(shared_dir "${CMAKE_INSTALL_LIBDIR}")
if(MSVC)
  set(static bvhcook_ffi.lib)
  set(import bvhcook_ffi.dll.lib)
else()
  set(static libbvhcook_ffi.a)
  set(import libbvhcook_ffi.dll.a)
endif()
if(WIN32)
  set(shared bvhcook_ffi.dll)
  set(shared_dir "${CMAKE_INSTALL_BINDIR}")
else()
  set(shared libbvhcook_ffi${CMAKE_SHARED_LIBRARY_SUFFIX})
endif()

if(BVHCOOK_PREBUILT)
  set(built "${BVHCOOK_PREBUILT}")
else()
  find_program(CARGO cargo REQUIRED)
  set(BVHCOOK_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
  set(built "${BVHCOOK_TARGET_DIR}/release")
  string(REGEX REPLACE "([^,;]+)[,;]?" "target-\\1," targets "${BVHCOOK_TARGETS}")
  add_custom_target(libraries ALL
    COMMAND "${CARGO}" build --release --locked --package bvhcook-ffi --no-default-features
            "--features=${targets}${BVHCOOK_FEATURES}" --target-dir "${BVHCOOK_TARGET_DIR}"
    WORKING_DIRECTORY "${workspace}" USES_TERMINAL VERBATIM)
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/bvhcook")
configure_package_config_file(cmake/bvhcook-config.cmake.in bvhcook-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_dir)
write_basic_package_version_file(bvhcook-config-version.cmake COMPATIBILITY SameMinorVersion)

install(FILES include/bvhcook.h TYPE INCLUDE)
install(FILES "${built}/${static}" TYPE LIB)
install(PROGRAMS "${built}/${shared}" DESTINATION "${shared_dir}")
if(WIN32)
  install(FILES "${built}/${import}" TYPE LIB)
endif()
install(FILES "${PROJECT_BINARY_DIR}/bvhcook-config.cmake" "${PROJECT_BINARY_DIR}/bvhcook-config-version.cmake"
  DESTINATION "${package_dir}")
install(FILES "${workspace}/LICENSE-APACHE" "${workspace}/LICENSE-MIT" TYPE DOC)
