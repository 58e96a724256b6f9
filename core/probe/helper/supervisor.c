#include "core/probe/helper/supervisor.h"

#include <stdio.h>

#include "base/os/memory.h"
#include "base/os/supervisor.h"
#include "base/os/surroundings.h"
#include "core/probe/helper/worker.h"

static struct slice last_line(const char *text) {
  struct slice rest = slice_trim(slice_of(text));
  while (slice_has(rest, '\n')) {
    slice_split(&rest, '\n');
  }
  return rest;
}

static struct outcome describe_death(const struct supervision *run) {
  static char message[512];
  struct slice words = last_line(run->printed);
  snprintf(message, sizeof message, "%s%s%.*s", run->fate,
           words.length ? "; it last printed: " : "", words.length < 200 ? (int)words.length : 200,
           words.start);
  struct outcome death = {.status = ANYDEV_ERROR_BACKEND, .message = message};
  death.fate = run->state == WORKER_EXITED ? FATE_EXITED : FATE_CRASHED;
  if (run->state == WORKER_RUNNING) {
    death.fate = FATE_TIMED_OUT;
    death.status = ANYDEV_ERROR_TIMEOUT;
  }
  death.nanoseconds = run->elapsed_ns;
  death.may_be_cached = true;
  return death;
}

static bool has_record(struct slice records, enum record_kind kind) {
  return answer_next(&records, kind, &(struct record){0});
}

void supervise(const struct request *request, struct buffer *answer) {
  struct probe_job job = {request, os_map_for_children(sizeof *job.transcript)};
  struct supervision run = {run_probe_job, &job, PROBE_GREETING, .timeout_ms = request->timeout_ms};
  if (!job.transcript || !supervisor_run(&run)) return;

  struct slice records = transcript_read(job.transcript);
  buffer_append(answer, records.start, records.length);
  if (run.printed[0]) answer_put(answer, &(struct record){RECORD_OUTPUT, .text = run.printed});
  if (has_record(records, RECORD_OUTCOME)) return;
  if (!has_record(records, RECORD_VARIABLE)) {
    // It declared none, or did not get that far, so any might be the cause.
    answer_put(answer,
               &(struct record){RECORD_VARIABLE, .dependency = {"*", state_of_variables("*")}});
  }
  answer_put(answer, &(struct record){RECORD_OUTCOME, .outcome = describe_death(&run)});
}
