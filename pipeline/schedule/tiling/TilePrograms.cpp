#include "pipeline/schedule/tiling/TilePrograms.h"

#include "pipeline/analysis/MemrefUses.h"
#include "pipeline/schedule/Passes.h"
#include "pipeline/schedule/tiling/TileSizes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEPROGRAMS
#include "pipeline/schedule/Passes.h.inc"

using program::Step, program::Tilings, program::Tiling;

/// Null after an error.
static std::unique_ptr<program::Program> fusedFormOf(func::FuncOp source, SymbolTable &symbols,
                                                     const Chip &chip) {
  std::unique_ptr<program::Program> made = program::importProgram(source, symbols);
  if (!made)
    return nullptr;
  fuse(*made);
  fuseChains(*made, program::mostRowBytesOf(chip));
  keepOverwritten(*made);
  splitAxes(*made);
  chooseLayouts(*made);
  mergeAxes(*made);
  splitLongReductions(*made, chip.processors);
  splitDeepProducts(*made, chip.processors, chip.maxClusterBlocks > 1);
  return made;
}

static Tilings choicesFor(program::Program &fused, const Step &step, const Chip &chip) {
  std::optional<Tilings> choices = tileProducts(fused, step, chip);
  return choices ? *choices : tileStream(fused, step, chip);
}

static SmallVector<int64_t> lengthsOf(const Tiling &tiling) {
  return llvm::to_vector(llvm::make_second_range(tiling.lengths));
}

FailureOr<SmallVector<DictionaryAttr>> alternativeTiles(func::FuncOp source, const Chip &chip) {
  SymbolTable symbols(source->getParentOp());
  std::unique_ptr<program::Program> fused = fusedFormOf(source, symbols, chip);
  if (!fused)
    return failure();
  // Steps are alike if they have the same sizes, and as many reads.
  Builder b(source);
  llvm::MapVector<std::pair<Attribute, Attribute>, NamedAttrList> changes;
  for (auto [number, step] : llvm::enumerate(fused->steps)) {
    Tilings choices =
        step.nest || attr::tiles.on(source) ? Tilings() : choicesFor(*fused, step, chip);
    SmallVector<int64_t> form{std::ssize(step.reads())};
    for (program::Expr axis : step.allAxes())
      form.push_back(axis->size->id);
    for (const Tiling &other : choices.others)
      if (Attribute lengths = b.getDenseI64ArrayAttr(lengthsOf(other));
          choices.aligned.size() > 1 || lengthsOf(other) != lengthsOf(choices.aligned[0]))
        changes[{b.getDenseI64ArrayAttr(form), lengths}].set("step" + std::to_string(number),
                                                             lengths);
  }
  return llvm::map_to_vector(llvm::make_second_range(changes), [&](const NamedAttrList &entries) {
    return entries.getDictionary(b.getContext());
  });
}

static LogicalResult checkHints(func::FuncOp source) {
  for (NamedAttribute hint : source->getDiscardableAttrs())
    if (StringRef name = hint.getName();
        name.starts_with("tile.") && name != attr::subnormals && name != attr::tiles)
      return source.emitError()
             << name << " is not a hint for a program, which takes tile.tiles and "
             << "tile.subnormals; --stop-after tile-programs prints kernels that take the others";
  for (BlockArgument argument : source.getArguments())
    for (NamedAttribute hint : NamedAttrList(source.getArgAttrDict(argument.getArgNumber()))) {
      auto bytes = dyn_cast<IntegerAttr>(hint.getValue());
      bool isAlignment = hint.getName() == attr::align && isa<ShapedType>(argument.getType()) &&
                         bytes && bytes.getValue().isPowerOf2() && bytes.getValue().ule(1 << 20);
      if (hint.getName().strref().starts_with("tile.") && hint.getName() != attr::name &&
          !isAlignment)
        return emitError(argument.getLoc(),
                         "a program's argument takes only the hint tile.align, on a tensor or "
                         "a memref, with a power of two");
    }
  return success();
}

/// The tilings that the hint `tile.tiles` orders, by step.
static FailureOr<DenseMap<const Step *, Tiling>> orderedTilings(program::Program &fused,
                                                                const Chip &chip) {
  DenseMap<const Step *, Tiling> ordered;
  for (NamedAttribute entry : NamedAttrList(attr::tiles.on(fused.source))) {
    size_t number = 0;
    StringRef name = entry.getName();
    auto lengths = dyn_cast<DenseI64ArrayAttr>(entry.getValue());
    if (!name.consume_front("step") || name.getAsInteger(10, number) ||
        number >= fused.steps.size() || !lengths)
      return fused.source.emitError() << "tile.tiles takes entries such as step0 = array<i64: 64, "
                                         "128, 64>, and this program has "
                                      << fused.steps.size() << " steps";
    const Step &step = fused.steps[number];
    SmallVector<Tiling> offered =
        step.nest ? SmallVector<Tiling>() : choicesFor(fused, step, chip).others;
    const Tiling *same = llvm::find_if(
        offered, [&](const Tiling &x) { return ArrayRef(lengthsOf(x)) == lengths.asArrayRef(); });
    if (same == offered.end())
      return fused.source.emitError() << "step " << number << " cannot have the tiles " << lengths
                                      << "; tilec --search-space lists those that it can";
    ordered[&step] = *same;
  }
  return ordered;
}

namespace {
struct TileProgramsPass : impl::TileProgramsBase<TileProgramsPass> {
  void runOnOperation() override {
    auto sources =
        llvm::filter_to_vector(getOperation().getOps<func::FuncOp>(), program::isUntiledProgram);
    if (sources.empty())
      return;
    const Target *target = targetOf(getOperation());
    if (!target)
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    // One program may call another, so all are read before any is replaced.
    std::vector<std::unique_ptr<program::Program>> programs;
    for (func::FuncOp source : sources)
      if (failed(checkHints(source)) ||
          !programs.emplace_back(fusedFormOf(source, symbols, target->chip)))
        return signalPassFailure();
    program::KnownKernels known;
    for (program::Program &fused : llvm::make_pointee_range(programs))
      if (failed(write(fused, target->chip, symbols, known)))
        return signalPassFailure();
    for (func::FuncOp source : sources)
      source.erase();
    eraseUnusedSymbols(getOperation());
  }

  static LogicalResult write(program::Program &fused, const Chip &chip, SymbolTable &symbols,
                             program::KnownKernels &known) {
    FailureOr<DenseMap<const Step *, Tiling>> ordered = orderedTilings(fused, chip);
    if (failed(ordered))
      return failure();
    auto choose = [&](const Step &step) {
      Tilings tilings = choicesFor(fused, step, chip);
      if (ordered->contains(&step))
        tilings.aligned = {ordered->at(&step)};
      return tilings;
    };
    return writeProgram(fused, {choose, chip.parameters == Parameters::BarePointers}, symbols,
                        known);
  }
};
} // namespace
} // namespace mlir::tile
