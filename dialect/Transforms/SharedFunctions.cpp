#include "dialect/Transforms/SharedFunctions.h"

#include "dialect/Transforms/Frame.h"
#include "dialect/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace opkiln {
namespace {

std::string mangle(const Twine &Name, TypeRange Key, TypeRange Inputs) {
  std::string Types;
  llvm::raw_string_ostream Out(Types);
  llvm::interleaveComma(llvm::concat<Type>(Key, Inputs), Out);
  return (Name + "_" + llvm::utohexstr(llvm::xxh3_64bits(Types), true)).str();
}

LLVM::LLVMFuncOp define(Emitter &E, Operation *Module, StringRef Symbol,
                        ArrayRef<Type> Inputs,
                        function_ref<Values(ValueRange)> Body) {
  OpBuilder::InsertionGuard Guard(E);
  E.setInsertionPointToStart(&Module->getRegion(0).front());
  Type Void = LLVM::LLVMVoidType::get(E.getContext());
  auto Function =
      LLVM::LLVMFuncOp::create(E, Symbol, LLVM::LLVMFunctionType::get(Void, {}),
                               LLVM::Linkage::Internal);
  Function.setNoInline(true);
  Values Results = Body(E.enterNewBlock(Function.getBody(), Inputs));
  LLVM::ReturnOp::create(E, Results);
  Function.setFunctionType(LLVM::LLVMFunctionType::get(
      Results.empty() ? Void : Results[0].getType(), Inputs));
  finishFunction(Function.front());
  return Function;
}

} // namespace

Values callShared(Emitter &E, const Twine &Name, TypeRange Key,
                  ValueRange Arguments, function_ref<Values(ValueRange)> Body) {
  Operation *Module = E.getModule();
  SmallVector<Type> Inputs(Arguments.getTypes());
  std::string Symbol = mangle(Name, Key, Inputs);
  auto Function = cast_or_null<LLVM::LLVMFuncOp>(
      SymbolTable::lookupSymbolIn(Module, Symbol));
  if (!Function)
    Function = define(E, Module, Symbol, Inputs, Body);
  return LLVM::CallOp::create(E, Function, Arguments)->getResults();
}

void finishFunction(Block &Entry) {
  Value Frame = Entry.getArgument(0);
  Operation *Function = Entry.getParentOp();
  for (SlotOp Slot : collect<SlotOp>(Function)) {
    Emitter E(Slot);
    replaceOp(Slot, loadWord(E, Frame, Slot.getIndex()));
  }
  for (FrameOp Use : collect<FrameOp>(Function))
    replaceOp(Use, Frame);
  for (LLVM::AllocaOp Array : collect<LLVM::AllocaOp>(Function)) {
    Array->moveBefore(&Entry, Entry.begin());
    Array.getArraySizeMutable().assign(Emitter(Array).i64(1));
  }
}

} // namespace opkiln
