// anydev-probe: reads one request from the library, and answers it.
#include <stdio.h>

#include "base/os/supervisor.h"
#include "core/probe/helper/cohort.h"
#include "core/probe/helper/supervisor.h"

enum { MAX_REQUEST_BYTES = 64 << 20 };

int main(void) {
  if (!supervisor_begin()) {
    fputs("anydev-probe is run by libanydev. To see what it finds, run: anydev doctor\n", stderr);
    return 2;
  }
  static struct buffer bytes;
  static struct section section;
  static struct buffer answer;
  struct request request;
  struct cohort cohort;
  supervisor_read(MAX_REQUEST_BYTES, &bytes); // a failure leaves them empty
  if (request_get(buffer_slice(&bytes), &section, &request)) {
    supervise(&request, &answer);
  } else if (cohort_get(buffer_slice(&bytes), &cohort)) {
    supervise_cohort(&cohort, &answer);
  }
  supervisor_answer_and_exit(buffer_slice(&answer));
}
