#include "compiler/Target/Explain.h"

#include "dialect/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace mlir;

namespace opkiln {
namespace {

std::string describePlaces(Location Places) {
  SmallVector<std::string> Found;
  Places->walk([&](Location Part) {
    if (auto Place = dyn_cast<FileLineColLoc>(Part))
      Found.push_back((llvm::sys::path::filename(Place.getFilename()) + ":" +
                       Twine(Place.getLine()))
                          .str());
    return WalkResult::advance();
  });
  return llvm::join(Found, ", ");
}

/// By the names of the spec's dimensions; '?' is a size that the body computes.
std::string describeExtents(const Spec &Operator, ValueRange Extents) {
  auto Describe = [&](Value Extent) -> std::string {
    auto Argument = dyn_cast<BlockArgument>(Extent);
    if (!Argument)
      return "?";
    size_t Number = Argument.getArgNumber();
    return Number < Operator.Params.size()
               ? Operator.Params[Number].Name
               : Operator.Dimensions[Number - Operator.Params.size()].Name;
  };
  return "[" + llvm::join(llvm::map_to_vector(Extents, Describe), ", ") + "]";
}

std::string describeVariant(const Spec &Operator, OperatorOp Variant) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  unsigned Kernels = 0;
  for (Operation &Stage : *Variant.getBody()) {
    auto Apart = Stage.getAttrOfType<StringAttr>(ApartAttr);
    if (!Apart)
      continue;
    auto Map = dyn_cast<MapOp>(Stage);
    Out << "  kernel " << ++Kernels << ": "
        << (Map ? "a map over " + describeExtents(Operator, Map.getExtents())
                : "tiles")
        << ", from " << describePlaces(Stage.getLoc()) << "\n";
    if (!Apart.empty())
      Out << "    apart from the stage before: " << Apart.getValue() << "\n";
  }

  SmallVector<TemporaryOp> Temporaries = collect<TemporaryOp>(Variant);
  if (Temporaries.empty())
    Out << "  workspace: none\n";
  for (TemporaryOp Temporary : Temporaries)
    Out << "  workspace: " << describeExtents(Operator, Temporary.getExtents())
        << " of "
        << llvm::divideCeil(
               Temporary.getType().getElementType().getIntOrFloatBitWidth(), 8)
        << " bytes, from " << describePlaces(Temporary.getLoc()) << "\n";
  return Text;
}

std::string describeDTypes(const Spec &Operator, size_t Variant) {
  SmallVector<std::string> Parts;
  for (auto [Variable, DTypes] :
       llvm::zip(Operator.TypeVariables, Operator.Variants[Variant]))
    if (DTypes != Variable.Allowed)
      Parts.push_back(
          Variable.Name + " = " +
          llvm::join(llvm::map_range(getMembers(DTypes), getDTypeName),
                     " or "));
  return llvm::join(Parts, ", ");
}

} // namespace

llvm::Expected<std::string> explain(const Spec &Operator) {
  OwningOpRef<ModuleOp> Fused = Operator.Module.get().clone();
  PassManager Passes(Fused->getContext());
  addFusion(Passes);
  if (failed(Passes.run(*Fused)))
    return llvm::createStringError("internal error: fusion failed");

  llvm::MapVector<std::string, SmallVector<std::string>,
                  std::map<std::string, unsigned>>
      Alike;
  for (auto [Number, Variant] : llvm::enumerate(Fused->getOps<OperatorOp>()))
    Alike[describeVariant(Operator, Variant)].push_back(
        describeDTypes(Operator, Number));
  std::string Text;
  for (const auto &[Description, DTypes] : Alike)
    Text += Operator.Name +
            (Alike.size() > 1 ? " for " + llvm::join(DTypes, "; ") : "") +
            ":\n" + Description;
  return Text;
}

} // namespace opkiln
