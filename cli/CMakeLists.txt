add_executable(anydev_command
  bench/api_anydev.c
  bench/api_cuda.c
  bench/api_opencl.c
  bench/bench.c
  bench/give_up.c
  bench/job.c
  bench/race.c
  bench/report.c
  bench/tested_device.c
  bench/works/barrier.c
  bench/works/device.c
  bench/works/launch.c
  bench/works/pool.c
  bench/works/program.c
  bench/works/rng.c
  bench/works/stream.c
  bench/works/transfer.c
  cache.c
  conform/conform.c
  conform/report.c
  demo.c
  doctor/doctor.c
  doctor/hardware.c
  errors.c
  json.c
  ls.c
  main.c)
target_link_libraries(anydev_command PRIVATE anydev_conformance)
set_target_properties(anydev_command PROPERTIES OUTPUT_NAME anydev)
anydev_place(anydev_command "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
