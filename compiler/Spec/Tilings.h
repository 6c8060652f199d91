// What `tile_count`, `tile_span` and kernels say about indices.
#ifndef OPKILN_COMPILER_SPEC_TILINGS_H
#define OPKILN_COMPILER_SPEC_TILINGS_H

#include "compiler/Spec/Item.h"

namespace opkiln::spec {

struct Tilings {
  /// `Extent` elements in tiles of `Size`.
  struct Cut {
    Value Extent, Size;
  };
  /// One tile of a cut: its index, and its first element.
  struct Span {
    Value Tile, First, Extent;
  };
  /// An element, as a tile and a place within it.
  struct Element {
    Value Tile, Place;
  };

  /// By the number of tiles.
  llvm::DenseMap<Value, Cut> Cuts;
  /// By the number of elements.
  llvm::DenseMap<Value, Span> Spans;
  /// By the sum `first + j`.
  llvm::DenseMap<Value, Element> Elements;
  /// The indices of each kernel.
  llvm::DenseMap<mlir::Operation *, SmallVector<Value>> Grids;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_TILINGS_H
