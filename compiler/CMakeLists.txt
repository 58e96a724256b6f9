# The helper, and the archives of built-in functions beside it. The target anydev_compiler stands
# for all of them, and its property ANYDEV_FILES lists them, the helper first.
set(ANYDEV_BUILD_COMPILER AUTO CACHE STRING "Whether to have the compiler: ON, OFF, or AUTO for if it can be built")
set(ANYDEV_PREBUILT_COMPILER "$ENV{ANYDEV_PREBUILT_COMPILER}" CACHE FILEPATH "An anydev-compiler of this version, to use in place of building one")
set(folder "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/anydev")
set(libraries amd cpu cuda vulkan)
list(TRANSFORM libraries REPLACE ".+" "${folder}/anydev-builtins-\\0.a" OUTPUT_VARIABLE archives)
set(notices "${folder}/anydev-compiler.copyright")
set(files "${folder}/anydev-compiler" ${archives} "${notices}")

function(anydev_declare_compiler)
  add_custom_target(anydev_compiler ALL DEPENDS ${ARGN})
  set_target_properties(anydev_compiler PROPERTIES ANYDEV_FILES "${files}")
endfunction()

if(NOT ANYDEV_BUILD_COMPILER)
  return()
endif()

# The variable may be set for all builds, the one that it names included.
get_filename_component(theirs "${ANYDEV_PREBUILT_COMPILER}" DIRECTORY)
if(ANYDEV_PREBUILT_COMPILER AND NOT theirs STREQUAL folder)
  if(NOT IS_ABSOLUTE "${ANYDEV_PREBUILT_COMPILER}" OR NOT EXISTS "${theirs}/anydev-compiler")
    message(FATAL_ERROR "ANYDEV_PREBUILT_COMPILER must be the absolute path of an anydev-compiler, "
                        "not \"${ANYDEV_PREBUILT_COMPILER}\"")
  endif()
  list(TRANSFORM files REPLACE ".*/" "${theirs}/" OUTPUT_VARIABLE originals)
  add_custom_command(OUTPUT ${files} DEPENDS ${originals} VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
                     COMMAND "${CMAKE_COMMAND}" -E copy ${originals} "${folder}")
  anydev_declare_compiler(${files})
  return()
endif()

# ---- What it is made of

set(ANYDEV_LLVM_PREFIX /usr/lib/llvm-22 CACHE PATH "Where clang, LLVM and lld 22 are, with their static libraries")
set(llvm "${ANYDEV_LLVM_PREFIX}")
set(base_header "${llvm}/lib/clang/22/include/opencl-c-base.h")
set(obstacle "")
foreach(file "${llvm}/lib/libLLVMCore.a" "${llvm}/lib/libclangCodeGen.a" "${llvm}/lib/liblldELF.a"
             "${llvm}/bin/ld.lld" "${llvm}/bin/llvm-ar" "${base_header}")
  if(NOT EXISTS "${file}")
    set(obstacle "there is no ${file}")
  endif()
endforeach()
find_path(ANYDEV_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
if(NOT ANYDEV_SPIRV_INCLUDE_DIR)
  set(obstacle "there is no spirv/unified1/spirv.hpp")
endif()
if(NOT obstacle)
  include(CheckLanguage)
  check_language(CXX)
  if(NOT CMAKE_CXX_COMPILER)
    set(obstacle "there is no C++ compiler")
    unset(CMAKE_CXX_COMPILER CACHE) # so that the next run looks again
  endif()
endif()
if(CMAKE_CROSSCOMPILING)
  set(obstacle "it needs a native build, or ANYDEV_PREBUILT_COMPILER")
elseif(obstacle)
  file(STRINGS debian-packages packages)
  string(APPEND obstacle ". On Debian 12, run:\n  apt-get install ${packages}")
endif()
if(obstacle AND ANYDEV_BUILD_COMPILER STREQUAL AUTO)
  message(STATUS "anydev: leaving out the compiler: ${obstacle}")
  return()
elseif(obstacle)
  message(FATAL_ERROR "anydev cannot build its compiler: ${obstacle}\n"
                      "With ANYDEV_BUILD_COMPILER=OFF, most backends take OpenCL C only in bundles.")
endif()

# ---- The licences of what is linked into it, which ask for their notices to go with it

set(debians llvm-22-dev zlib1g-dev libzstd-dev libxxhash-dev)
list(TRANSFORM debians REPLACE ".+" "/usr/share/doc/\\0/copyright")
set(ANYDEV_COMPILER_NOTICES ${debians} /usr/share/common-licenses/Apache-2.0 CACHE STRING
    "The files that have the licences of clang, LLVM, lld, zlib, zstd and xxHash")
set(text "anydev-compiler contains clang, LLVM, lld, zlib, zstd and xxHash. Their notices follow.\n")
foreach(file IN LISTS ANYDEV_COMPILER_NOTICES)
  set(notice "This notice was missing when anydev was built.\n")
  if(EXISTS "${file}")
    file(READ "${file}" notice)
  else()
    message(WARNING "There is no ${file}. Before you distribute anydev-compiler, set ANYDEV_COMPILER_NOTICES.")
  endif()
  string(APPEND text "\n======== ${file}\n\n${notice}")
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/notices.new" "${text}")
configure_file("${CMAKE_CURRENT_BINARY_DIR}/notices.new" notices COPYONLY)
add_custom_command(OUTPUT "${notices}" DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/notices" VERBATIM
                   COMMAND "${CMAKE_COMMAND}" -E copy notices "${notices}")

# ---- The helper

enable_language(CXX)
anydev_glob(sources GLOB_RECURSE *.c *.cpp ../formats/*.c)
add_executable(anydev_compiler_program ${sources})
set_target_properties(anydev_compiler_program PROPERTIES OUTPUT_NAME anydev-compiler
                      CXX_STANDARD 17 POSITION_INDEPENDENT_CODE OFF)
anydev_place(anydev_compiler_program "${folder}")
anydev_embed(anydev_compiler_program clang_base_header "${base_header}")
anydev_embed(anydev_compiler_program matrix_header "${CMAKE_CURRENT_SOURCE_DIR}/builtins/matrix.h")
target_include_directories(anydev_compiler_program PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_include_directories(anydev_compiler_program SYSTEM PRIVATE "${llvm}/include"
                           "${ANYDEV_SPIRV_INCLUDE_DIR}")
# A build spends its time in LLVM and not in our code, which LLVM's headers make slow to compile.
# They must see NDEBUG, as its libraries did.
target_compile_options(anydev_compiler_program PRIVATE
                       "$<$<COMPILE_LANGUAGE:CXX>:-O1;-g0;-fno-exceptions;-Wp,-DNDEBUG>")

# Linked statically, it starts in a tenth of the time, and needs nothing but libc. Its own linker
# finds each symbol whatever the order of the libraries.
file(GLOB parts "${llvm}/lib/libLLVM*.a" "${llvm}/lib/libclang*.a" "${llvm}/lib/liblld*.a")
target_link_libraries(anydev_compiler_program PRIVATE anydev_base_unsanitized ${parts}
                      -l:libz.a -l:libzstd.a)
target_link_options(anydev_compiler_program PRIVATE "-B${llvm}/bin" -fuse-ld=lld -no-pie
                    -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)

# lld starts every back end that LLVM has. Leaving out those that we do not use halves the program.
file(STRINGS "${llvm}/include/llvm/Config/Targets.def" unused REGEX "^LLVM_TARGET\\(")
list(TRANSFORM unused REPLACE "LLVM_TARGET\\((.*)\\)" "\\1")
list(REMOVE_ITEM unused AArch64 AMDGPU NVPTX X86)
foreach(back_end IN LISTS unused)
  foreach(part Target TargetInfo TargetMC AsmPrinter AsmParser)
    target_link_options(anydev_compiler_program PRIVATE
                        "LINKER:--wrap=LLVMInitialize${back_end}${part}"
                        "LINKER:--defsym=__wrap_LLVMInitialize${back_end}${part}=skip_back_end")
  endforeach()
endforeach()

# Only link-time optimisation would call Polly, of which Debian has no static library.
target_link_options(anydev_compiler_program PRIVATE
                    LINKER:--defsym=_Z18getPollyPluginInfov=skip_back_end)

# ---- The built-in functions

# Compiles a folder of builtins/, once for each of the types that follow, or else just once, and
# appends to the list `result`. What counts of the helper here is its front end.
function(anydev_compile_builtins result subfolder)
  anydev_glob(inputs GLOB builtins/${subfolder}/*.cl)
  set(variants ${ARGN})
  list(TRANSFORM variants PREPEND "-DT=")
  if(NOT variants)
    set(variants -DONCE)
  endif()
  foreach(input IN LISTS inputs)
    get_filename_component(name "${input}" NAME_WE)
    foreach(options IN LISTS variants)
      string(MAKE_C_IDENTIFIER "${result}_${subfolder}_${name}${options}" output)
      set(output "${CMAKE_CURRENT_BINARY_DIR}/${output}.bc")
      if(subfolder STREQUAL maths AND options STREQUAL -DT=float)
        string(APPEND options " -cl-single-precision-constant")
      endif()
      add_custom_command(
        OUTPUT "${output}" DEPFILE "${output}.d" VERBATIM
        DEPENDS "${input}" builtins/matrix.h front_end.cpp compile.cpp
        COMMAND anydev_compiler_program --builtins "${input}" "${output}" "${output}.d"
                "-cl-std=CL3.0 -Werror ${options} -I \"${PROJECT_SOURCE_DIR}\"")
      list(APPEND ${result} "${output}")
    endforeach()
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# A program loads only the members that it needs, so small ones are quick.
set(integers char uchar short ushort int uint long ulong)
set(portable "")
anydev_compile_builtins(portable .)
anydev_compile_builtins(portable any ${integers} half float double)
anydev_compile_builtins(portable integer ${integers})
anydev_compile_builtins(portable floating half float double)
anydev_compile_builtins(portable maths float double)
foreach(library archive IN ZIP_LISTS libraries archives)
  set(members "")
  anydev_compile_builtins(members ${library})
  list(APPEND members ${portable})
  add_custom_command(OUTPUT "${archive}" DEPENDS ${members} VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -E rm -f "${archive}"
                     COMMAND "${llvm}/bin/llvm-ar" qcs "${archive}" ${members})
endforeach()
anydev_declare_compiler(${archives} "${notices}")
add_dependencies(anydev_compiler anydev_compiler_program)
