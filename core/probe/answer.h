// What a probe found, as bytes. It has one form whether it was made here, came from the helper or
// was cached: a run of records in the order of events, of which one is the outcome. It carries its
// own dependencies, so a cached one can be validated without loading its plugin.
#pragma once

#include "anydev/anydev.h"
#include "base/buffer.h"

// Raise it with any change to a request, an answer or a cache entry.
enum { PROBE_FORMAT_VERSION = 4 };

enum {
  ANSWER_MAX_BYTES = 4 << 20,
  ANSWER_MAX_DEVICES = 256,
  ANSWER_MAX_DRIVERS = 64,
  ANSWER_MAX_ALIGNMENT = 64 << 10,
  ANSWER_MAX_NAME = 1024, // of a key, a driver or any string of a device
};

enum fate {
  FATE_RETURNED, // from the slot, whatever its status
  FATE_REFUSED,  // the plugin could not be loaded
  FATE_CRASHED,
  FATE_EXITED,
  FATE_TIMED_OUT,
  FATE_COUNT
};

struct outcome {
  enum fate fate;
  anydev_status status; // OK only if it returned
  const char *message;
  uint64_t nanoseconds;
  bool may_be_cached; // the records name all that it depends on
};

enum record_kind {
  RECORD_OUTCOME,
  RECORD_DRIVER,
  RECORD_DEVICE,
  RECORD_VARIABLE, // a dependency
  RECORD_PATH,     // a dependency
  RECORD_REMARK,
  RECORD_LOG,
  RECORD_OUTPUT, // the end of what was printed
  RECORD_KIND_COUNT
};

struct record {
  enum record_kind kind;
  union {
    struct outcome outcome;
    const char *text; // of a driver, or of output
    struct {
      const char *key;
      anydev_device_info info; // as reported, with no id or backend
      bool is_driverless, imports_host_memory;
    } device;
    struct {
      const char *pattern;
      uint64_t state;
    } dependency;
    struct {
      const char *subject, *text, *advice;
    } remark;
    struct {
      anydev_log_level level;
      const char *text;
    } log;
  };
};

// A NULL string becomes "", and a long one is cut.
void answer_put(struct buffer *answer, const struct record *record);

// Whether any bytes at all are a whole answer within the limits. The outcome points into them.
bool answer_check(struct slice answer, struct outcome *outcome);

// Takes records from the front of `rest` until one is of this kind. It points into the answer.
bool answer_next(struct slice *rest, enum record_kind kind, struct record *record);
