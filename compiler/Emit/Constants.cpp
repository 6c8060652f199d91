#include "compiler/Emit/Constants.h"

#include "llvm/IR/Constants.h"

using namespace llvm;

namespace opkiln {

GlobalVariable *ConstantPool::addBytes(StringRef Bytes, size_t Alignment,
                                       const Relocations &Pointers) {
  if (Bytes.empty())
    return nullptr;
  SmallVector<Constant *> Pieces;
  size_t Done = 0;
  auto AddBytesUpTo = [&](size_t End) {
    if (End > Done)
      Pieces.push_back(ConstantDataArray::getString(
          Module.getContext(), Bytes.slice(Done, End), /*AddNull=*/false));
  };
  for (auto [Offset, Address] : Pointers) {
    AddBytesUpTo(Offset);
    Pieces.push_back(Address);
    Done = Offset + sizeof(void *);
  }
  AddBytesUpTo(Bytes.size());

  Constant *Contents = ConstantStruct::getAnon(Pieces, /*Packed=*/true);
  auto *Global =
      new GlobalVariable(Module, Contents->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Contents, "table");
  Global->setAlignment(Align(Alignment));
  return Global;
}

GlobalVariable *ConstantPool::addString(StringRef Text) {
  GlobalVariable *&Global = Strings[Text];
  if (!Global)
    Global = addBytes(Text.str() + '\0', 1);
  return Global;
}

GlobalVariable *ConstantPool::addStrings(ArrayRef<std::string> Texts) {
  Table<const char *> List(Texts.size());
  for (auto [Index, Text] : enumerate(Texts))
    List.point(List[Index], addString(Text));
  return add(List);
}

GlobalVariable *ConstantPool::addWord() {
  auto *Null =
      ConstantPointerNull::get(PointerType::get(Module.getContext(), 0));
  return new GlobalVariable(Module, Null->getType(), /*isConstant=*/false,
                            GlobalValue::PrivateLinkage, Null, "word");
}

Constant *ConstantPool::declareFunction(StringRef Name) {
  // Only its address is taken, so its signature does not matter.
  return cast<Constant>(
      Module.getOrInsertFunction(Name, Type::getVoidTy(Module.getContext()))
          .getCallee());
}

Constant *ConstantPool::declareData(StringRef Name) {
  return Module.getOrInsertGlobal(Name, Type::getInt8Ty(Module.getContext()));
}

} // namespace opkiln
