#include "compiler/signatures.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

#include "formats/image_view.h"

using namespace clang;

namespace {

QualType without_qualifiers(QualType type) {
  SplitQualType parts = type.getSplitUnqualifiedType();
  return {parts.Ty, 0};
}

// OpenCL's own word for it, where there is one.
std::string resolved_name(const ASTContext &tree, QualType given) {
  QualType type = without_qualifiers(given.getCanonicalType());
  if (type->isPointerType()) return resolved_name(tree, type->getPointeeType()) + "*";
  if (const auto *vector = type->getAs<VectorType>()) {
    return resolved_name(tree, vector->getElementType()) + std::to_string(vector->getNumElements());
  }
  if (const ConstantArrayType *array = tree.getAsConstantArrayType(type)) {
    std::string name = resolved_name(tree, array->getElementType());
    return name.insert(std::min(name.find('['), name.size()),
                       "[" + std::to_string(array->getZExtSize()) + "]");
  }
  if (const auto *atomic = type->getAs<AtomicType>()) {
    return resolved_name(tree, atomic->getValueType());
  }
  if (const EnumDecl *listed = type->getAsEnumDecl()) {
    return resolved_name(tree, listed->getIntegerType());
  }
  if (const RecordDecl *record = type->getAsRecordDecl()) {
    const NamedDecl *named = record->getTypedefNameForAnonDecl();
    return (record->getKindName() + " " + (named ? named : record)->getName()).str();
  }
  std::string name = type.getAsString(tree.getPrintingPolicy());
  StringRef rest = name;
  rest.consume_front("signed ");
  return rest.consume_front("unsigned ") ? "u" + rest.str() : rest.str();
}

// A typedef keeps its name.
std::string written_name(const ASTContext &tree, QualType type) {
  if (const auto *alias = dyn_cast<TypedefType>(without_qualifiers(type))) {
    return alias->getDecl()->getName().str();
  }
  if (type->isPointerType()) return written_name(tree, type->getPointeeType()) + "*";
  return resolved_name(tree, type);
}

void report(const ParmVarDecl &declared, StringRef problem) {
  DiagnosticsEngine &engine = declared.getASTContext().getDiagnostics();
  engine.Report(declared.getLocation(), engine.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
      << problem;
}

// clang spells an image's type with its access, as in "__read_only image2d_t".
Param read_opaque_param(const ASTContext &tree, const ParmVarDecl &declared) {
  QualType type = declared.getType();
  std::string own = declared.getName().str();
  std::string name = StringRef(resolved_name(tree, type)).ltrim('_').str();
  if (type->isSamplerT()) {
    return {own, name, name, ANYDEV_ARG_SAMPLER, sizeof(uint32_t), alignof(uint32_t), false};
  }
  if (!type->isImageType() || StringRef(name).contains("depth") ||
      StringRef(name).contains("msaa")) {
    report(declared, "anydev has no pipes, device queues, depth images or multisampled images");
  }
  return {own, name, name, ANYDEV_ARG_IMAGE, sizeof(image_view), alignof(image_view), false};
}

Param read_param(const ASTContext &tree, const ParmVarDecl &declared) {
  QualType type = declared.getType();
  if (type->isOpenCLSpecificType()) return read_opaque_param(tree, declared);
  Param param{declared.getName().str(),
              written_name(tree, type),
              resolved_name(tree, type),
              ANYDEV_ARG_VALUE,
              0,
              1,
              false};
  if (type->isPointerType()) {
    type = type->getPointeeType();
    LangAS space = type.getAddressSpace();
    param.kind = space == LangAS::opencl_local ? ANYDEV_ARG_LOCAL : ANYDEV_ARG_POINTER;
    param.is_constant = space == LangAS::opencl_constant;
  }
  if (type->isIncompleteType()) return param;
  param.size = size_t(tree.getTypeSizeInChars(type).getQuantity());
  if (param.kind == ANYDEV_ARG_VALUE && param.size == 0)
    report(declared, "a kernel cannot take an empty struct");
  param.alignment = size_t(tree.getTypeAlignInChars(type).getQuantity());
  return param;
}

Kernel read_kernel(const ASTContext &tree, const FunctionDecl &function) {
  Kernel kernel{function.getName().str(), {}, {}};
  for (const ParmVarDecl *declared : function.parameters()) {
    if (kernel.params.size() == ANYDEV_MAX_ARGS) {
      report(*declared, "a kernel has at most " + std::to_string(ANYDEV_MAX_ARGS) + " parameters");
    }
    kernel.params.push_back(read_param(tree, *declared));
  }
  if (const auto *group = function.getAttr<ReqdWorkGroupSizeAttr>()) {
    auto size = [&](const Expr *given) {
      return given->EvaluateKnownConstInt(tree).getZExtValue();
    };
    kernel.required_group = {size(group->getXDim()), size(group->getYDim()),
                             size(group->getZDim())};
  }
  return kernel;
}

} // namespace

std::vector<Kernel> read_signatures(ASTContext &tree) {
  std::vector<Kernel> kernels;
  for (const Decl *declared : tree.getTranslationUnitDecl()->decls()) {
    const auto *function = dyn_cast<FunctionDecl>(declared);
    if (function && function->hasAttr<DeviceKernelAttr>() &&
        function->doesThisDeclarationHaveABody()) {
      kernels.push_back(read_kernel(tree, *function));
    }
  }
  return kernels;
}
