// What the strict layer shares with a test, which finds it with dlsym as "strict".
#ifndef ANYDEV_TESTS_OPENCL_STRICT_ICD_H
#define ANYDEV_TESTS_OPENCL_STRICT_ICD_H

struct strict_control {
  void (*on_launch)(void); // runs as a launch goes into the driver
  _Atomic int svm_frees;
};

#endif
