#include "core/probe/helper/cohort.h"

#include <stdlib.h>
#include <string.h>

#include "base/os/memory.h"
#include "base/os/supervisor.h"
#include "base/wire.h"
#include "core/probe/helper/supervisor.h"
#include "core/probe/helper/worker.h"
#include "core/probe/inquiry.h"

struct member {
  struct section section;
  struct request request;
  struct transcript *answer;
  struct worker supervisor;
};

struct members {
  const char *libraries;
  size_t count;
  struct member all[MAX_COHORT];
};

static void supervise_member(int channel, const void *context) {
  const struct member *member = context;
  struct buffer answer = {0};
  supervise(&member->request, &answer);
  if (!answer.failed && answer.size <= sizeof member->answer->bytes) {
    memcpy(member->answer->bytes, buffer_text(&answer), answer.size);
    atomic_store_explicit(&member->answer->size, answer.size, memory_order_release);
  }
  // Ending a process of this size takes a while, so they all end side by side.
  channel_send(channel, "", 1);
  _Exit(EXIT_SUCCESS);
}

static bool preload(const char *libraries) {
  inquiry_note_first_load();
  for (struct slice rest = slice_of(libraries); rest.length;) {
    char *name = slice_copy(slice_split(&rest, '\n'));
    bool is_loaded = name && worker_preload(name, COHORT_LOADING_SECONDS);
    free(name);
    if (!is_loaded) return false;
  }
  return true;
}

static void run_members(void *context) {
  struct members *members = context;
  if (!preload(members->libraries)) return;
  for (size_t i = 0; i < members->count; i++) {
    worker_start(&members->all[i].supervisor, supervise_member, &members->all[i]);
  }
  for (size_t i = 0; i < members->count; i++) {
    struct worker *supervisor = &members->all[i].supervisor;
    if (supervisor->process) worker_wait(supervisor, UINT64_MAX, supervisor->channel, -1);
  }
}

void supervise_cohort(const struct cohort *cohort, struct buffer *answers) {
  static struct members members;
  members.libraries = cohort->libraries;
  for (; members.count < cohort->count; members.count++) {
    struct member *member = &members.all[members.count];
    if (!request_get(cohort->requests[members.count], &member->section, &member->request)) return;
    member->answer = os_map_for_children(sizeof *member->answer);
    if (!member->answer) return;
  }
  uint64_t timeout_ms = members.all[0].request.timeout_ms + COHORT_MARGIN_MS;
  if (!supervisor_run(&(struct supervision){run_members, &members, "", .timeout_ms = timeout_ms}))
    return;
  for (size_t i = 0; i < members.count; i++) {
    struct slice answer = transcript_read(members.all[i].answer);
    wire_put_bytes(answers, answer.start, answer.length);
  }
}
