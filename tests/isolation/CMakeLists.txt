# Isolated devices: the shared suites on every backend, and what only they can do.

function(anydev_add_isolated_suite name selector)
  anydev_add_behaviour_test(isolated-${name} ${selector} ${ARGN})
  set_property(TEST behaviour.isolated-${name} APPEND PROPERTY ENVIRONMENT "ANYDEV_ISOLATE=*")
endfunction()

set(tests "${PROJECT_BINARY_DIR}/tests")
set(pocl "OCL_ICD_VENDORS=${icd_folder}/pocl")
set(no_kernels ANYDEV_COMPILER=none RUNS_NO_KERNELS=1)
anydev_add_isolated_suite(cpu cpu:0)
anydev_add_isolated_suite(fake-buffers fake:0 CONFIG "devices = 2\nimages = yes\nomit = call, rows")
anydev_add_isolated_suite(fake-synchronous fake:0 CONFIG "memory = pointer\nomit = queues, fill, call")
anydev_add_isolated_suite(opencl-svm opencl:0 BACKEND opencl ENVIRONMENT ${pocl})
anydev_add_isolated_suite(opencl-buffer opencl:0 BACKEND opencl CONFIG "[plugin opencl]\nmemory = buffer"
                          ENVIRONMENT ${pocl} ANYDEV_HANG_TIMEOUT_MS=120000)
anydev_add_isolated_suite(vulkan vulkan:0 BACKEND vulkan
                          ENVIRONMENT "VK_DRIVER_FILES=${ANYDEV_LAVAPIPE}")
anydev_add_isolated_suite(level-zero level_zero:0 BACKEND level_zero CONFIG "[plugin level_zero]\ncompiler = none"
                          ENVIRONMENT ${pocl} "ZE_ENABLE_ALT_DRIVERS=${tests}/libtest_ze_driver.so")
anydev_add_isolated_suite(cuda-fake cuda:0 BACKEND cuda ENVIRONMENT ${no_kernels}
                          CONFIG "[plugin cuda]\nloader = ${tests}/libfake_cuda.so\ncompiler = none")
anydev_add_isolated_suite(hip-fake hip:0 BACKEND hip ENVIRONMENT ${no_kernels}
                          CONFIG "[plugin hip]\nloader = ${tests}/libfake_hip.so")
anydev_add_test(frozen.0.1.plugin-isolated COMMAND anydev_command conform --device acme
                ENVIRONMENT "ANYDEV_CONFIG=${tests}/frozen/0.1/anydev.conf" ANYDEV_ISOLATE=acme)

add_library(aborting_plugin MODULE aborting.c)
target_include_directories(aborting_plugin PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(aborting_plugin PRIVATE ${CMAKE_DL_LIBS})

foreach(name isolated_use isolated_faults)
  add_executable(test_${name} test_${name}.c rig.c)
  target_link_libraries(test_${name} PRIVATE harness)
  target_compile_definitions(test_${name} PRIVATE ABORTING_PLUGIN="$<TARGET_FILE:aborting_plugin>"
                             PLUGIN_FOLDER="$<TARGET_FILE_DIR:anydev_cpu>")
  add_dependencies(test_${name} aborting_plugin)
endforeach()

# A sanitizer would catch the worker's faults itself, and takes long to start.
set(rounds 1000)
if(ANYDEV_SANITIZE)
  set(rounds 40)
endif()
set(sanitizers ASAN_OPTIONS=handle_segv=0
    TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0:handle_segv=0)
anydev_add_test(isolation.use COMMAND test_isolated_use ENVIRONMENT BACKEND=cpu ${sanitizers})
anydev_add_test(isolation.faults.cpu COMMAND test_isolated_faults
                ENVIRONMENT BACKEND=cpu ROUNDS=${rounds} ${sanitizers})
anydev_add_test(isolation.faults.pocl COMMAND test_isolated_faults LABELS driver
                ENVIRONMENT BACKEND=opencl ROUNDS=20 ${pocl})
