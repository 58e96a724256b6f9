// The stages that turn a kernel into loops over its work-items.
#include "compiler/cpu/cpu.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "compiler/back_end.h"
#include "compiler/calls.h"
#include "compiler/cpu/atomics.h"
#include "compiler/cpu/byte_products.h"
#include "compiler/cpu/module.h"
#include "compiler/cpu/pixels.h"
#include "compiler/cpu/vectorise.h"
#include "compiler/printf.h"

using namespace llvm;

namespace {

enum { MAX_PRIVATE_BYTES_IN_A_LANE = 16 << 10 }; // more would crowd the cache

// It unrolls short loops, which frees their arrays from memory. It leaves out the passes that make
// phis of their own accord, since those would hide what work-items agree on.
const char simplify_bodies[] =
    "function(sroa,early-cse,simplifycfg," COMBINE
    ",simplifycfg,loop-mssa(loop-rotate,licm),loop-unroll<O3;no-partial;no-peeling;no-runtime>,"
    "sroa,early-cse<memssa>," COMBINE ",simplifycfg,adce),cgscc(function-attrs)";

const char simplify_copy[] = COMBINE ",simplifycfg,adce";

const char simplify_region[] = "sroa,early-cse,simplifycfg,loop-mssa(licm),adce";

// For a region that runs one work-item at a time, LLVM may find vectors within it.
const char tune_lone_region[] =
    "loop-vectorize,slp-vectorizer,vector-combine," COMBINE ",simplifycfg";

const char finish_entries[] =
    "function(sroa,adce),always-inline,globaldce,function(sroa,early-cse," COMBINE
    ",simplifycfg,loop-mssa(licm),adce)";

// Two vectors' worth hides the latency of a loop's arithmetic, but a group's rows may be short.
unsigned choose_width(const Build &build, const Kernel &kernel, Function &region, bool has_groups) {
  size_t row = kernel.required_group[0];
  if (has_groups && (!row || row % MAX_LANES)) return MAX_LANES / 2;
  bool has_loops = !LoopInfo(DominatorTree(region)).empty();
  return build.target.x86_level >= (has_loops ? 3 : 4) ? MAX_LANES : MAX_LANES / 2;
}

void answer_questions_of_processor(const Build &build) {
  bool has_fma = build.target.x86_level != 1 && build.target.x86_level != 2;
  answer_calls(*build.program.module, "__anydev_has_fma", has_fma);
}

Function *compile_body(const Build &build, const Body &body, Layout layout, bool has_groups) {
  Regions regions = split_at_barriers(build, body, layout);
  bool has_neighbours = !has_groups || body.kernel->required_group[0] != 1;
  for (Region &region : regions.list) {
    if (layout.has_barriers) run_passes(build, *region.function, simplify_region);
    if (has_neighbours && layout.private_bytes <= MAX_PRIVATE_BYTES_IN_A_LANE) {
      vectorise(build, region, choose_width(build, *body.kernel, *region.function, has_groups));
    }
    if (!region.vector) run_passes(build, *region.function, tune_lone_region);
  }
  return create_entry(body, layout, regions, has_groups);
}

// A prime number of work-items can only make groups of one. If those share nothing, they get a
// second form of the kernel, whose vectors run across groups.
Entry compile_kernel(const Build &build, const Body &body) {
  Layout layout = lay_out_memory(body);
  module_groups groups = find_need_for_groups(body, layout);
  Function *for_lone_groups = nullptr;
  if (groups == MODULE_JOINS_LONE_GROUPS) {
    Body copy = copy_for_lone_groups(body);
    run_passes(build, *copy.function, simplify_copy);
    for_lone_groups = compile_body(build, copy, layout, false);
  }
  Function *entry = compile_body(build, body, layout, groups != MODULE_IGNORES_GROUPS);
  if (for_lone_groups) entry = choose_entry(*for_lone_groups, *entry);
  return {body.kernel, entry, groups, layout.local_bytes};
}

} // namespace

void generate_for_cpu(const Build &build, buffer *code) {
  Module &module = *build.program.module;
  lower_printf(module);
  answer_questions_of_processor(build);
  std::vector<Body> bodies = create_bodies(build);
  run_passes(build, simplify_bodies);
  std::vector<Entry> entries;
  entries.reserve(bodies.size());
  for (const Body &body : bodies) {
    entries.push_back(compile_kernel(build, body));
  }
  link_pixel_vectors(build);
  add_tables(module, entries);
  lower_atomics(module);
  run_passes(build, finish_entries);
  if (build.target.x86_level >= 3) join_byte_products(module);
  write_module(build, code);
}
