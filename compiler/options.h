// The options of an OpenCL C build.
#pragma once

#include <string>
#include <vector>

struct Options {
  std::vector<std::string> for_clang;
  std::string for_drivers; // all but the include folders
  bool is_version_1 = true;
  bool fails_on_warnings = false;
  bool flushes_denormals = false; // a target may, but need not
  bool relaxes_maths = false;
  bool divides_exactly = false;
};

// Refuses an option that OpenCL does not have.
Options read_options(const char *text);
