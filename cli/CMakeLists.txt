add_executable(anydev_command
  bench/bench.c
  bench/calls.c
  bench/engines.c
  bench/job.c
  bench/kernels.c
  bench/measure.c
  bench/pool.c
  bench/programs.c
  bench/report.c
  bench/session.c
  bench/side_anydev.c
  bench/side_cuda.c
  bench/side_opencl.c
  bench/transfers.c
  bench/works.c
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
