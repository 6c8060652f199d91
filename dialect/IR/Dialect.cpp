#include "dialect/IR/Ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialect/IR/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/IR/Types.cpp.inc"

namespace opkiln {

void OpkilnDialect::initialize() {
  addTypes<TensorType>();
  addOperations<
#define GET_OP_LIST
#include "dialect/IR/Ops.cpp.inc"
      >();
}

Type TensorType::parse(AsmParser &Parser) {
  SMLoc Start = Parser.getCurrentLocation();
  Type Element;
  unsigned Rank = 0;
  if (Parser.parseLess() || Parser.parseType(Element) || Parser.parseComma() ||
      Parser.parseInteger(Rank))
    return {};

  opkiln_dtype_set Storage = 0;
  auto ParseMember = [&]() -> ParseResult {
    StringRef Name;
    if (Parser.parseKeyword(&Name))
      return failure();
    std::optional<opkiln_dtype> DType = parseDType(Name);
    if (!DType)
      return Parser.emitError(Start) << "unknown dtype '" << Name << "'";
    Storage |= setOf(*DType);
    return success();
  };
  if (succeeded(Parser.parseOptionalComma()) &&
      Parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, ParseMember))
    return {};
  if (Parser.parseGreater())
    return {};
  return Parser.getChecked<TensorType>(Start, Parser.getContext(), Element,
                                       Rank, Storage);
}

void TensorType::print(AsmPrinter &Printer) const {
  Printer << "<" << getElementType() << ", " << getRank();
  if (getStorage()) {
    Printer << ", [";
    llvm::interleaveComma(
        getMembers(getStorage()), Printer,
        [&](opkiln_dtype DType) { Printer << getDTypeName(DType); });
    Printer << "]";
  }
  Printer << ">";
}

LogicalResult TensorType::verify(function_ref<InFlightDiagnostic()> EmitError,
                                 Type Element, unsigned /*Rank*/,
                                 opkiln_dtype_set Storage) {
  if (!Element.isSignlessInteger() && !Element.isF32() && !Element.isF64())
    return EmitError() << "elements must be integers, f32 or f64, but are "
                       << Element;
  for (opkiln_dtype DType : getMembers(Storage))
    if (opkiln::isFloat(DType) && Element.isInteger())
      return EmitError() << "integer elements cannot be stored as "
                         << getDTypeName(DType);
  return success();
}

} // namespace opkiln
