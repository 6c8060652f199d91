#include "compiler/GPU/Passes.h"

#include "mlir/Dialect/SCF/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

void buildGPUPipeline(OpPassManager &Passes) {
  Passes.addPass(createSpecializeKernels({.GPU = true}));
  addFusion(Passes);
  Passes.addPass(createPeelFirstTrips());
  Passes.addPass(createPlanWorkspace());
  Passes.addPass(createTileMaps({.GPU = true}));
  addCleanup(Passes);
  Passes.addPass(createHoistUniform({.GPU = true}));
  Passes.addPass(createSplitDenseLoops({.GPU = true}));
  Passes.addPass(createExpandDraws());
  Passes.addPass(createExpandPhilox({.GPU = true}));
  addCleanup(Passes);
  Passes.addPass(createHoistUniform({.GPU = true}));
  Passes.addPass(createForToWhileLoopPass());
  Passes.addPass(createVectorize({.GPU = true}));
  Passes.addPass(createDistributeThreads());
  addCleanup(Passes);
  Passes.addPass(createLowerAccesses({.GPU = true}));
  Passes.addPass(createLowerChecks({.GPU = true}));
  Passes.addPass(createOutlineKernels());
  Passes.addPass(createMergeKernels());
  Passes.addPass(createBuildGPUModule());
  Passes.addPass(createCSEPass());
}

} // namespace opkiln
