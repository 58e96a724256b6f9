// From a program to SPIR-V, which a Vulkan driver compiles for its device.
#include "compiler/vulkan/vulkan.h"

#include "compiler/back_end.h"
#include "compiler/gpu/prints.h"
#include "compiler/library.h"
#include "compiler/vulkan/accesses.h"
#include "compiler/vulkan/entry.h"
#include "compiler/vulkan/operations.h"
#include "compiler/vulkan/variables.h"
#include "compiler/vulkan/writer.h"

extern "C" {
#include "formats/vulkan_code.h"
}

using namespace llvm;

namespace {

slice bytes_of(const std::vector<uint32_t> &words) {
  return {reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint32_t)};
}

// No pass combines instructions after the first, since it would bring back what was expanded.
void lower(const Build &whole, Shader &shader, Constants &constants) {
  Build build{whole.target, whole.options, shader.program, whole.machine, whole.library};
  Module &module = *shader.program.module;
  run_passes(build, "default<O3>,function(expand-reductions)");
  expand_to_loops(build);
  run_passes(build, "require<libcall-lowering-info>,function(scalarizer,expand-ir-insts<O1>)");
  make_reals_exact(build);
  link_more_builtins(module, build.library);
  run_passes(build, "always-inline,globaldce,function(sroa,early-cse,simplifycfg)");
  expand_to_loops(build); // in the built-ins that have just come
  place_variables(shader, constants);
  run_passes(build, "function(infer-address-spaces)");
  resolve_accesses(shader);
  expand_intrinsics(module);
  run_passes(build,
             "function(early-cse,adce,lower-switch,unreachableblockelim,fix-irreducible,lower-"
             "switch,lcssa)");
}

void write_kernel(const Shader &shader, const Words &spirv, buffer *kernels) {
  auto [x, y, z] = shader.kernel.required_group;
  vulkan_kernel described{shader.kernel.name.c_str(),
                          shader.problem.c_str(),
                          bytes_of(spirv),
                          bytes_of(shader.pushed),
                          shader.needs_block,
                          shader.block_bytes,
                          shader.local_bytes,
                          {x, y, z},
                          shader.flat_dims,
                          shader.prints,
                          shader.offsets.size(),
                          {},
                          {}};
  for (auto [i, param] : enumerate(shader.kernel.params)) {
    described.params[i] = param.for_plugin();
    described.offsets[i] = shader.offsets[i];
  }
  if (!shader.problem.empty()) {
    described = {};
    described.name = shader.kernel.name.c_str();
    described.problem = shader.problem.c_str();
  }
  vulkan_code_write_kernel(&described, kernels);
}

} // namespace

void generate_for_vulkan(const Build &build, buffer *code) {
  record_prints(*build.program.module);
  Constants constants;
  buffer kernels{};
  for (const Kernel &kernel : build.program.kernels) {
    Shader shader = create_shader(build, kernel);
    if (shader.problem.empty()) lower(build, shader, constants);
    write_kernel(shader, shader.problem.empty() ? write_spirv(shader) : Words(), &kernels);
  }
  vulkan_code parts{{constants.bytes.data(), constants.bytes.size()},
                    bytes_of(constants.relocations),
                    buffer_slice(&kernels),
                    {}};
  vulkan_code_write(&parts, code);
  code->failed |= kernels.failed;
  buffer_free(&kernels);
}
