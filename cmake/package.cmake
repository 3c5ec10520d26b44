# What `cmake --install` and CPack deliver.

install(TARGETS l2chase)
install(FILES ${plot_scripts} DESTINATION ${CMAKE_INSTALL_DATADIR}/l2chase/plots)
install(FILES slurm/l2chase.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/l2chase/slurm)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# The recordings are baselines for `compare`, so they lie with the data: some systems install no
# documentation.
install(DIRECTORY results DESTINATION ${CMAKE_INSTALL_DATADIR}/l2chase)

# The manual refers to files by their places in the source tree. This puts a link at that place
# beside the installed manual, to where the file is installed.
function(link_for_manual place installed)
  get_filename_component(folder /${place} DIRECTORY)
  file(RELATIVE_PATH target ${CMAKE_INSTALL_FULL_DOCDIR}${folder} ${installed})
  set(link ${PROJECT_BINARY_DIR}/manual_links/${place})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual_links${folder})
  file(CREATE_LINK ${target} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${CMAKE_INSTALL_DOCDIR}${folder})
endfunction()

link_for_manual(results ${CMAKE_INSTALL_FULL_DATADIR}/l2chase/results)
link_for_manual(include/l2chase.h ${CMAKE_INSTALL_FULL_INCLUDEDIR}/l2chase.h)

# The binary writes these from its option tables, so they cannot fall behind it.
function(install_help option name folder)
  set(path ${PROJECT_BINARY_DIR}/generated/${name})
  add_custom_command(OUTPUT ${path} COMMAND l2chase help ${option} > ${path} DEPENDS l2chase VERBATIM)
  target_sources(help_files PRIVATE ${path})
  install(FILES ${path} DESTINATION ${folder})
endfunction()

add_custom_target(help_files ALL)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "l2chase: no man page or completions without CMAKE_CROSSCOMPILING_EMULATOR")
else()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  install_help(--man l2chase.1 ${CMAKE_INSTALL_MANDIR}/man1)
  install_help(--bash l2chase ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install_help(--zsh _l2chase ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The l2chase authors")
set(CPACK_PACKAGE_DESCRIPTION "Chases pointers to measure the latency of an NVIDIA GPU's caches
and memory against working-set size, and plots and compares the results.")
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian_layout.cmake)

find_program(dpkg_shlibdeps dpkg-shlibdeps NO_CACHE)
find_program(file_utility file NO_CACHE)
if(dpkg_shlibdeps AND file_utility)
  list(APPEND CPACK_GENERATOR DEB)
endif()
include(CPack)
