// The things that `anydev bench` measures.
#ifndef ANYDEV_CLI_BENCH_WORKS_H
#define ANYDEV_CLI_BENCH_WORKS_H

struct work {
  const char *name;
  const char *title;
  void (*measure)(void); // fills in the session's row
};

extern const struct work works[]; // ends at one with no name

// calls.c
void measure_get_device(void);
void measure_set_device(void);
void measure_index(void);
void measure_pointer_query(void);

// pool.c
void measure_alloc(void);
void measure_alloc_on_two_threads(void);
void measure_alloc_while_busy(void);
void measure_alloc_handed_over(void);
void measure_alloc_in_queue_order(void);
void measure_pool_overhead(void);

// kernels.c
void measure_launch(void);
void measure_launch_and_sync(void);
void measure_triad(void);
void measure_reduction(void);
void measure_gemm(void);

// transfers.c
void measure_copy(void);
void measure_fill(void);
void measure_upload(void);
void measure_download(void);
void measure_pinned_upload(void);
void measure_pinned_download(void);
void measure_copy_to_twin(void);
void measure_copy_from_twin(void);

// programs.c
void measure_cached_program(void);

// engines.c
void measure_mt19937(void);
void measure_mcg59(void);
void measure_philox(void);

#endif
