# What each device says of the language, against what its compiler does.
add_executable(test_features test_features.c)
target_link_libraries(test_features PRIVATE harness)

function(anydev_add_features_test name backend)
  anydev_add_test(features.${name} COMMAND test_features LABELS driver
                  ENVIRONMENT BACKEND=${backend} ${ARGN})
endfunction()

anydev_add_features_test(cpu cpu)
anydev_add_features_test(pocl opencl "OCL_ICD_VENDORS=${icd_folder}/pocl"
                         "CLAIMS=fp64 opencl_c_3 c11_atomics int64_atomics printf images")
anydev_add_features_test(oclgrind opencl "OCL_ICD_VENDORS=${icd_folder}/oclgrind"
                         "CLAIMS=fp64 int64_atomics printf images")

# The receiver must stay 1: other values connect to a simulator over the network.
anydev_add_features_test(level-zero level_zero BUILD_ONLY=1 ZE_ENABLE_ALT_DRIVERS=libze_intel_gpu.so.1
                         NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp
                         "CLAIMS=fp16 opencl_c_3 generic_address_space c11_atomics int64_atomics sub_groups work_group_collectives printf images")

if(RUSTICL_ICD)
  anydev_add_features_test(rusticl opencl "OCL_ICD_VENDORS=${icd_folder}/rusticl" RUSTICL_ENABLE=llvmpipe
                           "CLAIMS=opencl_c_3 printf")
else()
  anydev_add_skipped_test(features.rusticl "mesa-opencl-icd is not installed")
endif()

foreach(prefix INTEL_OPENCL NEW_POCL)
  string(TOLOWER ${prefix} name)
  string(REPLACE _ - name ${name})
  if(ANYDEV_${prefix})
    anydev_add_features_test(${name} opencl "OCL_ICD_VENDORS=${ANYDEV_${prefix}}/etc/OpenCL/vendors")
  else()
    anydev_add_skipped_test(features.${name} "ANYDEV_${prefix} names no such driver")
  endif()
endforeach()
