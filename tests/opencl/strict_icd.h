// What the strict layer shares with a test, which finds it with dlsym as "strict".
#pragma once

struct strict_control {
  void (*on_launch)(void); // runs as a launch goes into the driver
  _Atomic int svm_frees, rectangles;
  _Atomic int sub_buffers; // that live now
};
