# Writes the files named in LIST to OUTPUT, as the table that output/plot/embedded.h declares.

file(READ ${LIST} paths)
set(entries "")
foreach(path IN LISTS paths)
  get_filename_component(name ${path} NAME)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${digits}")
  string(APPEND entries "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"output/plot/embedded.h\"

const struct embedded_file embedded_plots[] = {
${entries}    {0, 0},
};
")
