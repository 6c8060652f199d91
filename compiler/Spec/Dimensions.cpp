// Reads the entries of shape rules: names, groups, and sums such as 2 * n + 1.
#include "compiler/Spec/Signature.h"

#include "compiler/Spec/Limits.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

/// Keeps each step of reading a sum far from overflow.
constexpr int64_t MaxNumber = INT32_MAX;

std::optional<int64_t> getWholeNumber(const Expr &Node) {
  int64_t Number = 0;
  if (Node.Is != Expr::Kind::Number ||
      StringRef(Node.Number.str()).getAsInteger(10, Number) ||
      Number > MaxNumber)
    return std::nullopt;
  return Number;
}

size_t countOperators(const Expr &Size) {
  size_t Count = 0;
  for (SmallVector<const Expr *> Pending = {&Size}; !Pending.empty();) {
    const Expr *Node = Pending.pop_back_val();
    Count += Node->Is == Expr::Kind::Binary;
    Pending.append(Node->Operands);
  }
  return Count;
}

/// Equal sums get equal names, and so are one dimension.
std::string nameSum(const Dimension &Sum, ArrayRef<Dimension> Dimensions) {
  SmallVector<std::string> Added;
  std::string Taken;
  auto Append = [&](int64_t Factor, const std::string &Text) {
    if (Factor > 0)
      Added.push_back(Text);
    else if (Factor < 0)
      Taken += " - " + Text;
  };
  for (auto [Factor, Index, Axis] : Sum.Terms)
    Append(Factor,
           (std::abs(Factor) == 1 ? "" : itostr(std::abs(Factor)) + " * ") +
               (Axis == OPKILN_TERM_RANK
                    ? "rank(" + Dimensions[Index].Name + ")"
                    : Dimensions[Index].Name));
  if (Sum.Constant > 0 && !Added.empty())
    return join(Added, " + ") + Taken + " + " + itostr(Sum.Constant);
  Append(Sum.Constant, itostr(std::abs(Sum.Constant)));
  return (Added.empty() ? "0" : join(Added, " + ")) + Taken;
}

} // namespace

int32_t SignatureReader::findNamedDimension(const Expr &Name, bool IsGroup) {
  for (auto [Index, Known] : enumerate(Result.Dimensions)) {
    if (Known.Name != Name.Text)
      continue;
    if (Known.IsGroup != IsGroup)
      Diag.error(Name.Place,
                 "'" + Name.Text + "' is both one axis and a group of axes",
                 getPlace(Name.Text), "first used here");
    return static_cast<int32_t>(Index);
  }
  declare({Name.Text, Name.Place});
  Result.Dimensions.push_back({Name.Text, IsGroup});
  return static_cast<int32_t>(Result.Dimensions.size() - 1);
}

// A kernel knows only the extents of dimensions, so each axis gets one.
void SignatureReader::addAxisSizes(int32_t Group) {
  if (any_of(Result.Dimensions,
             [&](const Dimension &Known) { return Known.isAxisOf(Group); }))
    return;
  for (int32_t Axis = 0; Axis < OPKILN_MAX_RANK; ++Axis)
    Result.Dimensions.push_back({.Name = "axis_size(" +
                                         Result.Dimensions[Group].Name + ", " +
                                         itostr(Axis) + ")",
                                 .IsSum = true,
                                 .Terms = {{1, Group, Axis}}});
}

void SignatureReader::addToSum(const Expr &Size, int64_t Factor,
                               Dimension &Sum) {
  auto Bound = [&](int64_t Number) {
    if (std::abs(Number) <= MaxNumber)
      return Number;
    Diag.error(Size.Place, "a number in a size is " + Twine(Number) +
                               ", but the limit is " + Twine(MaxNumber));
    return int64_t{0};
  };
  if (std::optional<int64_t> Number = getWholeNumber(Size)) {
    Sum.Constant = Bound(Sum.Constant + (Factor * *Number));
    return;
  }
  bool IsRank = Size.Is == Expr::Kind::Call && Size.head().Text == "rank" &&
                Size.arguments().size() == 1;
  if (const Expr &Name = IsRank ? *Size.arguments()[0] : Size;
      Name.Is == Expr::Kind::Name) {
    int32_t Index = findNamedDimension(Name, /*IsGroup=*/IsRank);
    if (IsRank)
      addAxisSizes(Index);
    auto Term = partition_point(
        Sum.Terms, [&](const opkiln_term &T) { return T.dimension < Index; });
    if (Term == Sum.Terms.end() || Term->dimension != Index)
      Term = Sum.Terms.insert(Term, {0, Index, IsRank ? OPKILN_TERM_RANK : 0});
    Term->factor = Bound(Term->factor + Factor);
    return;
  }
  if (Size.Is == Expr::Kind::Binary) {
    const Expr &Left = *Size.Operands[0], &Right = *Size.Operands[1];
    if (Size.Op == BinaryOp::Add || Size.Op == BinaryOp::Subtract) {
      addToSum(Left, Factor, Sum);
      return addToSum(Right, Size.Op == BinaryOp::Add ? Factor : -Factor, Sum);
    }
    for (auto [Scale, Scaled] : {std::pair{&Left, &Right}, {&Right, &Left}})
      if (std::optional<int64_t> Number = getWholeNumber(*Scale);
          Number && Size.Op == BinaryOp::Multiply)
        return addToSum(*Scaled, Bound(Factor * *Number), Sum);
  }
  Diag.error(Size.Place,
             "a size adds and subtracts names and whole numbers below 2^31, "
             "and multiplies only by numbers, as in 2 * n + 1");
}

int32_t SignatureReader::findDimension(const ShapeRule::Entry &Entry) {
  const Expr &Size = *Entry.Size;
  if (Size.Is == Expr::Kind::Name)
    return findNamedDimension(Size, Entry.IsGroup);
  if (Entry.IsGroup)
    Diag.error(Size.Place, "only a name can stand before '...'");

  Dimension Sum{.IsSum = true};
  if (countOperators(Size) < MaxListLength)
    addToSum(Size, 1, Sum);
  else
    Diag.error(Size.Place,
               "this size has more than " + Twine(MaxListLength) + " terms");
  erase_if(Sum.Terms, [](const opkiln_term &T) { return T.factor == 0; });
  if (Sum.Terms.empty() && Sum.Constant < 0)
    Diag.error(Size.Place, "a size cannot be negative");
  Sum.Name = nameSum(Sum, Result.Dimensions);
  for (auto [Index, Known] : enumerate(Result.Dimensions))
    if (Known.Name == Sum.Name)
      return static_cast<int32_t>(Index);
  Result.Dimensions.push_back(std::move(Sum));
  return static_cast<int32_t>(Result.Dimensions.size() - 1);
}

} // namespace opkiln::spec
