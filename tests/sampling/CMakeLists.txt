# The image functions of OpenCL C, against a model of the specification.
add_executable(test_sampling test_sampling.c model.c reads.c sampling.c uses.c writes.c
               ../corpus/corpus.c)
target_link_libraries(test_sampling PRIVATE suite_fixture)
target_compile_definitions(test_sampling PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

anydev_add_test(sampling.cpu COMMAND test_sampling cpu:0 LABELS driver
                ENVIRONMENT "ANYDEV_CONFIG=${only_cpu_config}")
anydev_add_test(sampling.pocl COMMAND test_sampling opencl:0 LABELS driver
                ENVIRONMENT ANYDEV_BACKEND=opencl "OCL_ICD_VENDORS=${icd_folder}/pocl")
if(ANYDEV_INTEL_OPENCL)
  anydev_add_test(sampling.intel COMMAND test_sampling opencl:0 LABELS driver ENVIRONMENT
                  ANYDEV_BACKEND=opencl "OCL_ICD_VENDORS=${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors")
else()
  anydev_add_skipped_test(sampling.intel "ANYDEV_INTEL_OPENCL names no Intel runtime")
endif()
