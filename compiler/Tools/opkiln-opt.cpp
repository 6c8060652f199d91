// Runs the compiler's passes and pipelines on IR, for tests and debugging.
#include "compiler/Emit/Passes.h"
#include "compiler/Target/Compile.h"
#include "compiler/Target/Pipelines.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int Argc, char **Argv) {
  mlir::registerTransformsPasses();
  opkiln::registerPassesAndPipelines();
  opkiln::registerEmitPasses();
  mlir::DialectRegistry Registry;
  opkiln::registerDialects(Registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(Argc, Argv, "opkiln's pass driver\n", Registry));
}
