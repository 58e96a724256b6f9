# The library as a guest in another's process: exit, fork, signals, dlclose and setuid.
enable_language(CXX)
string(COMPARE NOTEQUAL "${ANYDEV_SANITIZE}" "" is_sanitized)

add_library(guest_destructors OBJECT destructors.cpp)
set_target_properties(guest_destructors PROPERTIES COMPILE_OPTIONS "") # the project's are for C

add_library(guest STATIC guest.c)
target_link_libraries(guest PUBLIC harness)
target_compile_definitions(guest PUBLIC IS_SANITIZED=${is_sanitized}
                           FAKE_CUDA="$<TARGET_FILE:fake_cuda>"
                           PLUGIN_FOLDER="$<TARGET_FILE_DIR:anydev_cpu>")
add_dependencies(guest fake_cuda test_ze_driver)

foreach(name app_state cut_short exit fork_cpu fork_driver signals)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE guest)
endforeach()
target_link_libraries(test_exit PRIVATE guest_destructors)
target_compile_definitions(test_cut_short PRIVATE UNRULY_PLUGIN="$<TARGET_FILE:unruly>")
add_dependencies(test_cut_short unruly)

set(turkish "${CMAKE_CURRENT_BINARY_DIR}/locales/tr_TR.UTF-8")
file(MAKE_DIRECTORY "${turkish}")
add_custom_command(OUTPUT "${turkish}/LC_CTYPE" COMMAND localedef -i tr_TR -f UTF-8 "${turkish}")
target_sources(test_app_state PRIVATE "${turkish}/LC_CTYPE")
target_compile_definitions(test_app_state PRIVATE LOCALE_FOLDER="${turkish}/..")

set(on_cpu GUEST_BACKEND=cpu)
set(on_fake GUEST_BACKEND=fake)
set(on_cuda-fake GUEST_BACKEND=cuda)
set(on_pocl GUEST_BACKEND=opencl "OCL_ICD_VENDORS=${icd_folder}/pocl" LABELS driver)
set(on_pocl+oclgrind GUEST_BACKEND=opencl "OCL_ICD_VENDORS=${icd_folder}/pocl+oclgrind"
    "POCL_DEVICES=pthread pthread" LABELS driver)
set(on_pocl-basic POCL_DEVICES=basic ${on_pocl})
set(on_oclgrind GUEST_BACKEND=opencl GUEST_DEVICE=opencl:0 "OCL_ICD_VENDORS=${icd_folder}/oclgrind"
    LABELS driver)
set(on_rusticl GUEST_BACKEND=opencl "OCL_ICD_VENDORS=${icd_folder}/rusticl" RUSTICL_ENABLE=llvmpipe
    LABELS driver)
set(on_intel GUEST_BACKEND=opencl "OCL_ICD_VENDORS=${ANYDEV_INTEL_OPENCL}/etc/OpenCL/vendors"
    LABELS driver)
# Intel's driver without hardware. The receiver must stay 1: others connect over the network.
set(on_intel-gpu GUEST_BACKEND=level_zero ZE_ENABLE_ALT_DRIVERS=libze_intel_gpu.so.1
    NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp LABELS driver)
set(on_level-zero GUEST_BACKEND=level_zero "OCL_ICD_VENDORS=${icd_folder}/pocl" ZE_TEST_DEVICES=2
    "ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:test_ze_driver>" LABELS driver)

# By default TSan kills a child that starts a thread, and sleeps for a second at each exit.
set(tsan TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0)

function(anydev_add_guest_tests name)
  foreach(rig ${ARGN})
    anydev_add_test(guest.${name}.${rig} COMMAND test_${name} ENVIRONMENT ${tsan} ${on_${rig}})
  endforeach()
endfunction()

anydev_add_guest_tests(exit cpu fake cuda-fake pocl level-zero)
# Memory that is freed once exit has begun is, by design, not given back to a driver.
set_property(TEST guest.exit.fake guest.exit.cuda-fake APPEND PROPERTY ENVIRONMENT
             ASAN_OPTIONS=detect_leaks=0)
anydev_add_guest_tests(fork_driver fake cuda-fake pocl+oclgrind level-zero)
anydev_add_guest_tests(signals pocl)
anydev_add_guest_tests(fork_cpu cpu)
anydev_add_guest_tests(cut_short cpu)
# A child inherits the memory of a build, and not the thread that would free it.
set_property(TEST guest.cut_short.cpu APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
anydev_add_guest_tests(app_state cpu fake pocl pocl-basic oclgrind intel-gpu)
if(RUSTICL_ICD)
  anydev_add_guest_tests(app_state rusticl)
else()
  anydev_add_skipped_test(guest.app_state.rusticl "mesa-opencl-icd is not installed")
endif()
if(ANYDEV_INTEL_OPENCL)
  anydev_add_guest_tests(app_state intel)
else()
  anydev_add_skipped_test(guest.app_state.intel "ANYDEV_INTEL_OPENCL names no Intel runtime")
endif()

add_executable(test_dlclose test_dlclose.c)
target_include_directories(test_dlclose PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(test_dlclose PRIVATE CORE_LIBRARY="$<TARGET_FILE:anydev>"
                           IS_SANITIZED=${is_sanitized})
target_link_libraries(test_dlclose PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(test_dlclose anydev)
anydev_add_test(guest.dlclose COMMAND test_dlclose cpu:0
                ENVIRONMENT "ANYDEV_CONFIG=${only_cpu_config}")

add_executable(privileged privileged.c)
target_link_libraries(privileged PRIVATE anydev::anydev)
add_executable(test_setuid test_setuid.c)
target_link_libraries(test_setuid PRIVATE harness)
target_compile_definitions(test_setuid PRIVATE PRIVILEGED_PROGRAM="$<TARGET_FILE:privileged>")
add_dependencies(test_setuid privileged)
if(ANYDEV_SANITIZE)
  anydev_add_skipped_test(guest.setuid "the sanitizers do not support setuid programs")
else()
  anydev_add_test(guest.setuid COMMAND test_setuid)
  set_tests_properties(guest.setuid PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endif()
