# The package that find_package(randlang) finds.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/randlang)
install(TARGETS randlang EXPORT randlang-targets)
install(DIRECTORY include/randlang TYPE INCLUDE)
install(EXPORT randlang-targets NAMESPACE randlang:: DESTINATION ${package_folder})
write_basic_package_version_file(randlang-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/randlang-config.cmake ${PROJECT_BINARY_DIR}/randlang-config-version.cmake
        DESTINATION ${package_folder})
