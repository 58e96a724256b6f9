// What passes between the library and the probe helper. An answer that passes its check can be
// walked to its end, gives usable devices, and means the same once it has been written again.
#include <stdlib.h>
#include <string.h>

#include "core/probe/listing.h"
#include "core/probe/request.h"
#include "fuzz.h"

static void check_device(const struct record *record) {
  struct plugin plugin = {.host.name = "fuzz"};
  struct listed_device *device =
      listed_device_create(&(struct probe){.plugin = &plugin}, record, 0);
  REQUIRE(device);
  const anydev_device_info *info = &device->info;
  const char *names[] = {device->key,          info->name,        info->vendor,      info->driver,
                         info->driver_version, info->pci_address, info->memory_model};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    REQUIRE(strlen(names[i]) <= ANSWER_MAX_NAME);
  }
  REQUIRE((unsigned)info->type <= ANYDEV_DEVICE_CUSTOM);
  REQUIRE(__builtin_popcountll(info->arg_alignment) == 1);
  REQUIRE(info->arg_alignment <= ANSWER_MAX_ALIGNMENT);
  REQUIRE(info->max_alloc_bytes > 0 && info->max_alloc_bytes <= SIZE_MAX / 4);
  free(device);
}

// Writes the records again, kind by kind.
static struct buffer rewrite(struct slice answer) {
  struct buffer writer = {0};
  for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
    struct slice rest = answer;
    for (struct record record; answer_next(&rest, (enum record_kind)kind, &record);) {
      if (kind == RECORD_DEVICE) check_device(&record);
      answer_put(&writer, &record);
    }
    REQUIRE(rest.length == 0);
  }
  return writer;
}

static void check_answer(struct slice answer) {
  struct outcome outcome;
  if (!answer_check(answer, &outcome)) return;
  REQUIRE(outcome.status != ANYDEV_OK || outcome.fate == FATE_RETURNED);
  struct buffer first = rewrite(answer);
  struct outcome again;
  REQUIRE(first.size <= answer.length);
  REQUIRE(answer_check((struct slice){first.data, first.size}, &again));
  REQUIRE(again.fate == outcome.fate && again.status == outcome.status);
  REQUIRE(strcmp(again.message, outcome.message) == 0);
  struct buffer second = rewrite((struct slice){first.data, first.size});
  REQUIRE(second.size == first.size && memcmp(second.data, first.data, first.size) == 0);
  free(first.data);
  free(second.data);
}

// The input follows the versions that this build writes, which seeds cannot know.
static void check_request(struct slice input) {
  struct buffer bytes = {0};
  wire_put_number(&bytes, PROBE_FORMAT_VERSION);
  wire_put_string(&bytes, ANYDEV_VERSION_STRING);
  buffer_append(&bytes, input.start, input.length);
  struct section section = {0};
  struct request request;
  if (request_get((struct slice){bytes.data, bytes.size}, &section, &request)) {
    struct buffer written = {0};
    request_put(&written, &request);
    REQUIRE(written.size <= bytes.size);
    free(written.data);
  }
  free(bytes.data);
}

static void check_cohort(struct slice input) {
  struct buffer bytes = {0};
  cohort_put_start(&bytes, "");
  buffer_append(&bytes, input.start, input.length);
  struct cohort cohort;
  if (cohort_get(buffer_slice(&bytes), &cohort)) {
    REQUIRE(slice_end(cohort.requests[cohort.count - 1]) == bytes.data + bytes.size);
  }
  free(bytes.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct slice input = {(const char *)data, size};
  check_answer(input);
  check_request(input);
  check_cohort(input);
  return 0;
}
