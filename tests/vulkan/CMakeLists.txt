# The Vulkan backend on lavapipe. The validation layers pass each module through spirv-val, and
# report on stdout.
function(anydev_add_vulkan_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  anydev_add_test(${name} COMMAND ${test_COMMAND} LABELS driver ENVIRONMENT
                  "ANYDEV_CONFIG=${CMAKE_CURRENT_SOURCE_DIR}/vulkan.conf"
                  "VK_DRIVER_FILES=${ANYDEV_LAVAPIPE}" VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
                  ${test_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)")
endfunction()

foreach(suite behaviour builtins corpus language sampling rng_streams)
  anydev_add_vulkan_test(${suite}.vulkan COMMAND test_${suite} vulkan:0)
endforeach()
anydev_add_vulkan_test(features.vulkan COMMAND test_features ENVIRONMENT BACKEND=vulkan)
anydev_add_vulkan_test(differential.vulkan COMMAND Python3::Interpreter -B -m unittest test_differential.Vulkan
                       ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}"
                       "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/differential")

# It flushes denormals, as cards do, and optimises more. Debian's layers are too old for it.
set(ANYDEV_NEW_LAVAPIPE "" CACHE PATH "A conda prefix that has mesa-lavapipe 26, to test with as well")
foreach(suite behaviour builtins corpus language)
  if(ANYDEV_NEW_LAVAPIPE)
    anydev_add_vulkan_test(${suite}.new-lavapipe COMMAND test_${suite} vulkan:0 ENVIRONMENT
                           "VK_DRIVER_FILES=${ANYDEV_NEW_LAVAPIPE}/share/vulkan/icd.d" VK_INSTANCE_LAYERS=)
  else()
    anydev_add_skipped_test(${suite}.new-lavapipe "ANYDEV_NEW_LAVAPIPE names no Mesa 26")
  endif()
endforeach()

# ---- The plugin's own tests

file(READ "${ANYDEV_LAVAPIPE}" manifest)
string(JSON lavapipe_library GET "${manifest}" ICD library_path)
include_directories(SYSTEM "${ANYDEV_VULKAN_INCLUDE_DIR}")
add_compile_definitions(LAVAPIPE="${ANYDEV_LAVAPIPE}" LAVAPIPE_LIBRARY="${lavapipe_library}")

add_library(faulty_vulkan_driver MODULE faulty_driver.c)
target_link_libraries(faulty_vulkan_driver PRIVATE ${CMAKE_DL_LIBS})
set(faulty_manifest "${CMAKE_CURRENT_BINARY_DIR}/faulty.json")
string(JSON manifest SET "${manifest}" ICD library_path "\"$<TARGET_FILE:faulty_vulkan_driver>\"")
file(GENERATE OUTPUT "${faulty_manifest}" CONTENT "${manifest}")

add_executable(test_vulkan_plugin test_plugin.c)
target_link_libraries(test_vulkan_plugin PRIVATE cuda_support)
target_compile_definitions(test_vulkan_plugin PRIVATE FAULTY_MANIFEST="${faulty_manifest}"
                           FAULTY_DRIVER="$<TARGET_FILE:faulty_vulkan_driver>")
add_dependencies(test_vulkan_plugin faulty_vulkan_driver)
anydev_add_vulkan_test(vulkan.plugin COMMAND test_vulkan_plugin)

foreach(case float_maths_is_within_its_bounds half_maths_is_within_its_bounds)
  anydev_add_vulkan_test(vulkan.no-doubles.${case} COMMAND test_builtins vulkan:0 ENVIRONMENT
                         "VK_DRIVER_FILES=${faulty_manifest}" "VK_FAULT=no doubles" CK_RUN_CASE=${case})
endforeach()
