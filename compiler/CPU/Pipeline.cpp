#include "compiler/CPU/Passes.h"

#include "mlir/Dialect/SCF/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

void buildCPUPipeline(OpPassManager &Passes, const Target &Machine) {
  unsigned Lanes = Machine.Lanes;
  bool AVX512 = Machine.Architecture == OPKILN_X86_64_V4;
  Passes.addPass(createStopFailedTiles());
  Passes.addPass(createSpecializeKernels());
  addFusion(Passes);
  Passes.addPass(createFlattenMaps());
  Passes.addPass(createTileGathers());
  Passes.addPass(createTileCopies());
  Passes.addPass(createPrefetchRows());
  Passes.addPass(createPeelFirstTrips());
  Passes.addPass(createPlanWorkspace());
  addCleanup(Passes);
  Passes.addPass(createTileMaps({.GPU = false, .Lanes = Lanes}));
  addCleanup(Passes);
  Passes.addPass(createHoistUniform());
  Passes.addPass(createStageRows({.Lanes = Lanes}));
  Passes.addPass(createExpandDraws());
  addCleanup(Passes);
  Passes.addPass(createUnswitchLoops());
  addCleanup(Passes);
  // The baselines have few lanes to waste, and no permutation to pack them
  // with.
  if (Machine.Architecture != OPKILN_BASELINE) {
    Passes.addPass(createCompactLanes());
    addCleanup(Passes);
  }
  if (AVX512)
    Passes.addPass(createLocalizeTables());
  Passes.addPass(createStageGathers());
  // Baseline x86-64 calls a function for each fma.
  if (Machine.hostHasFma())
    Passes.addPass(createInterleaveChains());
  addCleanup(Passes);
  Passes.addPass(createSplitDenseLoops());
  Passes.addPass(createHoistUniform());
  addCleanup(Passes);
  Passes.addPass(createForToWhileLoopPass());
  Passes.addPass(createVectorize());
  if (AVX512)
    Passes.addPass(createPermuteLookUps());
  Passes.addPass(createLowerPacks({.AVX512 = AVX512}));
  Passes.addPass(createExpandHighProducts());
  // AVX-512 has twice the registers.
  Passes.addPass(createExpandPhilox({.MostLanes = (AVX512 ? 4 : 2) * Lanes}));
  Passes.addPass(createVectorizeCollectives({.Lanes = Lanes}));
  addCleanup(Passes);
  Passes.addPass(createLowerAccesses());
  Passes.addPass(createLowerChecks());
  Passes.addPass(createOutlineKernels());
  Passes.addPass(createMergeKernels());
  Passes.addPass(createCSEPass());
}

} // namespace opkiln
