#include "Operators.h"

#include "opkiln/dtypes.h"

#include <algorithm>
#include <array>
#include <list>
#include <mutex>

namespace opkiln::test {
namespace {

Operator *Current;

void prepare(uint64_t *Slots) {
  Slots[Operator::TilesSlot] = Slots[Operator::TilesSlot + 1] = 0;
  Current->Prepare(Slots);
}

template <int Step> void runOnCPU(Frame Slots, int64_t Tile, int64_t End) {
  for (; Tile < End; ++Tile)
    Current->RunTile(Slots, Step, Tile);
}

template <int Step> void runOnSim(Frame Slots, opkiln_sim_thread *Self) {
  auto First = static_cast<int64_t>(Slots[OPKILN_SLOT_FIRST_TILE]);
  if (Self->thread == Operator::Threads - 1)
    Current->RunTile(Slots, Step, First + Self->block);
}

template <typename T> T *pointerIn(uint64_t Slot) {
  return reinterpret_cast<T *>(Slot);
}

void advanceRng(Frame Slots, opkiln_sim_thread *) {
  pointerIn<opkiln_rng>(Slots[OPKILN_SLOT_RNG])->offset +=
      Slots[OPKILN_SLOT_OFFSET];
}

constexpr int64_t NumSlots = 300;
constexpr std::array<opkiln_step, 2> Steps = {
    {{runOnCPU<0>, "first", Operator::TilesSlot, Operator::Threads},
     {runOnCPU<1>, "second", Operator::TilesSlot + 1, Operator::Threads}}};
constexpr std::array<opkiln_sim_kernel, 3> SimKernels = {
    {{"first", runOnSim<0>, 8 * NumSlots},
     {"second", runOnSim<1>, 8 * NumSlots},
     {OPKILN_ADVANCE_KERNEL, advanceRng, int64_t{8} * OPKILN_HEADER_SLOTS}}};
constexpr opkiln_sim_image SimImage = {SimKernels.size(), SimKernels.data()};

} // namespace

Operator::Operator(const opkiln_operator &Signature,
                   void (*Rules)(opkiln_unifier *))
    : Descriptor(Signature) {
  Current = this;
  Descriptor.abi_version = OPKILN_ABI_VERSION;
  Descriptor.call = opkiln_run_call;
  Descriptor.infer = opkiln_run_infer;
  Descriptor.workspace_size = opkiln_run_workspace_size;
  Descriptor.implementation = &Implementation;

  for (int32_t I = 0; I < Descriptor.num_type_variables; ++I)
    Served.push_back(Descriptor.type_variables[I].allowed);
  Implementation.apply_rules = Rules;
  Implementation.num_variants = 1;
  Implementation.variant_dtypes = Served.data();
  // The runtime keeps images for good, as it would a library's.
  static auto &ImageLists = *new std::list<void *>;
  Implementation.loaded_images = &ImageLists.emplace_back();

  Plan = {prepare, TilesSlot + 2, NumSlots, false, Steps.size(), Steps.data()};
  setTargets({{"x86-64", OPKILN_BASELINE, 0, nullptr, nullptr, &Plan},
              {"cuda-sim", OPKILN_CUDA, 0, &SimImage, nullptr, &Plan}});
}

void Operator::setTargets(std::vector<opkiln_target> Replacement) {
  Targets = std::move(Replacement);
  Implementation.num_targets = static_cast<int32_t>(Targets.size());
  Implementation.targets = Targets.data();
}

void Operator::setChecks(std::vector<opkiln_check> Replacement) {
  Checks = std::move(Replacement);
  Implementation.num_checks = static_cast<int32_t>(Checks.size());
  Implementation.checks = Checks.data();
}

uint64_t Operator::param(Frame Slots, int Index) const {
  return Slots[OPKILN_HEADER_SLOTS + Index];
}

int64_t Operator::extent(Frame Slots, int Dimension) const {
  return static_cast<int64_t>(param(Slots, Descriptor.num_params + Dimension));
}

Frame Operator::view(Frame Slots, int Tensor) const {
  int Slot =
      OPKILN_HEADER_SLOTS + Descriptor.num_params + Descriptor.num_dimensions;
  for (int I = 0; I < Tensor; ++I)
    Slot += OPKILN_VIEW_DIMENSIONS + Descriptor.tensors[I].num_dimensions *
                                         OPKILN_VIEW_SLOTS_PER_DIMENSION;
  return Slots + Slot;
}

int64_t offsetOf(Frame Slots, Frame StrideAndNest, int64_t I) {
  int64_t Offset = I * static_cast<int64_t>(StrideAndNest[0]);
  if (StrideAndNest[1] == 0)
    return Offset;
  const auto *Nest =
      reinterpret_cast<const int64_t *>(Slots + StrideAndNest[1]);
  for (int64_t Axis = 0; Axis < Nest[0]; ++Axis) {
    Offset += I % Nest[1 + 2 * Axis] * Nest[2 + 2 * Axis];
    I /= Nest[1 + 2 * Axis];
  }
  return Offset;
}

char *Operator::address(Frame Slots, int Tensor,
                        std::initializer_list<int64_t> Indices) const {
  Frame View = view(Slots, Tensor);
  Frame Dimension = View + OPKILN_VIEW_DIMENSIONS;
  int64_t Offset = 0;
  for (int64_t Index : Indices) {
    Offset += offsetOf(Slots, Dimension, Index);
    Dimension += OPKILN_VIEW_SLOTS_PER_DIMENSION;
  }
  auto DType = static_cast<opkiln_dtype>(View[OPKILN_VIEW_DTYPE]);
  return pointerIn<char>(View[OPKILN_VIEW_DATA]) +
         Offset * (opkiln_dtype_to_dlpack(DType).bits / 8);
}

void recordFailure(Frame Slots, int Check, int Stage, int64_t Position,
                   std::initializer_list<uint64_t> Values) {
  static std::mutex Mutex;
  std::scoped_lock Lock(Mutex);
  auto &Record = *pointerIn<opkiln_record>(Slots[OPKILN_SLOT_RECORD]);
  uint64_t Key =
      ((static_cast<uint64_t>(Stage) << OPKILN_KEY_POSITION_BITS) + Position)
          << OPKILN_KEY_CHECK_BITS |
      Check;
  if ((Record.call && Record.call != Slots[OPKILN_SLOT_CALL]) ||
      Key >= Record.key)
    return;
  Record.key = Key;
  Record.call = Slots[OPKILN_SLOT_CALL];
  std::ranges::copy(Values, Record.values);
  std::copy(Slots + Slots[OPKILN_SLOT_NOTE_BEGIN],
            Slots + Slots[OPKILN_SLOT_NOTE_END], Record.note);
}

} // namespace opkiln::test
