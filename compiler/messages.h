// What the compiler tells the user.
#pragma once

#include <llvm/ADT/Twine.h>

#include "compiler/job.h"

namespace llvm {
class Instruction;
class LLVMContext;
} // namespace llvm

// Comes first. LLVM's own errors then reach the user too.
void send_messages_to(const compile_job *job, llvm::LLVMContext &context);

void print_message(llvm::StringRef text);

// Each ends the build. The second gives an instruction's file and line, which it has until the
// program is optimised.
[[noreturn]] void refuse(const llvm::Twine &reason);
[[noreturn]] void refuse_at(const llvm::Instruction &place, const llvm::Twine &reason);
[[noreturn]] void give_up(); // once the reason has been printed
