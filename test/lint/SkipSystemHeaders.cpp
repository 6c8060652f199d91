// A plugin that keeps clang-tidy from walking the declarations of system
// headers. It reports nothing there, but MLIR's take it six seconds a file.
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Decl.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class ScopeLimiter : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &Context) override {
    std::vector<Decl *> Own;
    for (Decl *Found : Context.getTranslationUnitDecl()->noload_decls())
      if (Found->getLocation().isValid() &&
          !Context.getSourceManager().isInSystemHeader(Found->getLocation()))
        Own.push_back(Found);
    Context.setTraversalScope(Own);
  }
};

class SkipSystemHeaders : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeLimiter>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

FrontendPluginRegistry::Add<SkipSystemHeaders>
    Registration("skip-system-headers", "Limit checks to the project's code");

} // namespace
