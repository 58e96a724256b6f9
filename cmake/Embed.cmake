# Compiles text files, joined, into a target as `const char SYMBOL[]`, ending with a NUL that
# `const size_t SYMBOL_size` does not count.
# Included, this file defines the functions. Run as a script, it writes the C file.
if(CMAKE_SCRIPT_MODE_FILE)
  foreach(input IN LISTS INPUTS)
    file(READ "${input}" part HEX)
    string(APPEND hex "${part}")
  endforeach()
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  file(WRITE "${OUTPUT}" "#include <stddef.h>\nextern const char ${SYMBOL}[];\n"
       "extern const size_t ${SYMBOL}_size;\nconst char ${SYMBOL}[] = {${bytes}0};\n"
       "const size_t ${SYMBOL}_size = sizeof ${SYMBOL} - 1;\n")
  return()
endif()

function(anydev_write_embedded output symbol)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]" OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${inputs}" "-DOUTPUT=${output}" "-DSYMBOL=${symbol}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${inputs} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
endfunction()

function(anydev_embed target symbol)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}_${symbol}.c")
  anydev_write_embedded("${output}" ${symbol} ${ARGN})
  target_sources(${target} PRIVATE "${output}")
endfunction()
