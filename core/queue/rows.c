#include "core/queue/rows.h"

#include "core/common/error.h"

static const char *const roles[END_COUNT] = {"the copy's destination", "the copy's source"};

static anydev_status check_pitch(const char *id, const struct rows *rows, int end) {
  size_t pitch = rows->pitches[end];
  if (pitch < rows->bytes) {
    return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s has a pitch of %zu, below a row's %zu bytes",
                id, roles[end], pitch, rows->bytes);
  }
  if (rows->count == 1 || rows->count - 1 <= (SIZE_MAX - rows->bytes) / pitch) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT, "%s: %s cannot have %zu rows at a pitch of %zu", id,
              roles[end], rows->count, pitch);
}

// Walks up both ends together, always stepping the one whose row comes first.
static bool rows_overlap(const struct rows *rows, const struct region regions[END_COUNT]) {
  uintptr_t starts[END_COUNT] = {(uintptr_t)regions[TO].address, (uintptr_t)regions[FROM].address};
  if (starts[TO] - starts[FROM] >= regions[FROM].size &&
      starts[FROM] - starts[TO] >= regions[TO].size) {
    return false;
  }
  for (size_t left[END_COUNT] = {rows->count, rows->count}; left[TO] && left[FROM];) {
    int first = starts[TO] < starts[FROM] ? TO : FROM;
    if (starts[first == TO ? FROM : TO] - starts[first] < rows->bytes) return true;
    starts[first] += rows->pitches[first];
    left[first]--;
  }
  return false;
}

anydev_status rows_resolve(const anydev_device *device, struct rows *rows, void *to,
                           const void *from, struct region regions[END_COUNT]) {
  const char *id = device->info.id;
  for (int end = 0; end < END_COUNT; end++) {
    TRY(check_pitch(id, rows, end));
    TRY(region_resolve(device, roles[end], end == TO ? to : from, rows_extent(rows, end),
                       &regions[end]));
  }
  rows_join(rows);
  if (!rows_overlap(rows, regions)) return ANYDEV_OK;
  return fail(ANYDEV_ERROR_INVALID_ARGUMENT,
              "%s: the copy's source (%p) and destination (%p) overlap within %zu bytes", id, from,
              to, regions[TO].size);
}
