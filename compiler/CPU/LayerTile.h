// The start of a kernel that takes a map's place for some calls.
#ifndef OPKILN_COMPILER_CPU_LAYERTILE_H
#define OPKILN_COMPILER_CPU_LAYERTILE_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln {

/// A tile covers up to `Height` layers from `FirstLayer` on, and the part with
/// the number `Part` of each.
struct LayerTile {
  KernelOp Kernel;
  /// The plan's own measure of a part.
  mlir::Value Size;
  mlir::Value Height, FirstLayer, Part;
};

/// Empties `Map` if `Applies`, and goes on inside the kernel that then runs.
/// `Plan` gives a tile's size and height, the parts of a layer, and all tiles.
inline LayerTile enterLayerTile(Emitter &E, MapOp Map, mlir::Value Applies,
                                Emitter::Body Plan) {
  Map.getExtentsMutable()[0].set(
      E.select(Applies, E.i64(0), Map.getExtents()[0]));
  // The divisions stay off the path of the calls that go elsewhere.
  Values Planned = E.ifElse(Applies, Plan, [&] { return Values(4, E.i64(0)); });
  mlir::Value Size = Planned[0], Height = Planned[1], Parts = Planned[2];
  auto Kernel = KernelOp::create(E, Planned[3]);
  E.setInsertionPointToStart(Kernel.getBody());
  mlir::Value FirstLayer = E.mul(E.div(Kernel.getTile(), Parts), Height);
  return {Kernel, Size, Height, FirstLayer, E.rem(Kernel.getTile(), Parts)};
}

} // namespace opkiln

#endif // OPKILN_COMPILER_CPU_LAYERTILE_H
