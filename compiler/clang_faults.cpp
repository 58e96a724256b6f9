#include "compiler/clang_faults.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/Expr.h>
#include <clang/Frontend/MultiplexConsumer.h>

using namespace clang;

namespace {

// In `(int4)((int2)(1), f().xy)`, it merges the selection's shuffle with that of the parts before,
// and takes for granted that those are not constant. It leaves alone a selection in parentheses.
void shield_selections(Stmt *statement, const ASTContext &tree) {
  if (!statement) return;
  const auto *list = dyn_cast<InitListExpr>(statement);
  for (Stmt *&part : statement->children()) {
    shield_selections(part, tree);
    auto *selection = dyn_cast_or_null<ExtVectorElementExpr>(part);
    if (!selection || !list || !list->getType()->isVectorType()) continue;
    part = new (tree) ParenExpr(selection->getBeginLoc(), selection->getEndLoc(), selection);
  }
}

struct Mender : ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declared : group) {
      shield_selections(declared->getBody(), declared->getASTContext());
    }
    return true;
  }
};

} // namespace

std::unique_ptr<ASTConsumer> avoid_clang_faults(std::unique_ptr<ASTConsumer> generator) {
  std::vector<std::unique_ptr<ASTConsumer>> both;
  both.push_back(std::make_unique<Mender>());
  both.push_back(std::move(generator));
  return std::make_unique<MultiplexConsumer>(std::move(both));
}
