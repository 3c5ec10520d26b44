# Run by CPack on the staged files: gives them the names that Debian's tools look for.

if(CPACK_GENERATOR STREQUAL "DEB")
  set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
  file(RENAME ${share}/doc/l2chase/LICENSE ${share}/doc/l2chase/copyright)
  file(CREATE_LINK copyright ${share}/doc/l2chase/LICENSE SYMBOLIC) # The README links to it.
  if(EXISTS ${share}/man) # A cross-compiled package may have neither.
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
    execute_process(COMMAND gzip -9n ${share}/man/man1/l2chase.1 COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()
