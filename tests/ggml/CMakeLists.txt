# The ggml backend, under conda-forge's llama.cpp as it comes. tools/test-ggml sets the variables.
enable_language(CXX)
add_library(stock_ggml INTERFACE)
target_include_directories(stock_ggml SYSTEM INTERFACE "${ANYDEV_LLAMA}/include")
target_link_libraries(stock_ggml INTERFACE "${ANYDEV_LLAMA}/lib/libggml.so"
                      "${ANYDEV_LLAMA}/lib/libggml-base.so")
target_link_options(stock_ggml INTERFACE LINKER:--allow-shlib-undefined)

add_executable(test_ggml test_backend.c)
target_link_libraries(test_ggml PRIVATE cuda_support stock_ggml m)
target_compile_definitions(test_ggml PRIVATE GGML_BACKEND="$<TARGET_FILE:anydev_ggml>"
                           SHARED_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
anydev_add_test(ggml.backend COMMAND test_ggml LABELS driver ggml)

add_library(other_ggml MODULE other_release.c)

# ---- Their programs, which are not held to our warnings

set(whisper "${ANYDEV_GGML_INPUTS}/whisper")
add_executable(test-backend-ops "${ANYDEV_GGML_SOURCE}/tests/test-backend-ops.cpp")
add_executable(whisper-cli "${whisper}/src/whisper.cpp" "${whisper}/examples/cli/cli.cpp"
               "${whisper}/examples/common.cpp" "${whisper}/examples/common-whisper.cpp"
               "${whisper}/examples/grammar-parser.cpp")
target_include_directories(whisper-cli PRIVATE "${whisper}/include" "${whisper}/examples")
target_compile_definitions(whisper-cli PRIVATE WHISPER_VERSION="" WHISPER_DEBUG)
add_executable(test-llama-archs "${ANYDEV_GGML_SOURCE}/tests/test-llama-archs.cpp"
               before_architectures.cpp)
target_include_directories(test-llama-archs SYSTEM PRIVATE "${ANYDEV_GGML_SOURCE}/common")
target_link_libraries(test-llama-archs PRIVATE "${ANYDEV_LLAMA}/lib/libllama-common.so"
                      "${ANYDEV_LLAMA}/lib/libllama.so")
foreach(program test-backend-ops test-llama-archs whisper-cli)
  target_link_libraries(${program} PRIVATE stock_ggml Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${program} PRIVATE -w -g0)
  set_target_properties(${program} PROPERTIES CXX_STANDARD 17)
endforeach()
target_compile_options(test-backend-ops PRIVATE -O1 -include "${CMAKE_CURRENT_SOURCE_DIR}/fixed_seeds.hpp")
target_compile_options(test-llama-archs PRIVATE -O0)
target_compile_options(whisper-cli PRIVATE -O0)

add_custom_target(ggml_tests)
add_dependencies(ggml_tests anydev_ggml anydev_command test_ggml other_ggml test-backend-ops
                 test-llama-archs whisper-cli)

foreach(case Models Architectures Processor GpuKernels MatrixKernels NarrowKernels Pocl Oclgrind Vulkan)
  string(TOLOWER ${case} name)
  anydev_add_test(ggml.${name} COMMAND Python3::Interpreter -B -m unittest -v test_programs.${case}
                  LABELS driver ggml ENVIRONMENT "ANYDEV_BUILD=${PROJECT_BINARY_DIR}"
                  "ANYDEV_LLAMA=${ANYDEV_LLAMA}" "ANYDEV_GGML_INPUTS=${ANYDEV_GGML_INPUTS}"
                  "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/programs")
  set_tests_properties(ggml.${name} PROPERTIES TIMEOUT 36000)
endforeach()
set_tests_properties(ggml.vulkan ggml.pocl ggml.gpukernels PROPERTIES COST 1) # the longest go first
set(lavapipe "${ANYDEV_LAVAPIPE}")
if(ANYDEV_NEW_LAVAPIPE) # which takes a sixth of the time over attention
  set(lavapipe "${ANYDEV_NEW_LAVAPIPE}/share/vulkan/icd.d")
endif()
set_property(TEST ggml.vulkan APPEND PROPERTY ENVIRONMENT "VK_DRIVER_FILES=${lavapipe}")
