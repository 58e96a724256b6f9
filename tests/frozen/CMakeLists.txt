# What users wrote against each release, with that release's headers. Nothing in a release's folder
# is edited afterwards: when one of these tests fails, the fault is in the library.

add_compile_options(-Wno-error) # newer compilers have newer warnings

add_executable(saved_programs saved_programs.c)
target_link_libraries(saved_programs PRIVATE anydev::anydev)
add_dependencies(saved_programs fake_cuda test_ze_driver)

add_executable(saved_images saved_images.c)
target_link_libraries(saved_images PRIVATE anydev::anydev)
add_dependencies(saved_images fake_cuda)

function(anydev_add_saved_test release backend mode keys)
  set(config "${CMAKE_CURRENT_BINARY_DIR}/saved-${backend}.conf")
  file(WRITE "${config}" "[anydev]\nbackend = ${backend}\ncompiler = none\n[plugin ${backend}]\n${keys}\n")
  anydev_add_test(frozen.${release}.saved.${backend} ${ARGN} ENVIRONMENT "ANYDEV_CONFIG=${config}"
    COMMAND saved_programs ${mode} "${CMAKE_CURRENT_SOURCE_DIR}/${release}/saved/${backend}.bin")
endfunction()

function(anydev_add_frozen_release release)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${release}")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${release}")
  set(plugin frozen_${release}_acme)
  set(application frozen_${release}_application)
  configure_file("${source}/anydev.conf" "${output}/anydev.conf" COPYONLY)

  add_library(${plugin} MODULE "${source}/acme.c")
  target_include_directories(${plugin} PRIVATE "${source}/include")
  set_target_properties(${plugin} PROPERTIES OUTPUT_NAME acme LIBRARY_OUTPUT_DIRECTORY "${output}")

  # Linked to the library's file, since its target would bring today's headers.
  add_executable(${application} "${source}/application.c")
  target_include_directories(${application} PRIVATE "${source}/include")
  target_link_libraries(${application} PRIVATE "$<TARGET_FILE:anydev>")
  add_dependencies(${application} anydev ${plugin})
  anydev_add_test(frozen.${release}.application COMMAND ${application} "${output}/anydev.conf")

  add_executable(${application}_rebuilt "${source}/application.c")
  target_link_libraries(${application}_rebuilt PRIVATE anydev::anydev)
  anydev_add_test(frozen.${release}.application-with-new-headers
                  COMMAND ${application}_rebuilt "${output}/anydev.conf")

  anydev_add_test(frozen.${release}.plugin COMMAND anydev_command conform --device acme
                  ENVIRONMENT "ANYDEV_CONFIG=${output}/anydev.conf")

  # No compiler is at hand, so nothing can be built again from source. OpenCL's is Oclgrind's
  # binary, which unlike PoCL's suits any processor.
  set(tests "${PROJECT_BINARY_DIR}/tests")
  anydev_add_saved_test(${release} cuda launch "compiler = none\nloader = ${tests}/libfake_cuda.so")
  anydev_add_saved_test(${release} level_zero run "compiler = none" LABELS driver ENVIRONMENT
                        "ZE_ENABLE_ALT_DRIVERS=${tests}/libtest_ze_driver.so"
                        "OCL_ICD_VENDORS=${icd_folder}/pocl")
  anydev_add_saved_test(${release} opencl run "" LABELS driver
                        ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/oclgrind")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    anydev_add_saved_test(${release} cpu run "")
    set_tests_properties(frozen.${release}.saved.cpu PROPERTIES
                         SKIP_REGULAR_EXPRESSION "instructions that this processor lacks")
  endif()
endfunction()

anydev_add_frozen_release(0.1)

# Format 1, from 0.1/saved/source.cl and from images.cl. These use the configs above, and so have no
# compiler.
function(anydev_add_frozen_bundle_test backend mode)
  anydev_add_test(frozen.bundle.${backend} ${ARGN}
    ENVIRONMENT "ANYDEV_CONFIG=${CMAKE_CURRENT_BINARY_DIR}/saved-${backend}.conf"
    COMMAND saved_programs ${mode} "${CMAKE_CURRENT_SOURCE_DIR}/format-1.bundle" bundle)
  anydev_add_test(frozen.bundle-with-images.${backend} ${ARGN}
    ENVIRONMENT "ANYDEV_CONFIG=${CMAKE_CURRENT_BINARY_DIR}/saved-${backend}.conf"
    COMMAND saved_images ${mode} "${CMAKE_CURRENT_SOURCE_DIR}/format-1-images.bundle")
endfunction()

anydev_add_frozen_bundle_test(cuda launch)
anydev_add_frozen_bundle_test(opencl run LABELS driver
                              ENVIRONMENT "OCL_ICD_VENDORS=${icd_folder}/oclgrind")
if(TEST frozen.0.1.saved.cpu)
  anydev_add_frozen_bundle_test(cpu run)
endif()
