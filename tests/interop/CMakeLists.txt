# Native handles, with real clients.
pkg_check_modules(CLBLAST REQUIRED IMPORTED_TARGET clblast)
find_library(OPENCL_LOADER NAMES OpenCL libOpenCL.so.1 REQUIRED)

add_executable(test_interop test_interop.c client.c export_cases.c import_cases.c)
target_include_directories(test_interop SYSTEM PRIVATE "${ANYDEV_OPENCL_INCLUDE_DIR}")
target_link_libraries(test_interop PRIVATE suite_fixture PkgConfig::CLBLAST "${OPENCL_LOADER}")

function(anydev_add_interop_test name vendors model)
  set(config "${CMAKE_CURRENT_BINARY_DIR}/${name}.conf")
  file(WRITE "${config}" "[anydev]\nbackend = opencl\n[plugin opencl]\nmemory = ${model}\n")
  anydev_add_test(interop.${name} COMMAND test_interop opencl:0 LABELS driver
                  ENVIRONMENT "ANYDEV_CONFIG=${config}" "OCL_ICD_VENDORS=${vendors}" ${ARGN})
endfunction()

anydev_add_interop_test(pocl-svm "${icd_folder}/pocl" svm)
anydev_add_interop_test(pocl-buffer "${icd_folder}/pocl" buffer)

# Intel's runtime needs its prefix's libstdc++, and CLBlast would load the system's older one first.
foreach(model usm svm buffer)
  if(ANYDEV_INTEL_OPENCL)
    anydev_add_interop_test(intel-${model} "${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors" ${model}
                            "LD_LIBRARY_PATH=${ANYDEV_INTEL_OPENCL}/lib")
  else()
    anydev_add_skipped_test(interop.intel-${model} "ANYDEV_INTEL_OPENCL names no Intel runtime")
  endif()
endforeach()

# PoCL 7 has cl_khr_icd 2.0, which its prefix's loader knows and the system's does not.
if(ANYDEV_NEW_POCL)
  set(vendors "${ANYDEV_NEW_POCL}/etc/OpenCL/vendors")
  anydev_add_interop_test(new-pocl "${vendors}" buffer "LD_LIBRARY_PATH=${ANYDEV_NEW_POCL}/lib")
  anydev_add_interop_test(new-pocl-old-loader "${vendors}" svm
                          "LD_PRELOAD=${ANYDEV_NEW_POCL}/lib/libstdc++.so.6"
                          CK_RUN_CASE=the_handles_of_a_device_belong_together)
else()
  anydev_add_skipped_test(interop.new-pocl "ANYDEV_NEW_POCL names no PoCL 7")
endif()
