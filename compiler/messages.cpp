#include "compiler/messages.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Instruction.h>

using namespace llvm;

namespace {

const compile_job *current_job;

// The optimiser's remarks and warnings are about code that the user never wrote.
void receive_diagnostic(const DiagnosticInfo *diagnostic, void * /*context*/) {
  if (diagnostic->getSeverity() != DS_Error) return;
  std::string text;
  raw_string_ostream stream(text);
  DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  refuse(text);
}

} // namespace

void send_messages_to(const compile_job *job, LLVMContext &context) {
  current_job = job;
  context.setDiagnosticHandlerCallBack(receive_diagnostic);
}

void print_message(StringRef text) {
  current_job->print(text.data(), text.size());
}

void give_up() {
  current_job->give_up();
  abort();
}

void refuse(const Twine &reason) {
  print_message(("error: " + reason + "\n").str());
  give_up();
}

void refuse_at(const Instruction &place, const Twine &reason) {
  if (const DILocation *at = place.getDebugLoc()) {
    print_message(
        (at->getFilename() + ":" + Twine(at->getLine()) + ":" + Twine(at->getColumn()) + ": ")
            .str());
  }
  refuse(reason);
}
